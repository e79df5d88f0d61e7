// The C interface's solver of a distributed matrix, for one pair of types.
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

template <class I, class V>
class typed_distributed_solver final : public cusp_solver {
 public:
  typed_distributed_solver(int handle, const cusp_arrays& arrays, const solver_options& options,
                           const cusp_hints& hints)
      : ranks_(MPI_Comm_f2c(handle)) {
    communicator = MPI_Comm_c2f(ranks_.get());
    const auto exec = policy_of(thread_context());
    together([&] {
      const user_matrix<I, V> rows(arrays);
      pattern_ = pattern_of(library_name, exec.context, rows.view());
      mpi_ranks(ranks_.get()).agree();
      A_ = {exec, ranks_.get(), rows.view()};
      solver_ = {exec, A_, options, copied_hints<V>(hints)};
    });
  }

  solver_report solve(std::size_t count, const void* b, void* x,
                      const solve_options& changes) override {
    solver_report report;
    const std::size_t rows = A_.layout().local_size();
    together([&] { report = solve_for_user(solver_, rows, rows, count, b, x, changes); });
    return report;
  }

  void update_values(const cusp_arrays* arrays) override {
    const auto exec = policy_of(thread_context());
    together([&] {
      if (arrays == nullptr) fail(library_name, "arrays is null");
      const user_matrix<I, V> rows(*arrays);
      const known_pattern pattern = pattern_of(library_name, exec.context, rows.view());
      auto fresh = A_;
      if (mpi_ranks(ranks_.get()).sum(pattern == pattern_ ? 0.0 : 1.0) == 0) {
        fresh.update_values(exec, rows.view());
      } else {
        fresh = {exec, ranks_.get(), rows.view()};
      }
      solver_.update_values(exec, fresh);
      A_ = fresh;
      pattern_ = pattern;
    });
  }

 private:
  template <class Work>
  void together(Work work) const {
    distributed::together(ranks_.get(), work);
  }

  duplicate_communicator ranks_;
  known_pattern pattern_;  // Of this rank's rows.
  distributed::csr_matrix<I, V, unit_space> A_;
  solver<I, V, unit_space> solver_;
};

CUSP_NAMESPACE_END
