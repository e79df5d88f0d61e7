// A slice's sums with AVX-512, whose masks and expanding loads take a piece as it is stored. The
// instructions are spelt out, since nvcc cannot read every compiler's <immintrin.h>. The bits are
// those of the plain loops.
#pragma once

#include <cusp/detail/backend/cpu/wide_vectors.h>
#include <cusp/detail/backend/slice_arrays.h>

#if CUSP_HAS_WIDE_VECTORS
CUSP_NAMESPACE_BEGIN_IN(detail)

using eight_doubles = double __attribute__((vector_size(64)));

// Tells the compiler what an instruction may read.
inline const double (&eight_from(const double* first))[8] {
  return *reinterpret_cast<const double(*)[8]>(first);
}

// Adds a term to the sums of the rows from `first` that `rows` has, and returns the next value.
// Nothing is read for the others.
template <bool SharesValue>
__attribute__((target("avx512f,popcnt"), always_inline)) inline const double* add_eight_rows(
    unsigned rows, int first, const double* values, const double* x, eight_doubles& sums) {
  const auto mask = static_cast<std::uint16_t>(rows >> first);
  eight_doubles term;
  if constexpr (SharesValue) {
    term = *values - eight_doubles{};
  } else {
    asm("vexpandpd %1, %0%{%2%}%{z%}" : "=v"(term) : "m"(eight_from(values)), "Yk"(mask));
    values += __builtin_popcount(mask & 0xFFU);
  }
  asm("vmulpd %2, %1, %1%{%3%}%{z%}\n\t"
      "vaddpd %1, %0, %0%{%3%}"
      : "+v"(sums), "+v"(term)
      : "m"(eight_from(x + first)), "Yk"(mask));
  return values;
}

// A loop would leave the sums in memory, unless the compiler chose to unroll it.
template <bool SharesValue>
__attribute__((target("avx512f,popcnt"), always_inline)) inline void add_masked_rows(
    unsigned rows, const double* values, const double* x, eight_doubles (&sums)[slice_rows / 8]) {
  values = add_eight_rows<SharesValue>(rows, 0, values, x, sums[0]);
  values = add_eight_rows<SharesValue>(rows, 8, values, x, sums[1]);
  values = add_eight_rows<SharesValue>(rows, 16, values, x, sums[2]);
  add_eight_rows<SharesValue>(rows, 24, values, x, sums[3]);
}

template <class Index>
__attribute__((target("avx512f,popcnt"))) void sum_slice_by_masks(
    const slice_arrays<Index, double> A, const double* x, std::size_t slice, double* result) {
  const double* const values = A.values + A.starts[slice].value;
  eight_doubles sums[slice_rows / 8] = {};
  int stored = 0;
  for (Index p = A.starts[slice].piece, last = A.starts[slice + 1].piece; p < last; ++p) {
    const slice_piece piece = A.pieces[p];
    const piece_source source = A.sources == nullptr ? piece_source::own(stored) : A.sources[p];
    const double* const own_x = x + slice * slice_rows + piece.offset();
    const unsigned head =
        source.head == source.tail() ? 0 : piece.rows & bits_below(piece_source::split(piece));
    // Mirrored pieces read all over, which hides the stream of new values from the processor.
    constexpr int ahead = 512;
    for (int k = 0; k < slice_rows; k += 8) __builtin_prefetch(values + stored + ahead + k);
    const unsigned tail = piece.rows & ~head;
    if (piece.shares_value()) {
      if (head != 0) add_masked_rows<true>(head, values + source.head, own_x, sums);
      if (tail != 0) add_masked_rows<true>(tail, values + source.tail(), own_x, sums);
    } else {
      if (head != 0) add_masked_rows<false>(head, values + source.head, own_x, sums);
      add_masked_rows<false>(tail, values + source.tail() + popcount(head), own_x, sums);
    }
    if (source.head == stored) stored += piece.stored_values();  // A mirrored piece stores none.
  }
  const eight_doubles copy[] = {sums[0], sums[1], sums[2], sums[3]};  // They stay in registers.
  std::memcpy(result, copy, sizeof(copy));
}

CUSP_NAMESPACE_END
#endif
