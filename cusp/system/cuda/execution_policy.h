/// \file
/// The policy that runs on the GPU.
#pragma once

#include <cusp/exception.h>
#include <cusp/system/space_policy.h>

#include <thrust/system/cuda/execution_policy.h>

CUSP_NAMESPACE_BEGIN_IN(system::cuda)

/// The base of a policy of your own for the GPU. It uses the default stream unless a function
/// `cudaStream_t get_stream(YourPolicy&)` stands beside it.
using thrust::cuda::execution_policy;

/// The type of `par.with(handle)`.
template <class Handle>
struct with_handle : execution_policy<with_handle<Handle>> {
  Handle handle;  ///< The cuBLAS handle.

  /// The handle's stream.
  friend cudaStream_t get_stream(with_handle& exec) {
    cudaStream_t stream = nullptr;
    if (cublasGetStream_v2(exec.handle, &stream) != 0)
      throw invalid_input_exception("cusp::cuda::par.with: the cuBLAS handle is not valid");
    return stream;
  }
};

/// The type of `par`.
struct par_t : execution_policy<par_t>, allocator_aware<decltype(thrust::cuda::par)> {
  /// A policy that queues every kernel, copy and temporary of a call on `stream`.
  auto on(cudaStream_t stream) const { return thrust::cuda::par.on(stream); }

  /// A policy that runs on a cuBLAS handle's stream, and uses the handle for BLAS levels 2 and 3.
  template <class Handle>
  with_handle<Handle> with(Handle handle) const {
    with_handle<Handle> exec;
    exec.handle = handle;
    return exec;
  }
};

/// Runs on the GPU's default stream.
inline constexpr par_t par{};

CUSP_NAMESPACE_END

#ifndef CUSP_NO_CUDA_ALIAS
namespace cusp {
/// The short name. The code that nvcc appends to a file names `::cuda` without its colons, so a
/// file with `using namespace cusp;` at its top level must define `CUSP_NO_CUDA_ALIAS`, which
/// leaves this out.
namespace cuda = system::cuda;
}  // namespace cusp
#endif
