// Calls Thrust's algorithms with a context's stream, threads and scratch memory.
#pragma once

#include <cusp/detail/backend/elements.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Calls algorithm(policy), for work on `count` elements.
template <class Algorithm>
void with_thrust_policy(const cpu_context& context, std::size_t count, Algorithm algorithm) {
  using threads = std::conditional_t<CUSP_DEVICE_IS_GPU, host_memory, device_memory>;
  if (context.threaded && count > 4 * elements_per_chunk) return algorithm(threads{});
  algorithm(host_memory{});
}

#if CUSP_HAS_KERNELS
struct context_allocator {
  using value_type = char;
  cuda_context context;

  char* allocate(std::size_t bytes) const {
    return static_cast<char*>(context.allocate(larger<std::size_t>(bytes, 1)));
  }
  void deallocate(char* pointer, std::size_t bytes) const {
    context.release(pointer, larger<std::size_t>(bytes, 1));
  }
};

template <class Algorithm>
void with_thrust_policy(const cuda_context& context, std::size_t, Algorithm algorithm) {
  algorithm(thrust::cuda::par_nosync(context_allocator{context}).on(context.stream));
}
#endif

CUSP_NAMESPACE_END
