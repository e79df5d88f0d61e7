/// \file
/// CUSP's path for detail::matrix_base.
#pragma once

#include <cusp/matrix_base.h>
