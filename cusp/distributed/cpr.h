/// \file
/// CPR that spans MPI's ranks.
#pragma once

#include <cusp/distributed/detail/block_preconditioner.h>
#include <cusp/precond/detail/cpr_solver.h>

CUSP_NAMESPACE_BEGIN_IN(distributed)

/// precond::cpr for a distributed matrix, with distributed::amg on the pressure, so the iterations
/// hardly depend on the ranks. The unknowns of a cell must be on one rank.
template <class IndexType, class ValueType, class MemorySpace>
class cpr : public detail::block_preconditioner<
                detail::cpr_solver<detail::ranks_algebra<IndexType, ValueType, MemorySpace>>,
                precond::cpr_options, IndexType, ValueType, MemorySpace> {
 public:
  /// Sets up, and waits for the stream. The options must be the same on every rank.
  /// \throws What precond::cpr does, on all ranks.
  template <class Policy>
  cpr(const any_policy<Policy>& exec, const csr_matrix<IndexType, ValueType, MemorySpace>& A,
      const precond::cpr_options& options = {})
      : cpr::block_preconditioner("cusp::distributed::cpr", options) {
    this->update_values(exec, A);
  }

  /// The constructor with no policy: it runs on the default stream.
  explicit cpr(const csr_matrix<IndexType, ValueType, MemorySpace>& A,
               const precond::cpr_options& options = {})
      : cpr(MemorySpace{}, A, options) {}
};

CUSP_NAMESPACE_END
