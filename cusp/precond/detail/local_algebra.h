// The matrix operations of the block preconditioners, on one device. Those are written once over
// an *algebra*, and distributed/detail/ranks_algebra.h has the one for MPI's ranks.
//
// A `matrix` serves the set-up, and has sorted rows. A `kept_matrix` serves the products of an
// application, in which all other work goes through locally().
#pragma once

#include <cusp/elementwise.h>
#include <cusp/precond/amg.h>
#include <cusp/precond/detail/fields.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A matrix with one entry in each row.
template <class I, class V, class Space, class Columns, class Values>
csr_matrix<I, V, Space> one_in_each_row(const context_in<Space>& context, std::size_t num_cols,
                                        const Columns& columns, const Values& values) {
  csr_matrix<I, V, Space> A;
  resize_unfilled(A, columns.size(), num_cols, columns.size());
  copy_elements(context, positions(columns.size() + 1), A.row_offsets);
  copy_elements(context, columns, A.column_indices);
  copy_elements(context, values, A.values);
  return A;
}

// The matrix that picks those of `size` elements.
template <class I, class V, class Space, class Picked>
csr_matrix<I, V, Space> selection(const context_in<Space>& context, std::size_t size,
                                  const Picked& picked) {
  return one_in_each_row<I, V, Space>(context, size, picked, filled(context, picked.size(), V(1)));
}

template <class I, class V>
struct scale_entries_of_row {
  const I* offsets;
  const V* factors;
  V* values;

  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    for (auto k = offsets[row] + lanes.member; k < offsets[row + 1]; k += lanes.size)
      values[k] *= factors[row];
  }
};

template <class Context, class I, class V, class Space>
void scale_rows(const Context& context, csr_matrix<I, V, Space>& A, const V* factors) {
  if (A.num_entries == 0) return;
  for_each_row(context, rows_of(A),
               scale_entries_of_row<I, V>{raw_cbegin(A.row_offsets), factors, raw_begin(A.values)});
}

template <class I, class V, class Space>
struct local_algebra {
  using index_type = I;
  using value_type = V;
  using memory_space = Space;
  using matrix = csr_matrix<I, V, Space>;
  using operand = csr_view<I, V, Space>;  // The matrix that a preconditioner is made from.
  using kept_matrix = matrix;
  using multigrid = precond::amg<I, V, Space>;

  // The work vectors of one application. Threads may share the preconditioner, so each has its own.
  struct workspace {
    std::size_t size = 0;

    workspace() = default;
    explicit workspace(std::size_t elements) : size(elements) {}
    auto take(const context_in<Space>& context) const { return make_scratch<V>(context, size); }
  };

  context_in<Space> context;

  // This process's rows, and the column of their first diagonal entry.
  template <class Matrix>
  static Matrix& own_rows(Matrix& A) {
    return A;  // NOLINT(bugprone-return-const-ref-from-parameter): the caller holds it.
  }
  template <class Matrix>
  static std::size_t first_own(const Matrix&) {
    return 0;
  }
  // Those rows without the other processes' columns.
  template <class Matrix>
  static const Matrix& own_block(const Matrix& A) {
    return A;  // NOLINT(bugprone-return-const-ref-from-parameter): the caller holds it.
  }
  // From rows that have only this process's columns.
  static matrix from_own_block(matrix A) { return A; }

  template <class Total>
  static Total sum(const Total& own) {
    return own;
  }

  template <class Left, class Right>
  matrix product(const Left& A, const Right& B) const {
    matrix C;
    repeated_block_product().multiply(context, {}, rows_of(A), rows_of(B), B.num_cols, C);
    return C;
  }

  matrix added(const matrix& A, const matrix& B) const {
    matrix C;
    cusp::add(policy_of(context), A, B, C);
    return C;
  }

  matrix adjoint(const matrix& A) const {
    matrix C;
    cusp::adjoint(policy_of(context), A, C);
    return C;
  }

  matrix block(const operand& A, const field_order<Space>& order, field_run rows,
               field_run columns) const {
    matrix cut = order.block(context, rows_of(A), rows, columns);
    if (order.keeps_order) return cut;
    return sorted_copy<V, Space, I>(amg_name, policy_of(context), cut);
  }

  static kept_matrix keep(matrix A) { return A; }

  kept_matrix keep(const operand& A) const {
    matrix copy;
    cusp::copy(policy_of(context), A, copy);
    return copy;
  }

  multigrid make_multigrid(const matrix& A, const precond::amg_options& options = {}) const {
    multigrid M(options);
    M.initialize(policy_of(context), A);
    return M;
  }

  template <class Work>
  static void locally(Work work) {
    work();
  }

  // y = A x.
  void multiply(const kept_matrix& A, const V* x, V* y) const {
    cusp::multiply(policy_of(context), A, range{x, A.num_cols}, range{y, A.num_rows});
  }

  void cycle(const multigrid& M, const V* b, V* x) const {
    M(policy_of(context), range{b, M.num_rows}, range{x, M.num_rows});
  }
};

// What follows holds for either algebra.

template <class Algebra, class Matrix>
auto diagonal_of(const Algebra& algebra, const Matrix& A) {
  using V = typename Algebra::value_type;
  const auto& own = algebra.own_rows(A);
  const diagonal_at<typename Algebra::index_type, V> diagonal{rows_of(own), algebra.first_own(A)};
  return scratch_copy<V>(algebra.context, tabulated(own.num_rows, diagonal));
}

template <class Algebra, class Values>
auto diagonal_matrix(const Algebra& algebra, const Values& values) {
  return algebra.from_own_block(
      one_in_each_row<typename Algebra::index_type, typename Algebra::value_type,
                      typename Algebra::memory_space>(algebra.context, values.size(),
                                                      positions(values.size()), values));
}

template <class Algebra>
auto scaled(const Algebra& algebra, typename Algebra::matrix A, double factor) {
  using V = typename Algebra::value_type;
  blas::scal(policy_of(algebra.context), algebra.own_rows(A).values, V(factor));
  return A;
}

// diag(factors) A.
template <class Algebra, class Factors>
auto with_scaled_rows(const Algebra& algebra, typename Algebra::matrix A, const Factors& factors) {
  scale_rows(algebra.context, algebra.own_rows(A), raw_cbegin(factors));
  return A;
}

// y += factor x, in an application.
template <class Algebra, class V>
void add_to(const Algebra& algebra, std::size_t size, double factor, const V* x, V* y) {
  algebra.locally(
      [&] { blas::axpy(policy_of(algebra.context), range{x, size}, range{y, size}, V(factor)); });
}

CUSP_NAMESPACE_END
