#include <cuda_runtime_api.h>

bool can_run() {
  int devices = 0;
  return cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0;
}
