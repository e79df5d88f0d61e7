// The matrix operations of the block preconditioners over MPI's ranks; see local_algebra.h. An
// application has no collective and allocates no vector, so a rank that fails in one still sends
// and receives.
#pragma once

#include <cusp/distributed/amg.h>
#include <cusp/precond/detail/local_algebra.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V, class Space>
struct ranks_algebra {
  using index_type = I;
  using value_type = V;
  using memory_space = Space;
  using csr = csr_matrix<I, V, Space>;
  using matrix = rank_rows<I, V, Space>;
  using operand = distributed::csr_matrix<I, V, Space>;
  using kept_matrix = operand;
  using multigrid = distributed::amg<I, V, Space>;

  struct workspace {
    mutable array1d<V, Space> elements;

    workspace() = default;
    explicit workspace(std::size_t size) { allocate_unfilled(elements, size); }
    array1d<V, Space>& take(const context_in<Space>&) const { return elements; }
  };

  const context_in<Space>& context;
  mpi_ranks& ranks;

  static const matrix& rows_in(const matrix& A) {
    return A;  // NOLINT(bugprone-return-const-ref-from-parameter): the caller holds it.
  }
  static const matrix& rows_in(const operand& A) { return distributed_access::parts(A)->rows; }

  static csr& own_rows(matrix& A) { return A.local; }

  template <class Matrix>
  static const csr& own_rows(const Matrix& A) {
    return rows_in(A).local;
  }

  template <class Matrix>
  static std::size_t first_own(const Matrix& A) {
    return rows_in(A).columns.below;
  }

  template <class Matrix>
  csr own_block(const Matrix& A) const {
    return diagonal_block(context, rows_in(A));
  }

  matrix from_own_block(csr A) const {
    rank_shares rows(ranks, A.num_rows);
    rank_shares columns(ranks, A.num_cols);
    return {std::move(A), std::move(rows), {std::move(columns), {}}};
  }

  template <class Total>
  Total sum(const Total& own) const {
    return ranks.sum(own);
  }

  template <class Left>
  matrix product(const Left& A, const matrix& B) const {
    matrix C = product_of_rows(context, ranks, rows_in(A), B).value_or(matrix{});
    drop_unused_ghosts(context, C);
    return C;
  }

  matrix added(const matrix& A, const matrix& B) const {
    global_numbers ghosts = A.columns.ghosts;
    ghosts.insert(ghosts.end(), B.columns.ghosts.begin(), B.columns.ghosts.end());
    matrix C{{}, A.rows, {A.columns.shares, std::move(ghosts)}};
    const auto renumbered = [&](const matrix& one) {
      return between_ghosts(context, one, global_entries<V>{}, {one.rows, {}}, C.columns);
    };
    C.local = local_algebra<I, V, Space>{context}.added(renumbered(A), renumbered(B));
    return C;
  }

  matrix adjoint(const matrix& A) const { return transpose_of_rows(context, ranks, A, true); }

  matrix block(const operand& A, const field_order<Space>& order, field_run rows,
               field_run columns) const {
    const auto picks = [&](field_run run) {
      return selection<I, V, Space>(context, order.rows.size(), order.rows_of(run));
    };
    const matrix& all = rows_in(A);
    matrix picked{local_algebra<I, V, Space>{context}.product(picks(rows), all.local),
                  {ranks, rows.size()},
                  all.columns};
    return product(picked, adjoint(from_own_block(picks(columns))));
  }

  static kept_matrix keep(const operand& A) { return A; }

  kept_matrix keep(matrix A) const {
    return distributed_access::from_rows<kept_matrix>(context, ranks, std::move(A));
  }

  multigrid make_multigrid(const matrix& A, const precond::amg_options& options = {}) const {
    multigrid M(options);
    M.initialize(policy_of(context), keep(A));
    return M;
  }

  template <class Work>
  void locally(Work work) const {
    ranks.attempt(work);
  }

  void multiply(const kept_matrix& A, const V* x, V* y) const {
    distributed_access::apply(A, context, ranks, x, y);
  }

  void cycle(const multigrid& M, const V* b, V* x) const {
    distributed_access::apply(M, context, ranks, b, x);
  }
};

CUSP_NAMESPACE_END
