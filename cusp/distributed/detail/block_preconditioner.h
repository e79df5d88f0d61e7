// The collective set-up of a field split or of CPR.
#pragma once

#include <cusp/distributed/detail/ranks_algebra.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

/// What the distributed block preconditioners have in common. `Solver` does the work.
template <class Solver, class Options, class I, class V, class Space>
class block_preconditioner : public emptied_by_move<matrix_base<I, V, Space, distributed_format>> {
 public:
  using matrix_type = distributed::csr_matrix<I, V, Space>;  ///< The matrix that it is made from.

  /// Makes it anew for a matrix with new values, and waits for the stream.
  /// \throws What the constructor does. It is then as it was.
  template <class Policy>
  void update_values(const any_policy<Policy>& exec, const matrix_type& A) {
    const traced_range trace(name_);
    const auto context = context_for<block_preconditioner>(name_, exec);
    mpi_ranks ranks(A);
    std::optional<Solver> made;
    ranks.together([&] {
      require_square_shares(name_, distributed_access::parts(A)->rows);
      made.emplace(name_, ranks_algebra<I, V, Space>{context, ranks}, A, options_);
      context.wait();
    });
    solver_ = std::move(*made);
    layout_ = A.layout();
    set_shape(*this, A.num_rows, A.num_cols, A.num_entries);
  }

  /// `update_values` with no policy: it runs on the default stream.
  void update_values(const matrix_type& A) { update_values(Space{}, A); }

  /// The ranks' shares of the rows.
  const distributed::layout& layout() const { return layout_; }

 protected:
  /// An operator that has no matrix yet. `name` is for its errors.
  block_preconditioner(const char* name, Options options)
      : name_(name), options_(std::move(options)) {}

 private:
  friend struct distributed_access;

  void apply(const context_in<Space>& context, mpi_ranks& ranks, const V* b, V* x) const {
    solver_.apply({context, ranks}, b, x);
  }

  const char* name_;
  Options options_;
  emptied_by_move<distributed::layout> layout_;
  Solver solver_;
};

CUSP_NAMESPACE_END
