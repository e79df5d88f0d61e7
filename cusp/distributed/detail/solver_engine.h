// The engine of a distributed matrix. Every call is collective.
#pragma once

#include <cusp/distributed/detail/same_options.h>
#include <cusp/distributed/detail/solver_system.h>
#include <cusp/solver/detail/aids.h>
#include <cusp/solver/detail/many_columns.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Checks the preconditioner and the hints, and copies those. Call it within ranks.together.
template <class I, class V, class Space>
solver_aids<I, V, Space> distributed_aids(const context_in<Space>& context, mpi_ranks& ranks,
                                          const distributed::csr_matrix<I, V, Space>& A,
                                          const solver_options& options,
                                          const engine_hints& hints) {
  const bool has_nodes = check_hints(hints, A.layout().local_size());
  if (row_of(options.preconditioner).has(trait::needs_whole_matrix))
    fail(solver_name, "the preconditioner ", to_string(options.preconditioner),
         " takes no distributed matrix");
  if (hints.gradient.columns != 0) fail(solver_name, "a distributed matrix takes no gradient");
  auto aids = copied_aids<I, V, Space>(context, hints, A.layout().local_size());
  require_same_options(ranks, options, static_cast<bool>(options.callback));
  if (ranks.sum(static_cast<double>(aids.modes.num_cols)) == 0 &&
      ranks.sum(has_nodes ? 1.0 : 0.0) != 0) {
    distributed::rigid_body_modes(policy_of(context), ranks.communicator(),
                                  view_of_dense<real_t<V>, Space>(hints.coordinates), aids.modes);
  }
  return aids;
}

template <class I, class V, class Space>
class distributed_engine final : public any_engine {
  using matrix_type = distributed::csr_matrix<I, V, Space>;

 public:
  // `get_hints` may throw, on some ranks only.
  distributed_engine(const context_in<Space>& context, const engine_matrix& given,
                     const solver_options& options,
                     const std::function<engine_hints()>& get_hints) {
    const auto A = std::static_pointer_cast<const matrix_type>(given.owner);
    [[maybe_unused]] const auto pooled = pool_arrays(context);
    mpi_ranks ranks(*A);
    ranks.together([&] {
      const engine_hints hints = get_hints();
      require_square_shares(solver_name, distributed_access::parts(*A)->rows);
      check_options(solver_name, options, A->num_rows, A->num_cols);
      if (A->layout().local_size() != 0) check_operands(options, given, hints);
      if (row_of(options.method).has(trait::needs_whole_matrix))
        fail(solver_name, "the method ", to_string(options.method), " takes no distributed matrix");
      auto aids = distributed_aids<I, V, Space>(context, ranks, *A, options, hints);
      engine_.emplace(context, A, options, std::move(aids));
    });
  }

  std::pair<std::size_t, std::size_t> own_shape() const override {
    return {matrix().layout().local_size(), matrix().layout().local_size()};
  }

  solver_options options(const solve_options& changes) const override {
    return engine_->filled_in(changed_by(engine_->given_options(), changes));
  }

  void together(std::size_t count, const solve_options& changes,
                const std::function<void()>& work) const override {
    mpi_ranks ranks(matrix());
    ranks.together([&] {
      check_options(solver_name, options(changes), matrix().num_rows, matrix().num_cols);
      if (changes.transpose != transpose_kind::none)
        fail<not_implemented_exception>(solver_name,
                                        "a distributed matrix has no transposed solve");
      require_same_options(ranks, changes, static_cast<bool>(changes.callback));
      ranks.require_same(solver_name, "the number of right-hand sides", count);
      work();
    });
  }

  std::vector<solver_report> solve(const engine_context& context, const engine_vectors& vectors,
                                   const solve_options& changes) override {
    const std::size_t rows = own_shape().first;
    return solve_columns(typed<Space>(context), *engine_,
                         changed_by(engine_->given_options(), changes),
                         system_vectors<V>{vectors, rows, rows});
  }

  void update_values(const engine_context& untyped_context, const engine_matrix& given) override {
    const auto context = typed<Space>(untyped_context);
    if (!given.is_distributed) fail(solver_name, "only one of the matrices is distributed");
    const auto A = std::static_pointer_cast<const matrix_type>(given.owner);
    const auto pattern = [&](const matrix_type& one) {
      return pattern_of(solver_name, context, distributed_access::parts(one)->rows);
    };
    [[maybe_unused]] const auto pooled = pool_arrays(context);
    mpi_ranks ranks(matrix());
    ranks.together([&] {
      ranks.require_own(solver_name, *A);
      require_square_shares(solver_name, distributed_access::parts(*A)->rows);
      if (A->layout().local_size() != own_shape().first)
        fail(solver_name, "this rank had ", own_shape().first, " rows, but now has ",
             A->layout().local_size());
      const bool has_same_pattern = ranks.sum(pattern(matrix()) == pattern(*A) ? 0.0 : 1.0) == 0;
      engine_->update_values(context, A, has_same_pattern);
    });
  }

  double take_setup_seconds() override { return engine_->take_setup_seconds(); }

  void retire(const engine_context& context) override {
    [[maybe_unused]] const auto pooled = pool_arrays(typed<Space>(context));
    engine_.reset();
  }

 private:
  const matrix_type& matrix() const { return *engine_->examined().A; }

  std::optional<solver_engine<examined_distributed_matrix<I, V, Space>>> engine_;
};

CUSP_NAMESPACE_END
