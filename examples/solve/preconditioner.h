// A preconditioner that is chosen at run time, so that each solver is compiled once.
#pragma once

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
class any_preconditioner : public cusp::linear_operator<V, Space> {
  using vector = cusp::array1d<V, Space>;

 public:
  any_preconditioner(const cusp::csr_matrix<int, V, Space>& A, const settings& wanted) {
    namespace precond = cusp::precond;
    const std::string& name = wanted.how.precond;
    precond::aggregation::options multigrid;
    multigrid.block_size = wanted.block_size;
    if (name == "none") hold(cusp::identity_operator<V, Space>());
    if (name == "jacobi") hold(precond::diagonal<V, Space>(A));
    if (name == "block-jacobi") hold(precond::block_jacobi<V, Space>(A, wanted.block_size));
    if (name == "chebyshev") hold(precond::chebyshev<V, Space>(A));
    if (name == "ilu0") hold(precond::ilu0<V, Space>(A));
    if (name == "ic0") hold(shifted_as_needed(A));
    if (name == "ainv") hold(precond::nonsym_bridson_ainv<V, Space>(A, V(0.01), -1, true, 5));
    if (name == "amg")
      hold(precond::aggregation::smoothed_aggregation<int, V, Space>(A, multigrid));
  }

  void operator()(const vector& x, vector& y) const { apply_(x, y); }

 private:
  template <class Operator>
  void hold(Operator made) {
    apply_ = [M = std::make_shared<Operator>(std::move(made))](const vector& x, vector& y) {
      (*M)(x, y);
    };
  }

  static auto shifted_as_needed(const cusp::csr_matrix<int, V, Space>& A) {
    for (double shift = 0;; shift = std::max(1e-3, 4 * shift)) {
      try {
        return cusp::precond::ic0<V, Space>(A, shift);
      } catch (const cusp::invalid_input_exception&) {
        if (shift > 1) throw;
      }
    }
  }

  std::function<void(const vector&, vector&)> apply_;
};

template <class V, class Space>
auto preconditioner_for(const cusp::csr_matrix<int, V, Space>& A, const settings& wanted) {
  return std::make_shared<const any_preconditioner<V, Space>>(A, wanted);
}

#ifdef CUSP_SOLVE_HAS_MPI
template <class V, class Space>
auto preconditioner_for(const cusp::distributed::csr_matrix<int, V, Space>& A,
                        const settings& wanted) {
  cusp::distributed::schwarz_options options;
  if (!wanted.corrects_coarsely) options.coarse_size = 0;
  return std::make_shared<const cusp::distributed::schwarz<any_preconditioner<V, Space>>>(
      A, options, wanted);
}
#endif

}  // namespace CUSP_BACK_END
