/// \file
/// The path of CUSP 0.4 and 0.5.
#pragma once

#include <cusp/legacy/aggregation_steps.h>
