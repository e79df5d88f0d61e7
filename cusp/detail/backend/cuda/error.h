// Turns the CUDA runtime's status codes into exceptions.
#pragma once

#include <cusp/detail/fail.h>

#include <thrust/system/cuda/error.h>
#include <thrust/system_error.h>

#include <cuda_runtime_api.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

[[noreturn, gnu::cold, gnu::noinline]] inline void fail_in_cuda(cudaError_t status,
                                                                const char* action) {
  cudaGetLastError();  // Clears the error, which the next launch would otherwise report.
  if (status == cudaErrorMemoryAllocation)
    fail<out_of_memory>("cusp", "no memory is left for ", action);
  struct error : thrust::system_error, cuda_failure {
    error(cudaError_t code, const char* what)
        : system_error(code, thrust::cuda_category(), concatenate("cusp: ", what)),
          cuda_failure{code, what} {}
  };
  throw error(status, action);
}

inline void check_cuda(cudaError_t status, const char* action) {
  if (status != cudaSuccess) fail_in_cuda(status, action);
}

CUSP_NAMESPACE_END
