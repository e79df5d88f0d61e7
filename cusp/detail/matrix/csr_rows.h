// Looks up and sizes the rows of a CSR matrix that has been checked.
#pragma once

#include <cusp/detail/backend/lanes.h>
#include <cusp/detail/backend/scan.h>
#include <cusp/detail/matrix/csr_view.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Matrix>
auto rows_of(const Matrix& A) {
  return used_arrays("cusp", A);
}

// A sum below this share of its terms' moduli is taken for rounding error.
template <class Real>
CUSP_HOST_DEVICE constexpr Real rounding_noise() {
  return 8 * ::cuda::std::numeric_limits<Real>::epsilon();
}

// Where an entry of a sorted row is, or -1.
template <class I, class V>
CUSP_HOST_DEVICE I place_of(const raw_rows<I, V>& A, std::size_t row, std::size_t column) {
  const I last = A.rows[row + 1];
  const I k = bisect(A.rows[row], last,
                     [&](I m) { return static_cast<std::size_t>(A.columns[m]) < column; });
  return k != last && static_cast<std::size_t>(A.columns[k]) == column ? k : I(-1);
}

template <class I, class V>
CUSP_HOST_DEVICE V entry_at(const raw_rows<I, V>& A, std::size_t row, std::size_t column) {
  const I k = place_of(A, row, column);
  return k == I(-1) ? V{} : A.values[k];
}

// Whether a row is zero off the diagonal.
template <class I, class V>
CUSP_HOST_DEVICE bool is_decoupled(const raw_rows<I, V>& A, std::size_t row) {
  for (I k = A.rows[row]; k < A.rows[row + 1]; ++k) {
    if (A.values[k] != V{} && static_cast<std::size_t>(A.columns[k]) != row) return false;
  }
  return true;
}

template <class Csr>
void resize_unfilled(Csr& A, std::size_t rows, std::size_t columns, std::size_t nnz) {
  require_index_range<typename Csr::index_type>("cusp", rows, columns, nnz);
  resize_unfilled(A.row_offsets, rows + 1);
  resize_unfilled(A.column_indices, nnz);
  resize_unfilled(A.values, nnz);
  set_shape(A, rows, columns, nnz);
}

// Gives A the rows of an offsets_and_total, with room for their entries.
template <class Context, class Counted, class Csr>
void take_offsets(const Context& context, const Counted& counted, std::size_t columns, Csr& A) {
  resize_unfilled(A, counted.offsets.size() - 1, columns, counted.total);
  copy_elements(context, counted.offsets, A.row_offsets);
}

// Gives row i of A room for count(i) entries.
template <class Context, class Csr, class Count>
void size_rows(const Context& context, Csr& A, std::size_t rows, std::size_t columns, Count count) {
  take_offsets(context, offsets_from_counts(context, rows, count), columns, A);
}

CUSP_NAMESPACE_END
