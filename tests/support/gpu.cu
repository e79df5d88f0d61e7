#include <cuda_runtime_api.h>

#include <cstdlib>

bool can_run() {
  int devices = 0;
  return cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0;
}

// The linker sends the program's calls here, so that any GPU can stand in for one with no pools.
extern "C" cudaError_t __real_cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute,
                                                     int device);

extern "C" cudaError_t __wrap_cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute,
                                                     int device) {
  const cudaError_t status = __real_cudaDeviceGetAttribute(value, attribute, device);
  if (attribute == cudaDevAttrMemoryPoolsSupported && std::getenv("CUSP_TESTS_NO_POOLS") != nullptr)
    *value = 0;
  return status;
}
