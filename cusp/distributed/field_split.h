/// \file
/// A field split that spans MPI's ranks.
#pragma once

#include <cusp/distributed/detail/block_preconditioner.h>
#include <cusp/precond/detail/field_solver.h>

CUSP_NAMESPACE_BEGIN_IN(distributed)

/// precond::field_split for a distributed matrix, with distributed::amg on each field, so the
/// iterations hardly depend on the ranks. Any `fields` in the options list this rank's rows by
/// their local numbers. Every rank gives as many fields, and may have no rows of some.
template <class IndexType, class ValueType, class MemorySpace>
class field_split
    : public detail::block_preconditioner<
          detail::field_solver<detail::ranks_algebra<IndexType, ValueType, MemorySpace>>,
          precond::field_split_options, IndexType, ValueType, MemorySpace> {
 public:
  /// Sets up, and waits for the stream. The options must be the same on every rank.
  /// \throws What precond::field_split does, on all ranks.
  template <class Policy>
  field_split(const any_policy<Policy>& exec,
              const csr_matrix<IndexType, ValueType, MemorySpace>& A,
              const precond::field_split_options& options = {})
      : field_split::block_preconditioner("cusp::distributed::field_split", options) {
    this->update_values(exec, A);
  }

  /// The constructor with no policy: it runs on the default stream.
  explicit field_split(const csr_matrix<IndexType, ValueType, MemorySpace>& A,
                       const precond::field_split_options& options = {})
      : field_split(MemorySpace{}, A, options) {}
};

CUSP_NAMESPACE_END
