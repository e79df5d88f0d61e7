// The SpMV kernels of both back ends; sparse_arrays.h describes their arguments.
//
//   csr_spmv(context, A, x, term, epilogue);
//   unplanned_csr_spmv(context, A, num_cols, x, term, epilogue);
//   slice_spmv(context, A, x, term, epilogue);
//   coo_spmv<Sum>(context, A, x, y);
#pragma once

#include <cusp/detail/backend/cpu/coo_spmv.h>
#include <cusp/detail/backend/cpu/csr_spmv.h>
#include <cusp/detail/backend/cpu/slice_spmv.h>

#if CUSP_HAS_KERNELS
#  include <cusp/detail/backend/cuda/coo_spmv.h>
#  include <cusp/detail/backend/cuda/csr_spmv.h>
#  include <cusp/detail/backend/cuda/slice_spmv.h>
#  include <cusp/detail/backend/cuda/small_spmv.h>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Matrix, class X, class Y>
using sum_t = promoted_t<promoted_t<value_t<Matrix>, iterator_value_t<X>>, value_t<Y>>;

// A matrix with at most this many rows plus entries is bound by the time to launch kernels, not by
// its bytes.
constexpr std::size_t most_work_of_small_matrix = 3'000'000;

template <class Matrix>
bool is_small(const Matrix& A) {
  return static_cast<std::size_t>(A.num_rows) + A.nnz <= most_work_of_small_matrix;
}

// csr_spmv for a matrix of which only the shape is known. The kernel for small matrices gives a
// whole row to a few blocks, so it takes them only if their shape bounds that row's time.
template <class Context, class Matrix, class X, class Term, class Epilogue>
void unplanned_csr_spmv(const Context& context, const Matrix& A,
                        [[maybe_unused]] std::size_t num_cols, X x, Term term, Epilogue epilogue) {
#if CUSP_HAS_KERNELS
  if constexpr (!std::is_same_v<Context, cpu_context> &&
                sizeof(typename Term::sum_type) <= small_tuning::largest_sum) {
    constexpr std::size_t most_work =
        most_work_of_small_matrix * 3 / 4;  // The search costs time too.
    if (A.num_rows != 0 && A.nnz != 0 &&
        static_cast<std::size_t>(A.num_rows) + A.nnz <= most_work &&
        smaller<std::size_t>(num_cols, A.nnz) <= longest_small_row())
      return small_spmv(context, A, x, term, epilogue);
  }
#endif
  csr_spmv(context, A, x, term, epilogue);
}

// y = A x, once, for a matrix that may be empty.
template <bool IsCsr, class Context, class Matrix, class X, class Y>
void sum_rows(const Context& context, const Matrix& A, X x, Y& y) {
  using Sum = sum_t<Matrix, X, Y>;
  if constexpr (IsCsr) {
    csr_spmv(context, A, x, times<Sum>{}, store_row{raw_begin(y)});
  } else if (A.num_rows == 0 || A.nnz == 0) {
    fill_elements(context, y, {});
  } else {
    coo_spmv<Sum>(context, A, x, raw_begin(y));
  }
}

CUSP_NAMESPACE_END
