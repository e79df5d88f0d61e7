// The C interface's solver of a distributed matrix, for one pair of types.
#pragma once

#include <cusp/compiled/detail/user_matrix.h>
#include <cusp/distributed/solver.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V>
class typed_distributed_solver final : public cusp_solver {
 public:
  typed_distributed_solver(int handle, const cusp_arrays& arrays, const solver_options& options,
                           const cusp_hints& hints) {
    communicator = handle;
    const auto exec = policy_of(thread_context());
    together([&] {
      const user_matrix<I, V> rows(arrays);
      agree();
      A_ = {exec, MPI_Comm_f2c(handle), rows.view()};
      solver_ = {exec, A_, options, copied_hints<V>(hints)};
    });
  }

  solver_report solve(std::size_t count, const void* b, void* x) override {
    solver_report report;
    const std::size_t rows = A_.layout().local_size();
    together([&] { report = solve_for_user(solver_, rows, rows, count, b, x); });
    return report;
  }

  void update_values(const cusp_arrays& arrays) override {
    const auto exec = policy_of(thread_context());
    together([&] {
      const user_matrix<I, V> rows(arrays);
      agree();
      A_.update_values(exec, rows.view());
      solver_.update_values(exec, A_);
    });
  }

 private:
  template <class Work>
  void together(Work work) const {
    distributed::together(MPI_Comm_f2c(*communicator), work);
  }

  void agree() const { mpi_ranks(MPI_Comm_f2c(*communicator)).agree(); }

  distributed::csr_matrix<I, V, unit_space> A_;
  solver<I, V, unit_space> solver_;
};

CUSP_NAMESPACE_END
