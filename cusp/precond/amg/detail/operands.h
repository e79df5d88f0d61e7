// How multigrid's steps take their matrices and hand over their results.
#pragma once

#include <cusp/detail/backend/worklist.h>
#include <cusp/detail/matrix/csr_rows.h>
#include <cusp/detail/operator/stored_operator.h>
#include <cusp/multiply.h>
#include <cusp/multiply/detail/spgemm/repeated.h>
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

CUSP_NAMESPACE_END
