// Checks the arrays of a COO or CSR matrix against its shape, and hands them to the kernels.
#pragma once

#include <cusp/copy.h>
#include <cusp/detail/backend/sparse_arrays.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Matrix>
void require_arrays(const char* function, const Matrix& A) {
  const auto require = [&](const char* name, std::size_t size, std::size_t needed) {
    if (size >= needed) return;
    fail(function, name, " has ", size, " elements, but a ", A.num_rows, " x ", A.num_cols,
         " matrix with ", A.num_entries, " entries needs ", needed);
  };
  if constexpr (has_format<Matrix, csr_format>) {
    require("row_offsets", A.row_offsets.size(), A.num_rows == 0 ? 0 : A.num_rows + 1);
  } else {
    require("row_indices", A.row_indices.size(), A.num_entries);
  }
  require("column_indices", A.column_indices.size(), A.num_entries);
  require("values", A.values.size(), A.num_entries);
}

// A CSR matrix's offsets say how many entries it has, whatever num_entries does.
template <class Matrix, class Values>
auto kernel_arrays(const char* function, const Matrix& A, Values values) {
  require_arrays(function, A);
  const auto rows = raw_cbegin(row_array(A));
  const auto columns = raw_cbegin(A.column_indices);
  using arrays =
      sparse_arrays<std::decay_t<decltype(rows)>, std::decay_t<decltype(columns)>, Values>;
  using Index = typename arrays::index;
  const std::size_t nnz = A.num_cols == 0 ? 0
                          : has_format<Matrix, csr_format>
                              ? smaller(A.column_indices.size(), A.values.size())
                              : A.num_entries;
  require_index_range<Index>(function, A.num_rows, A.num_cols, nnz);
  return arrays{rows, columns, values, static_cast<Index>(A.num_rows), static_cast<Index>(nnz)};
}

template <class Matrix>
auto kernel_arrays(const char* function, const Matrix& A) {
  return kernel_arrays(function, A, raw_cbegin(A.values));
}

template <class Matrix>
constexpr bool is_contiguous_csr() {
  if constexpr (has_format<Matrix, csr_format>) {
    return std::is_same_v<decltype(kernel_arrays("", std::declval<Matrix>())),
                          raw_rows<typename Matrix::index_type, value_t<Matrix>>>;
  } else {
    return false;
  }
}

template <class Array>
void ensure_capacity(Array& array, std::size_t size) {
  if constexpr (is_view<Array>) {
    Array trial = array;
    trial.resize(size);
  } else {
    array.reserve(size);
  }
}

// Resizes several arrays, all or none.
template <class... Arrays>
void resize_together(std::pair<Arrays&, std::size_t>... targets) {
  (ensure_capacity(targets.first, targets.second), ...);
  (targets.first.resize(targets.second), ...);
}

template <class Array>
std::pair<Array&, std::size_t> sized(Array& array, std::size_t size) {
  return {array, size};
}

template <class Matrix>
void resize_sparse(Matrix& A, std::size_t rows, std::size_t columns, std::size_t entries) {
  constexpr bool is_csr = has_format<Matrix, csr_format>;
  require_index_range<typename Matrix::index_type>(is_csr ? "cusp::csr_matrix" : "cusp::coo_matrix",
                                                   rows, columns, is_csr ? entries : 0);
  resize_together(sized(row_array(A), is_csr ? rows + 1 : entries),
                  sized(A.column_indices, entries), sized(A.values, entries));
  set_shape(A, rows, columns, entries);
}

CUSP_NAMESPACE_END
