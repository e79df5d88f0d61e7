// The test runner. Built for CUDA, it skips every test on a machine without a GPU.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#ifdef CUSP_TESTS_NEED_GPU
bool can_run();
#else
static bool can_run() {
  return true;
}
#endif

int main(int argc, char** argv) {
  doctest::Context context(argc, argv);
  if (can_run()) return context.run();
  context.addFilter("test-case-exclude", "*");
  context.run();
  constexpr int skipped = 77;
  return skipped;
}
