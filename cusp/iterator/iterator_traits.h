/// \file
/// cusp::iterator_system, which lives with the memory spaces.
#pragma once

#include <cusp/memory.h>
