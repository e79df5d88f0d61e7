// How the library's algorithms reach into an optimized_matrix, without needing its header.
#pragma once

#include <cusp/detail/array/dense_access.h>
#include <cusp/detail/backend/spmv.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct optimized_access {
  // Gives an empty P a CSR matrix whose indices have been checked.
  template <class Context, class Csr, class Matrix>
  static void encode_checked(const Context& context, const Csr& A, Matrix& P) {
    P.encode(context, A);
  }

  template <class Matrix>
  static const auto& diagonal(const Matrix& P) {
    return P.diagonal_;
  }

  template <class Matrix>
  static const auto& pattern(const Matrix& P) {
    return P.pattern_;
  }

  // The encoded_rows, and the plain rows that its calls name.
  template <class Matrix>
  static auto encoding(const Matrix& P) {
    if (P.num_rows != P.pattern_.rows || P.num_cols != P.pattern_.columns) {
      fail("cusp::multiply", "an optimized matrix of ", P.pattern_.rows, " x ", P.pattern_.columns,
           " cannot be resized");
    }
    return std::pair(&P.encoded_, P.plain_rows());
  }

  // Calls epilogue(row, sum) for every row.
  template <class Sum, class Context, class Matrix, class X, class Epilogue>
  static void multiply(const Context& context, const Matrix& P, X x, Epilogue epilogue) {
    const auto [encoded, rows] = encoding(P);
    encoded->template multiply<Sum>(context, rows, x, epilogue);
  }

  // Calls use(rows, columns, values) with the entries in no order but that within each row.
  template <class Context, class Matrix, class Use>
  static void with_entries(const Context& context, const Matrix& P, Use use) {
    const auto rows = make_scratch<typename Matrix::index_type>(context, P.pattern_.entries);
    const auto columns = make_scratch<typename Matrix::index_type>(context, rows.size());
    const auto values = make_scratch<typename Matrix::storage_type>(context, rows.size());
    const auto [encoded, plain] = encoding(P);
    if (plain.nnz != 0)
      encoded->list_entries(context, plain, {rows.data(), columns.data(), values.data()});
    use(rows, columns, values);
  }
};

CUSP_NAMESPACE_END
