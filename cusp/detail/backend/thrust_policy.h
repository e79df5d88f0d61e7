// Calls Thrust's algorithms with a context's stream and scratch memory.
#pragma once

#include <cusp/detail/backend/elements.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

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
void with_thrust_policy(const cuda_context& context, Algorithm algorithm) {
  algorithm(thrust::cuda::par_nosync(context_allocator{context}).on(context.stream));
}
#endif

CUSP_NAMESPACE_END
