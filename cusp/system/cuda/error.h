// Turns the CUDA runtime's status codes into exceptions.
#pragma once

#include <cusp/detail/fail.h>

#include <thrust/system/cuda/error.h>
#include <thrust/system_error.h>

#include <cuda_runtime_api.h>

#include <new>

CUSP_NAMESPACE_BEGIN
namespace detail {

[[noreturn, gnu::cold, gnu::noinline]] inline void fail_in_cuda(cudaError_t status,
                                                                const char* action) {
  cudaGetLastError();  // Or the next launch would be blamed.
  throw thrust::system_error(status, thrust::cuda_category(), concatenate("cusp: ", action));
}

inline void check_cuda(cudaError_t status, const char* action) {
  if (status != cudaSuccess) fail_in_cuda(status, action);
}

class out_of_gpu_memory : public std::bad_alloc {
 public:
  explicit out_of_gpu_memory(std::size_t bytes)
      : message_(concatenate("cusp: the GPU has no room for ", bytes, " more bytes")) {}
  const char* what() const noexcept override { return message_.c_str(); }

 private:
  std::string message_;
};

}  // namespace detail
CUSP_NAMESPACE_END
