// The SpMV kernels of both back ends; sparse_arrays.h describes their arguments.
//
//   csr_spmv(context, A, x, term, epilogue);
//   slice_spmv(context, A, x, term, epilogue);
//   coo_spmv<Sum>(context, A, x, y);
#pragma once

#include <cusp/detail/backend/cpu/coo_spmv.h>
#include <cusp/detail/backend/cpu/csr_spmv.h>
#include <cusp/detail/backend/cpu/slice_spmv.h>

#if CUSP_HAS_KERNELS
#  include <cusp/detail/backend/cuda/coo_spmv.h>
#  include <cusp/detail/backend/cuda/csr_spmv.h>
#  include <cusp/detail/backend/cuda/short_rows_spmv.h>
#  include <cusp/detail/backend/cuda/slice_spmv.h>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Matrix, class X, class Y>
using sum_t = promoted_t<promoted_t<value_t<Matrix>, iterator_value_t<X>>, value_t<Y>>;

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
