/// \file
/// The path of the format tags in CUSP 0.4.
#pragma once

#include <cusp/detail/format.h>
