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

// MPI's runner counts the calls through the profiling interface.
inline int allreduce_calls = 0;

#ifdef DOCTEST_CONFIG_IMPLEMENT
constexpr int skipped = 77;

// One unit may hold the tests of both runners. A filter would count the others' as skipped.
inline int run_or_skip(doctest::Context& context, bool has_ranks) {
  auto& tests = doctest::detail::getRegisteredTests();
  for (auto test = tests.begin(); test != tests.end();) {
    const std::string file = test->m_file.c_str();
    const bool needs_ranks = file.find("tests/distributed/") != std::string::npos ||
                             file.find("/on_ranks.") != std::string::npos;
    test = needs_ranks == has_ranks ? std::next(test) : tests.erase(test);
  }
  if (can_run()) return context.run();
  context.addFilter("test-case-exclude", "*");
  context.run();
  return skipped;
}
#endif
