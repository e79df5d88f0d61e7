// SpMV with a BSR matrix, for both back ends. Its epilogue has no total.
#pragma once

#include <cusp/detail/backend/block_arrays.h>
#include <cusp/detail/backend/lanes.h>

#if CUSP_HAS_KERNELS
#  include <cusp/detail/backend/cuda/bsr_spmv.h>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

// One row of the matrix, which is row i of each block of a block row.
template <class Matrix, class X, class Term, class Epilogue>
struct multiply_scalar_row {
  Matrix A;
  X x;
  Term term;
  Epilogue epilogue;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    const auto block_row = static_cast<typename Matrix::index>(row / A.size);
    const auto i = static_cast<int>(row % A.size);
    typename Term::sum_type sum{};
    for (auto k = A.row_at(block_row), last = A.row_at(block_row + 1); k < last; ++k) {
      const std::size_t first_column = static_cast<std::size_t>(element(A.columns, k)) * A.size;
      for (int j = lanes.member; j < A.size; j += lanes.size)
        sum = sum + term(element(A.values, A.position(k, i, j)), element(x, first_column + j));
    }
    sum = lanes.sum(sum);
    if (lanes.member == 0) epilogue(row, sum);
  }
};

template <class Context, class Matrix, class X, class Term, class Epilogue>
void bsr_spmv(const Context& context, const Matrix& A, X x, Term term, Epilogue epilogue) {
#if CUSP_HAS_KERNELS
  if constexpr (!std::is_same_v<Context, cpu_context>) {
    if (A.nnz != 0 && A.num_rows != 0 && A.area() <= bsr_tuning::threads)
      return small_blocks_spmv(context, A, x, term, epilogue);
  }
#endif
  for_each_warp(context, static_cast<std::size_t>(A.num_rows) * A.size,
                multiply_scalar_row<Matrix, X, Term, Epilogue>{A, x, term, epilogue});
}

CUSP_NAMESPACE_END
