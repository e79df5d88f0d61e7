/// \file
/// All of cusp::solver's methods. `solver.h` includes it unless the program links libcusp. Such a
/// program includes it only for types that the library was built without.
#pragma once

#include <cusp/solver/detail/local_engine.h>
