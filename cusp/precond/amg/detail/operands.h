// Helpers for the CSR matrices of a multigrid set-up.
#pragma once

#include <cusp/detail/backend/lanes.h>
#include <cusp/detail/backend/worklist.h>
#include <cusp/detail/operator/stored_operator.h>
#include <cusp/multiply/detail/spgemm/repeated.h>
#include <cusp/multiply.h>
#include <cusp/precond/diagonal.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr const char* amg_name = "cusp::precond::aggregation";

template <class Policy, class Matrix, class Use>
void with_own_canonical(const char* function, const any_policy<Policy>& exec, const Matrix& A,
                        Use use) {
  with_canonical<typename Matrix::index_type, value_t<Matrix>, space_under<Policy, Matrix>>(
      function, exec, A, use);
}

template <class Policy, class Built, class Target>
void hand_over(const any_policy<Policy>& exec, Built& built, Target& target) {
  if constexpr (std::is_base_of_v<Built, Target>) {
    built.swap(target);
  } else {
    cusp::convert(exec, built, target);
  }
}

template <class Matrix>
auto rows_of(const Matrix& A) {
  return used_arrays(amg_name, A);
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

template <class I, class V>
struct invert_diagonal_entry_step {
  raw_rows<I, V> A;

  CUSP_HOST_DEVICE first_found operator()(std::size_t row, V& reciprocal) const {
    const V diagonal = entry_at(A, row, row);
    reciprocal = diagonal == V{} ? V{} : V(1) / diagonal;
    return diagonal == V{} ? first_found{row} : first_found{};
  }
};

// A is checked already, and has sorted rows and no duplicates.
template <class Context, class I, class V>
scratch<V, Context> inverted_diagonal(const char* function, const Context& context,
                                      const raw_rows<I, V>& A) {
  auto reciprocals = make_scratch<V>(context, A.num_rows);
  if (const auto zero = sum_elements(context, invert_diagonal_entry_step<I, V>{A},
                                     reads(positions(reciprocals.size())), writes(reciprocals)))
    fail_zero_diagonal(function, zero.position);
  return reciprocals;
}

template <class I, class V>
struct copy_marked_entry {
  raw_rows<I, V> A;
  const I* places;
  I* columns;
  V* values;

  CUSP_HOST_DEVICE void operator()(std::size_t k) const {
    if (places[k] != places[k + 1]) {
      columns[places[k]] = A.columns[k];
      if (values != nullptr) values[places[k]] = A.values[k];
    }
  }
};

// The entries of a square matrix for which marks[k] is 1.
template <class Matrix, class Context, class I, class V>
Matrix keep_marked(const Context& context, const raw_rows<I, V>& A, const char* marks) {
  const auto places = offsets_from_counts<I>(context, A.nnz, is_marked{marks});
  Matrix S;
  resize_unfilled(S, A.num_rows, A.num_rows, places.total);
  copy_elements(context, gathered(places.offsets, range{A.rows, S.row_offsets.size()}),
                S.row_offsets);
  for_each_index(context, A.nnz,
                 copy_marked_entry<I, V>{A, places.offsets.data(), raw_begin(S.column_indices),
                                         raw_begin(S.values)});
  return S;
}

template <class Csr>
void resize_unfilled(Csr& A, std::size_t rows, std::size_t columns, std::size_t nnz) {
  require_index_range<typename Csr::index_type>(amg_name, rows, columns, nnz);
  resize_unfilled(A.row_offsets, rows + 1);
  resize_unfilled(A.column_indices, nnz);
  resize_unfilled(A.values, nnz);
  set_shape(A, rows, columns, nnz);
}

// Gives row i of A room for count(i) entries.
template <class Context, class Csr, class Count>
void size_rows(const Context& context, Csr& A, std::size_t rows, std::size_t columns, Count count) {
  const auto counted = offsets_from_counts(context, rows, count);
  resize_unfilled(A, rows, columns, counted.total);
  copy_elements(context, counted.offsets, A.row_offsets);
}

CUSP_NAMESPACE_END
