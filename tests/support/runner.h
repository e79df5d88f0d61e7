// Built for CUDA, a runner skips every test on a machine without a GPU.
#pragma once

#include <doctest/doctest.h>

#ifdef CUSP_TESTS_NEED_GPU
bool can_run();
#else
inline bool can_run() {
  return true;
}
#endif

constexpr int skipped = 77;

inline int run_or_skip(doctest::Context& context) {
  if (can_run()) return context.run();
  context.addFilter("test-case-exclude", "*");
  context.run();
  return skipped;
}
