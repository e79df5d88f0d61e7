// cusp-solve's CUDA half.
#include "solve.h"

namespace {
__global__ void do_nothing() {}
}  // namespace

gpu_search find_gpu(int local_rank) {
  cudaDeviceProp properties{};
  cudaFuncAttributes attributes{};
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver)
    return {"", "no NVIDIA driver for this CUDA version was found"};
  if (status == cudaSuccess) status = cudaSetDevice(local_rank % count);
  if (status == cudaSuccess) status = cudaGetDeviceProperties(&properties, local_rank % count);
  if (status == cudaSuccess) status = cudaFuncGetAttributes(&attributes, do_nothing);
  if (status != cudaSuccess) return {"", cudaGetErrorString(status)};
  return {properties.name, ""};
}

cusp::solver_report solve_on_gpu(const linear_system& system, const cusp::solver_options& options) {
  return solve_in<cusp::device_memory>(system, options);
}
