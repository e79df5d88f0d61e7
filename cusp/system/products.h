// The sparse matrix-vector kernels of both back ends; sparse_arrays.h describes their arguments.
//
//   csr_product(context, A, x, term, row_step);
//   slice_product(context, A, x, term, row_step);
//   coo_product<Sum>(context, A, x, y);
#pragma once

#include <cusp/system/cpu/coo_product.h>
#include <cusp/system/cpu/csr_product.h>
#include <cusp/system/cpu/slice_product.h>

#if CUSP_HAS_KERNELS
#  include <cusp/system/cuda/coo_product.h>
#  include <cusp/system/cuda/csr_product.h>
#  include <cusp/system/cuda/short_rows_product.h>
#  include <cusp/system/cuda/slice_product.h>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Matrix, class X, class Y>
using sum_t = promoted_t<promoted_t<value_t<Matrix>, iterator_value_t<X>>, value_t<Y>>;

template <class Sum, class Step>
struct visit_empty_row : Step {
  CUSP_HOST_DEVICE auto operator()(std::size_t row) const { return Step::operator()(row, Sum{}); }
};

// The product of a matrix with no entries.
template <class Sum, class Context, class Step>
void empty_product(const Context& context, std::size_t rows, Step step) {
  if constexpr (has_begin<Step>) {
    for_each_element(context, visit_empty_row<Sum, Step>{step}, reads(positions(rows)));
  } else {
    for_each_index(context, rows, visit_empty_row<Sum, Step>{step});
  }
}

// One CSR product, for a matrix that may be empty.
template <class Context, class Matrix, class X, class Term, class Step>
void fold_rows(const Context& context, const Matrix& A, X x, Term term, Step step) {
  using Sum = typename Term::sum_type;
  if (A.num_rows == 0 || A.capacity == 0) {
    empty_product<Sum>(context, A.num_rows, step);
  } else {
    csr_product(context, A, x, term, step);
  }
}

// y = A x, once, for a matrix that may be empty.
template <bool IsCsr, class Context, class Matrix, class X, class Y>
void sum_rows(const Context& context, const Matrix& A, X x, Y& y) {
  using Sum = sum_t<Matrix, X, Y>;
  if constexpr (IsCsr) {
    fold_rows(context, A, x, times<Sum>{}, store_row{raw_begin(y)});
  } else if (A.num_rows == 0 || A.capacity == 0) {
    fill_elements(context, y, {});
  } else {
    coo_product<Sum>(context, A, x, raw_begin(y));
  }
}

CUSP_NAMESPACE_END
