// The test runner.
#define DOCTEST_CONFIG_IMPLEMENT
#include "runner.h"

int main(int argc, char** argv) {
  doctest::Context context(argc, argv);
  return run_or_skip(context, false);
}
