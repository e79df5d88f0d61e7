/// \file
/// The policy that runs on the GPU.
#pragma once

#include <cusp/system/space_policy.h>

#include <thrust/system/cuda/execution_policy.h>

CUSP_NAMESPACE_BEGIN
namespace system::cuda {

/// The base of a policy of your own for the GPU. It uses the default stream unless a function
/// `cudaStream_t get_stream(YourPolicy&)` stands beside it.
using thrust::cuda::execution_policy;

/// The type of `par`.
struct par_t : execution_policy<par_t>, allocator_aware<decltype(thrust::cuda::par)> {
  /// A policy that queues every kernel, copy and temporary of a call on `stream`.
  auto on(cudaStream_t stream) const { return thrust::cuda::par.on(stream); }
};

/// Runs on the GPU's default stream.
inline constexpr par_t par{};

}  // namespace system::cuda

namespace cuda = system::cuda;  ///< The short name.
CUSP_NAMESPACE_END
