/// \file
/// CUSP's path for detail::lu_solver.
#pragma once

#include <cusp/legacy/lu_solver.h>
