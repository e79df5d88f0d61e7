// One thread's share of a tile of matrix entries, held in registers.
#pragma once

#include <cusp/detail/backend/cuda/collectives.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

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
    // The thread's offset is added once, so that each load has a constant one.
    first += threadIdx.x;
    if (count == Threads * Batch) {
      CUSP_UNROLL
      for (int k = 0; k < Batch; ++k) held[k] = static_cast<T>(load_once(first + k * Threads));
    } else {
      CUSP_UNROLL
      for (int k = 0; k < Batch; ++k) {
        held[k] = slot(k) < count ? static_cast<T>(element(first, k * Threads)) : padding;
      }
    }
  }

  __device__ void load(const Matrix& A, Index base, int count) {
    load_array(A.columns + base, count, Index{}, columns);
    load_array(A.values + base, count, typename Matrix::value_type{}, values);
  }

  // Runs once the loads have arrived. Only coded tiles have anything to decode.
  __device__ void decode() {}

  // Discards the slots that were loaded but belong to no row, and so may hold anything.
  __device__ void discard_from(Index count) {
    CUSP_UNROLL
    for (int k = 0; k < Batch; ++k) columns[k] = slot(k) < count ? columns[k] : 0;
  }

  // Unused slots read x[0], because a condition would keep the loads from being issued together.
  template <class X>
  __device__ void gather(X x, iterator_value_t<X> (&gathered)[Batch]) const {
    CUSP_UNROLL
    for (int k = 0; k < Batch; ++k) gathered[k] = element(x, columns[k]);
  }

  template <class X, class Term, class Sum>
  __device__ void store_terms(const Term& term, const X (&gathered)[Batch], Sum* terms) const {
    CUSP_UNROLL
    for (int k = 0; k < Batch; ++k) terms[slot(k)] = term(values[k], gathered[k]);
  }
};

CUSP_NAMESPACE_END
