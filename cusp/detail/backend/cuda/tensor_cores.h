// A warp's matrix product, on the tensor cores where they keep the precision.
#pragma once

#include <cusp/detail/backend/cuda/collectives.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// C += sign * A B^T, where A is 16 x 4 and B is 8 x 4, with their columns `Pitch` apart. Lane 4 g +
// t has columns 2 t and 2 t + 1 of C's row g, and then of row g + 8.
template <int Pitch, class Real>
__device__ void add_warp_product(Real (&c)[4], Real sign, const Real* A, const Real* B) {
  const int g = lane_index() / 4;
  const int t = lane_index() % 4;
#if __CUDA_ARCH__ >= 800
  if constexpr (std::is_same_v<Real, double>) {
    const double a[] = {A[t * Pitch + g], A[t * Pitch + g + 8]};
    const double b = sign * B[t * Pitch + g];
#  if __CUDA_ARCH__ >= 900
    asm volatile(
        "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
        "{%0,%1,%2,%3};"
        : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
        : "d"(a[0]), "d"(a[1]), "d"(b));
#  else
    CUSP_UNROLL
    for (int k = 0; k < 2; ++k) {
      asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                   : "+d"(c[2 * k]), "+d"(c[2 * k + 1])
                   : "d"(a[k]), "d"(b));
    }
#  endif
  } else
#endif
  {
    CUSP_UNROLL
    for (int k = 0; k < 16; ++k) {
      const int term = k / 4 * Pitch;
      c[k % 4] += sign * A[term + g + k % 4 / 2 * 8] * B[term + 2 * t + k % 2];
    }
  }
}

CUSP_NAMESPACE_END
