// CSR SpMV in a single launch, for a small matrix that is known to have no long row.
#pragma once

#include <cusp/detail/backend/cuda/elements.h>
#include <cusp/detail/backend/sparse_arrays.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Sum, class Matrix, class X>
struct terms_of_product {
  Matrix A;
  X x;
  __device__ Sum operator[](typename Matrix::index k) const {
    return times<Sum>{}(A.values[k], element(x, A.columns[k]));
  }
};

// Sums row r with 2^shift lanes, and calls step(first_row + r, sum). The whole warp calls it.
template <class Sum, class Matrix, class X, class Epilogue, class Index>
__device__ auto multiply_short_row(const Matrix& A, Index first_row, Index r, int shift, X x,
                                   const Epilogue& epilogue) {
  const Sum sum =
      segment_sum(terms_of_product<Sum, Matrix, X>{A, x}, A.row_at(smaller(r, A.num_rows)),
                  A.row_at(smaller(r + 1, A.num_rows)), 1 << shift);
  const bool finishes = r < A.num_rows && (threadIdx.x & bits_below(shift)) == 0;
  return finishes ? call_step(epilogue, first_row + r, sum) : total_t<Epilogue, Index, Sum>{};
}

template <class Sum, class Matrix, class X, class Epilogue, class Total>
__global__ __launch_bounds__(element_threads) void short_rows_kernel(next_kernel next, Matrix A,
                                                                     int shift, X x,
                                                                     Epilogue epilogue,
                                                                     Total* totals) {
  using Index = typename Matrix::index;
  await_previous_kernel(next);
  if (!begin_step(epilogue)) return;
  [[maybe_unused]] Total total = multiply_short_row<Sum>(
      A, Index{}, static_cast<Index>(thread_index() >> shift), shift, x, epilogue);
  if constexpr (is_summed<Total>) {
    total = block_sum<element_threads>(total);
    if (threadIdx.x == 0) totals[blockIdx.x] = total;
  }
}

template <class Sum, class Matrix, class X, class Epilogue>
void short_rows_spmv(const cuda_context& context, const Matrix& A, X x, Epilogue epilogue) {
  using Total = total_t<Epilogue, typename Matrix::index, Sum>;
  const int shift = smaller(5, bit_width(A.nnz / A.num_rows / 4));
  const std::size_t blocks = divide_up(A.num_rows, element_threads >> shift);
  const auto totals = make_scratch<Total>(context, is_summed<Total> ? blocks : 0);
  launch(context, {blocks, element_threads}, short_rows_kernel<Sum, Matrix, X, Epilogue, Total>,
         kernel_after(is_summed<Total>), A, shift, x, epilogue, totals.data());
  if constexpr (is_summed<Total>) finish_step(context, epilogue, totals.data(), blocks);
}

CUSP_NAMESPACE_END
