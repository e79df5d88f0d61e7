// Sums the rows of a CSR product straight from global memory, inside a larger kernel.
#pragma once

#include <cusp/detail/backend/cuda/elements.h>
#include <cusp/detail/backend/sparse_arrays.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The terms of A x, by entry.
template <class Term, class Matrix, class X>
struct terms_of_product {
  Matrix A;
  X x;
  Term term;

  __device__ typename Term::sum_type operator[](typename Matrix::index k) const {
    return term(element(A.values, k), element(x, element(A.columns, k)));
  }
};

// Sums row r with 2^shift lanes, and calls step(first_row + r, sum). The whole warp calls it.
template <class Sum, class Matrix, class X, class Epilogue, class Index>
__device__ auto multiply_short_row(const Matrix& A, Index first_row, Index r, int shift, X x,
                                   const Epilogue& epilogue) {
  const Sum sum = segment_sum(terms_of_product<times<Sum>, Matrix, X>{A, x, {}},
                              A.row_at(smaller(r, A.num_rows)),
                              A.row_at(smaller(r + 1, A.num_rows)), 1 << shift);
  const bool finishes = r < A.num_rows && (threadIdx.x & bits_below(shift)) == 0;
  return finishes ? call_step(epilogue, first_row + r, sum) : total_t<Epilogue, Index, Sum>{};
}

CUSP_NAMESPACE_END
