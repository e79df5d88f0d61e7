/// \file
/// All of cusp::eigen::solve's methods. `eigen.h` includes it unless the program links libcusp.
/// Such a program includes it only for types that the library was built without.
#pragma once

#include <cusp/eigen/detail/choice/engine.h>
