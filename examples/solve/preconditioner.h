// A preconditioner that is chosen at run time, so that each solver is compiled once.
#pragma once

#include <cusp/any_operator.h>
#include <cusp/precond/aggregation/smoothed_aggregation.h>
#include <cusp/precond/ainv.h>
#include <cusp/precond/block_jacobi.h>
#include <cusp/precond/chebyshev.h>
#include <cusp/precond/ic0.h>
#include <cusp/precond/ilu0.h>

#ifdef CUSP_SOLVE_HAS_MPI
#  include <cusp/distributed/schwarz.h>
#endif

#include "problem.h"

inline namespace CUSP_BACK_END {  // Both halves include this.

template <class V, class Space>
auto ic0_shifted_as_needed(const cusp::csr_matrix<int, V, Space>& A) {
  for (double shift = 0;; shift = std::max(1e-3, 4 * shift)) {
    try {
      return cusp::precond::ic0<V, Space>(A, shift);
    } catch (const cusp::invalid_input_exception&) {
      if (shift > 1) throw;
    }
  }
}

template <class V, class Space>
cusp::any_operator<V, Space> preconditioner_for(const cusp::csr_matrix<int, V, Space>& A,
                                                const settings& wanted) {
  namespace precond = cusp::precond;
  const std::string& name = wanted.how.precond;
  precond::aggregation::options multigrid;
  multigrid.block_size = wanted.block_size;
  if (name == "jacobi") return precond::diagonal<V, Space>(A);
  if (name == "block-jacobi") return precond::block_jacobi<V, Space>(A, wanted.block_size);
  if (name == "chebyshev") return precond::chebyshev<V, Space>(A);
  if (name == "ilu0") return precond::ilu0<V, Space>(A);
  if (name == "ic0") return ic0_shifted_as_needed(A);
  if (name == "ainv") return precond::nonsym_bridson_ainv<V, Space>(A, V(0.01), -1, true, 5);
  if (name == "amg") return precond::aggregation::smoothed_aggregation<int, V, Space>(A, multigrid);
  return cusp::identity_operator<V, Space>();
}

#ifdef CUSP_SOLVE_HAS_MPI
// Schwarz constructs a rank's preconditioner from its diagonal block.
template <class V, class Space>
struct block_preconditioner : cusp::any_operator<V, Space> {
  block_preconditioner(const cusp::csr_matrix<int, V, Space>& block, const settings& wanted)
      : cusp::any_operator<V, Space>(preconditioner_for(block, wanted)) {}
};

template <class V, class Space>
auto preconditioner_for(const cusp::distributed::csr_matrix<int, V, Space>& A,
                        const settings& wanted) {
  cusp::distributed::schwarz_options options;
  if (!wanted.corrects_coarsely) options.coarse_size = 0;
  return cusp::distributed::schwarz<block_preconditioner<V, Space>>(A, options, wanted);
}
#endif

}  // namespace CUSP_BACK_END
