// racecheck takes milliseconds for each launch and each barrier, so sanitize.sh sets
// CUSP_TESTS_BRIEF for it. The longest tests then take fewer steps through the same kernels.
#pragma once

#include "files.h"

inline bool is_brief() {
  return !from_environment("CUSP_TESTS_BRIEF").empty();
}
