// The C interface's solver and preconditioner of a distributed matrix, for one pair of types.
#pragma once

#include <cusp/compiled/detail/user_matrix.h>
#include <cusp/distributed/solver.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The solver's messages then cannot meet the caller's, and the caller may free the original.
class duplicate_communicator {
 public:
  explicit duplicate_communicator(MPI_Comm original) { check_mpi(MPI_Comm_dup(original, &own_)); }
  duplicate_communicator(const duplicate_communicator&) = delete;
  ~duplicate_communicator() {
    int has_ended = 0;
    MPI_Finalized(&has_ended);
    if (has_ended == 0) MPI_Comm_free(&own_);
  }

  MPI_Comm get() const { return own_; }

 private:
  MPI_Comm own_ = MPI_COMM_NULL;
};

// The caller's rows as a distributed matrix. Make it and renew it within together().
template <class I, class V>
struct user_rows_matrix {
  known_pattern pattern;  // Of this rank's rows.
  distributed::csr_matrix<I, V, unit_space> A;
  bool has_new_pattern = true;

  user_rows_matrix with_arrays(MPI_Comm ranks, const cusp_arrays* arrays) const {
    if (arrays == nullptr) fail(library_name, "arrays is null");
    const auto exec = policy_of(thread_context());
    const user_matrix<I, V> rows(*arrays);
    user_rows_matrix fresh{pattern_of(library_name, exec.context, rows.view()), A};
    const bool is_same = A.num_rows != 0 && fresh.pattern == pattern;
    fresh.has_new_pattern = mpi_ranks(ranks).sum(is_same ? 0.0 : 1.0) != 0;
    if (fresh.has_new_pattern) {
      fresh.A = {exec, ranks, rows.view()};
    } else {
      fresh.A.update_values(exec, rows.view());
    }
    return fresh;
  }

  std::size_t own_rows() const { return A.layout().local_size(); }
};

template <class I, class V>
class typed_distributed_solver final : public cusp_solver {
 public:
  typed_distributed_solver(int handle, const cusp_arrays& arrays, const solver_options& options,
                           const cusp_hints& hints)
      : ranks_(MPI_Comm_f2c(handle)) {
    communicator = MPI_Comm_c2f(ranks_.get());
    distributed::together(ranks_.get(), [&] {
      matrix_ = matrix_.with_arrays(ranks_.get(), &arrays);
      solver_ = {policy_of(thread_context()), matrix_.A, options, copied_hints<V>(hints)};
    });
  }

  solver_report solve(std::size_t count, const void* b, void* x,
                      const solve_options& changes) override {
    solver_report report;
    const std::size_t rows = matrix_.own_rows();
    distributed::together(
        ranks_.get(), [&] { report = solve_for_user(solver_, rows, rows, count, b, x, changes); });
    return report;
  }

  void update_values(const cusp_arrays* arrays) override {
    distributed::together(ranks_.get(), [&] {
      auto fresh = matrix_.with_arrays(ranks_.get(), arrays);
      solver_.update_values(policy_of(thread_context()), fresh.A);
      matrix_ = std::move(fresh);
    });
  }

 private:
  duplicate_communicator ranks_;
  user_rows_matrix<I, V> matrix_;
  solver<I, V, unit_space> solver_;
};

template <class I, class V>
class typed_distributed_preconditioner final : public cusp_preconditioner {
 public:
  typed_distributed_preconditioner(int handle, const cusp_arrays& arrays, solver_options options,
                                   const cusp_hints& hints)
      : ranks_(MPI_Comm_f2c(handle)), options_(std::move(options)) {
    communicator = MPI_Comm_c2f(ranks_.get());
    if (options_.preconditioner == preconditioner_kind::automatic)
      options_.preconditioner = preconditioner_kind::amg;
    mpi_ranks ranks(ranks_.get());
    ranks.together([&] {
      matrix_ = matrix_.with_arrays(ranks_.get(), &arrays);
      require_square_shares(library_name, distributed_access::parts(matrix_.A)->rows);
      check_options(library_name, options_, matrix_.A.num_rows, matrix_.A.num_cols);
      if (options_.preconditioner == preconditioner_kind::user)
        fail(library_name, "only a solver takes preconditioner=user");
      aids_ =
          distributed_aids<I, V, unit_space>(thread_context(), ranks, matrix_.A, options_,
                                             untyped(copied_hints<V>(hints), matrix_.own_rows()));
      M_ = set_up(matrix_);
    });
  }

  void apply(std::size_t count, const void* x, void* y) const override {
    mpi_ranks ranks(matrix_.A);
    ranks.require_same(library_name, "count", count);
    ranks.together([&] {
      const user_array<const V> input("x", x, matrix_.own_rows(), count);
      const user_array<V> output("y", y, matrix_.own_rows(), count, false);
      output.require_apart_from(input);
      ranks.agree();  // A rank that has failed would send no ghosts.
      for (std::size_t j = 0; j < count; ++j) {
        const std::size_t first = j * matrix_.own_rows();
        distributed_access::apply(*M_, thread_context(), ranks, input.data() + first,
                                  output.data() + first);
      }
      output.write_back();
    });
  }

  std::unique_ptr<cusp_preconditioner> adjoint() const override {
    fail<not_implemented_exception>(library_name, "a distributed preconditioner has no adjoint");
  }

  void update_values(const cusp_arrays& arrays) override {
    distributed::together(ranks_.get(), [&] {
      if (static_cast<std::size_t>(arrays.rows) != matrix_.own_rows())
        fail(library_name, "this rank had ", matrix_.own_rows(), " rows, but now has ",
             arrays.rows);
      auto fresh = matrix_.with_arrays(ranks_.get(), &arrays);
      if (fresh.has_new_pattern || !M_->update_values(thread_context(), fresh.A))
        M_ = set_up(fresh);
      matrix_ = std::move(fresh);
    });
  }

  void print(std::ostream&) const override {}

 private:
  using operator_type = distributed_preconditioner<I, V, unit_space>;

  std::unique_ptr<operator_type> set_up(const user_rows_matrix<I, V>& matrix) const {
    [[maybe_unused]] const auto pooled = pool_arrays(thread_context());
    const candidate choice{method_kind::cg, options_.preconditioner, ""};
    return std::make_unique<operator_type>(thread_context(), matrix.A, choice, options_, aids_);
  }

  duplicate_communicator ranks_;
  solver_options options_;
  user_rows_matrix<I, V> matrix_;
  solver_aids<I, V, unit_space> aids_;
  std::unique_ptr<operator_type> M_;
};

template <class Handle, class Typed>
std::unique_ptr<Handle> make_distributed(int communicator, const cusp_arrays& rows,
                                         const solver_options& options, const cusp_hints& hints) {
  return std::make_unique<Typed>(communicator, rows, options, hints);
}

CUSP_NAMESPACE_END
