/// \file
/// CUSP's path for the format tags.
#pragma once

#include <cusp/format.h>
