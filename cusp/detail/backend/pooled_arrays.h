// Lets a set-up that makes hundreds of arrays take them from the scratch pool. With cudaMalloc they
// were a fifth of its time.
#pragma once

#include <cusp/detail/backend/context.h>

#if CUSP_HAS_KERNELS
#  include <cusp/detail/backend/cuda/spare_blocks.h>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

// While the result lives, the thread's new arrays come from the pool. Its owner uses them on the
// context's stream only, and waits for that before it returns.
inline std::false_type pool_arrays(const cpu_context&) {
  return {};
}

// Suspends that for a call of the user's code, which may use its arrays on any stream.
inline std::false_type stop_pooling(const cpu_context&) {
  return {};
}

// While the result lives, the thread's small temporaries on that stream are used again.
inline std::false_type reuse_temporaries(const cpu_context&) {
  return {};
}

#if CUSP_HAS_KERNELS
inline spare_blocks reuse_temporaries(const cuda_context& context) {
  return spare_blocks(context.stream);
}

inline stream_of_arrays stop_pooling(const cuda_context&) {
  return stream_of_arrays(std::nullopt);
}

struct pooled_scope {
  stream_of_arrays arrays;
  spare_blocks temporaries;
};

inline pooled_scope pool_arrays(const cuda_context& context) {
  return {stream_of_arrays(context.stream), reuse_temporaries(context)};
}
#endif

CUSP_NAMESPACE_END
