// A user's program. With MIXED it also has a CUDA file that uses the same templates.
#include "solve.h"

#include <cstdio>

double solve_with_nvcc();

int main() {
  double middle = middle_of_solution<cusp::device_memory>();
#ifdef MIXED
  if (std::abs(solve_with_nvcc() - middle) > 1e-9) middle = 0;
#endif
  std::printf("%.6f\n", middle);
}
