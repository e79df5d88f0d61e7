#include "solve.h"

double solve_with_nvcc() {
  int count = 0;
  const bool has_gpu = cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
  return has_gpu ? middle_of_solution<cusp::device_memory>()
                 : middle_of_solution<cusp::host_memory>();
}
