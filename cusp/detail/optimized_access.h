// How the library's algorithms reach into an optimized_matrix, without needing its header.
#pragma once

#include <cusp/detail/dense_access.h>
#include <cusp/system/products.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct optimized_access {
  template <class Matrix>
  static const auto& diagonal(const Matrix& P) {
    return P.diagonal_;
  }

  template <class Matrix>
  static auto plain_rows(const Matrix& P) {
    return P.plain_rows();
  }

  // Calls step(row, sum) for every row.
  template <class Sum, class Context, class Matrix, class X, class Step>
  static void multiply(const Context& context, const Matrix& P, X x, Step step) {
    if (is_empty(P)) return empty_product<Sum>(context, P.num_rows, step);
    P.encoded_.template multiply<Sum>(context, P.plain_rows(), x, step);
  }

  // y = P x, for column-major dense_elements.
  template <class Sum, class Context, class Matrix, class X, class Y>
  static void multiply_block(const Context& context, const Matrix& P, const X& x, const Y& y) {
    if (is_empty(P)) return set_elements(context, y, same_everywhere<Sum>{});
    P.encoded_.template multiply_block<Sum>(context, P.plain_rows(), x, y);
  }

  // Calls use(rows, columns, values) with the entries in no order but that within each row.
  template <class Context, class Matrix, class Use>
  static void with_entries(const Context& context, const Matrix& P, Use use) {
    const auto rows = make_scratch<typename Matrix::index_type>(context, P.pattern_.entries);
    const auto columns = make_scratch<typename Matrix::index_type>(context, rows.size());
    const auto values = make_scratch<typename Matrix::storage_type>(context, rows.size());
    if (!is_empty(P))
      P.encoded_.list_entries(context, P.plain_rows(),
                              {rows.data(), columns.data(), values.data()});
    use(rows, columns, values);
  }

 private:
  template <class Matrix>
  static bool is_empty(const Matrix& P) {
    const auto& made = P.pattern_;
    if (P.num_rows != made.rows || P.num_cols != made.columns) {
      fail("cusp::multiply", "an optimized matrix of ", made.rows, " x ", made.columns,
           " cannot be resized");
    }
    return made.entries == 0;
  }
};

CUSP_NAMESPACE_END
