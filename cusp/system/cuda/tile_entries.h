// One thread's share of a tile of matrix entries, held in registers.
#pragma once

#include <cusp/system/cuda/collectives.h>

CUSP_NAMESPACE_BEGIN
namespace detail {

// Neighbouring threads hold neighbouring entries, so their loads and gathers share cache lines.
template <class Matrix, int Threads, int Batch>
struct tile_entries {
  using Index = typename Matrix::index;

  Index columns[Batch];
  typename Matrix::value_type values[Batch];

  __device__ static int slot(int k) { return static_cast<int>(threadIdx.x) + k * Threads; }

  // Slots from `count` on get `padding`.
  template <class Iterator, class T>
  __device__ static void load_array(Iterator first, int count, T padding, T (&held)[Batch]) {
    if (count == Threads * Batch) {
      CUSP_UNROLL
      for (int k = 0; k < Batch; ++k) held[k] = static_cast<T>(load_once(first + slot(k)));
    } else {
      CUSP_UNROLL
      for (int k = 0; k < Batch; ++k) {
        held[k] = slot(k) < count ? static_cast<T>(element(first, slot(k))) : padding;
      }
    }
  }

  __device__ void load(const Matrix& A, Index base, int count) {
    load_array(A.columns + base, count, Index{}, columns);
    load_array(A.values + base, count, typename Matrix::value_type{}, values);
  }

  template <class X>
  __device__ void gather(X x, Index count, iterator_value_t<X> (&gathered)[Batch]) const {
    CUSP_UNROLL
    for (int k = 0; k < Batch; ++k) {
      gathered[k] = slot(k) < count ? element(x, columns[k]) : iterator_value_t<X>{};
    }
  }

  // Writes the terms of the first `count` entries.
  template <class X, class Term, class Sum>
  __device__ void multiply(X x, const Term& term, Index count, Sum* terms) const {
    iterator_value_t<X> gathered[Batch];
    gather(x, count, gathered);
    CUSP_UNROLL
    for (int k = 0; k < Batch; ++k) {
      if (slot(k) < count) terms[slot(k)] = term(values[k], gathered[k]);
    }
  }
};

}  // namespace detail
CUSP_NAMESPACE_END
