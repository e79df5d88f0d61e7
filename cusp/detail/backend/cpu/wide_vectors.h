// Runs a loop with 256-bit vectors where the processor has them, so that a program needs no flag.
// No multiplication is fused with an addition, so the bits are the same either way.
#pragma once

#include <cusp/detail/config.h>

#if defined(__x86_64__) && !defined(__CUDA_ARCH__)
#  define CUSP_HAS_WIDE_VECTORS 1
#else
#  define CUSP_HAS_WIDE_VECTORS 0
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

#if CUSP_HAS_WIDE_VECTORS && !defined(__AVX2__)
template <class Work>
__attribute__((target("avx2"), flatten)) void with_avx2(const Work& work) {
  work();
}

template <class Work>
void with_wide_vectors(const Work& work) {
  __builtin_cpu_supports("avx2") ? with_avx2(work) : work();
}
#else
template <class Work>
void with_wide_vectors(const Work& work) {
  work();
}
#endif

CUSP_NAMESPACE_END
