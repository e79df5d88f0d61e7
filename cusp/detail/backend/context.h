// Reduces the open set of policy types to two contexts, so that code below the public edge is
// compiled once for the CPU and once for the GPU.
#pragma once

#include <cusp/detail/backend/cpu/context.h>
#include <cusp/detail/fail.h>
#include <cusp/format.h>
#include <cusp/memory.h>

#if CUSP_HAS_KERNELS
#  include <cusp/detail/backend/cuda/context.h>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

#if CUSP_DEVICE_IS_GPU
template <class Policy>
constexpr bool is_cuda_policy = std::is_base_of_v<thrust::cuda::execution_policy<Policy>, Policy>;
#else
template <class Policy>
constexpr bool is_cuda_policy = false;
#endif

// Whether a policy is sure to replace no algorithm by the user's.
template <class Policy>
constexpr bool is_own_policy = is_one_of<Policy, host_memory, device_memory>;

// Containers own their elements; views do not.
template <class T, class = void>
constexpr bool is_view = false;
template <class T>
inline constexpr bool is_view<T, std::void_t<typename T::container>> =
    !std::is_base_of_v<typename T::container, T>;

// Where a call keeps arrays that go with its operands.
template <class Policy, class... Operands>
using space_under =
    std::conditional_t<is_cuda_policy<Policy>, device_memory, default_policy<Operands...>>;

// A view of raw pointers counts as host memory, but a CUDA policy may declare it the GPU's.
template <class Operand>
constexpr bool is_host_container =
    is_on_host<Operand> && !is_view<std::decay_t<Operand>> && !has_format<Operand, unknown_format>;

template <class Context>
struct context_policy;

template <class Policy>
cpu_context cpu_context_of([[maybe_unused]] const any_policy<Policy>& exec) {
  if constexpr (std::is_same_v<Policy, context_policy<cpu_context>>) {
    return derived(exec).context;
  } else if constexpr (is_cpu_policy<Policy>) {
    return {!std::is_same_v<Policy, std::decay_t<decltype(thrust::seq)>>,
            allocator_of(derived(exec))};
  } else {
    return {};
  }
}

template <class Policy>
auto cuda_context_of([[maybe_unused]] const any_policy<Policy>& exec) {
#if CUSP_HAS_KERNELS
  if constexpr (std::is_same_v<Policy, context_policy<cuda_context>>) {
    return derived(exec).context;
  } else if constexpr (is_cuda_policy<Policy>) {
    return cuda_context{stream_of(derived(exec)), allocator_of(derived(exec))};
  } else {
    return cuda_context{};
  }
#else
  static_assert(sizeof(Policy) == 0,
                "GPU memory needs nvcc. To run device_memory on the CPU, include a cusp header "
                "before any of Thrust's, or define THRUST_DEVICE_SYSTEM.");
#endif
}

// The context of the side that the operands are on, whatever the policy would prefer.
template <class... Operands, class Policy>
auto context_beside(const any_policy<Policy>& exec) {
  if constexpr ((is_on_gpu<Operands> || ...)) {
    return cuda_context_of(exec);
  } else {
    return cpu_context_of(exec);
  }
}

template <class Space>
struct in_space {
  using memory_space = Space;
};

template <class Space>
using context_in = decltype(context_beside<in_space<Space>>(Space{}));

// The context in which `function` works on these operands. A policy that cannot reach them is a
// run-time error because thrust::seq is right for GPU memory inside a kernel.
template <class... Operands, class Policy>
auto context_for([[maybe_unused]] const char* function, const any_policy<Policy>& exec) {
  constexpr bool any_on_gpu = (is_on_gpu<Operands> || ...);
  static_assert(!any_on_gpu || !(is_host_container<Operands> || ...),
                "the operands must be in one memory space; copy one of them first");
  if constexpr (is_cuda_policy<Policy>) {
    if ((is_host_container<Operands> || ...)) {
      fail(function, "a CUDA policy cannot work on host_memory");
    }
    return cuda_context_of(exec);
  } else {
    if (any_on_gpu && (is_cpu_policy<Policy> || (is_on_host<Operands> || ...))) {
      fail(function,
           "the CPU cannot work on GPU memory; wrap raw device pointers in "
           "thrust::device_ptr, or pass a CUDA policy");
    }
    return context_beside<Operands...>(exec);
  }
}

CUSP_NAMESPACE_END
