/// \file
/// The path of CUSP 0.3.
#pragma once

#include <cusp/legacy/smoothed_aggregation.h>
