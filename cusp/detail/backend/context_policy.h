// The way back from a context to a policy, for calls of operators and smoothers that take one.
#pragma once

#include <cusp/detail/backend/context.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <>
struct context_policy<cpu_context> : thrust::cpp::execution_policy<context_policy<cpu_context>> {
  cpu_context context;
};

#if CUSP_HAS_KERNELS
template <>
struct context_policy<cuda_context> : thrust::cuda::execution_policy<context_policy<cuda_context>> {
  cuda_context context;

  friend cudaStream_t get_stream(context_policy& exec) { return exec.context.stream; }
};
#endif

template <class Context>
inline constexpr bool is_own_policy<context_policy<Context>> = true;

// A policy with the context's stream or threads, and its allocator.
template <class Context>
context_policy<Context> policy_of(const Context& context) {
  context_policy<Context> exec;
  exec.context = context;
  return exec;
}

CUSP_NAMESPACE_END
