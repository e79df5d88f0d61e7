// Helpers for the CSR matrices of a multigrid set-up.
#pragma once

#include <cusp/detail/backend/lanes.h>
#include <cusp/detail/operator/stored_operator.h>
#include <cusp/detail/spgemm/repeated.h>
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

template <class I, class V>
struct diagonal_reciprocal_step {
  raw_rows<I, V> A;

  CUSP_HOST_DEVICE first_found operator()(std::size_t row, V& reciprocal) const {
    const I k = diagonal_place(A, row);
    const bool exists = k < A.rows[row + 1] && static_cast<std::size_t>(A.columns[k]) == row;
    const bool is_zero = !exists || A.values[k] == V{};
    reciprocal = is_zero ? V{} : V(1) / A.values[k];
    return is_zero ? first_found{row} : first_found{};
  }
};

// A is checked already, and has sorted rows and no duplicates. An error leaves `reciprocals` alone.
template <class Context, class I, class V, class Array>
void invert_diagonal(const char* function, const Context& context, const raw_rows<I, V>& A,
                     Array& reciprocals) {
  const auto found = make_scratch<V>(context, A.num_rows);
  if (const auto zero = sum_elements(context, diagonal_reciprocal_step<I, V>{A},
                                     reads(positions(found.size())), writes(found)))
    fail_zero_diagonal(function, zero.position);
  resize_unfilled(reciprocals, found.size());
  copy_elements(context, found, reciprocals);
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
      values[places[k]] = A.values[k];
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

CUSP_NAMESPACE_END
