/// \file
/// The conjugate gradient method (CG) of Hestenes and Stiefel.
#pragma once

#include <cusp/block_monitor.h>
#include <cusp/krylov/detail/block_cg.h>

CUSP_DECLARE_HOOK(cg)

/// Iterative solvers for linear systems.
CUSP_NAMESPACE_BEGIN_IN(krylov)

/// Solves A x = b by conjugate gradients, for a Hermitian positive definite A and M.
///
/// \param exec Where to run. The call waits for its stream.
/// \param A A square matrix or operator.
/// \param x The first guess, and then the result. If b is zero, so is the result. After a failure
///          it holds the last completed iterate.
/// \param b The right-hand side.
/// \param monitor It sees b - A x, without M, before every iteration. monitor::status() says how
///          the solve ended; failing to converge throws nothing.
/// \param M A matrix or operator that applies an approximate *inverse* of A. By default there
///          is none.
/// \throws invalid_input_exception if the shapes do not match, or x and b share memory.
///
/// With the library's own types, the GPU runs many iterations without waiting for the host, and the
/// result is the same to the bit as if it had waited. A small system runs inside one kernel.
///
/// x and b may be array2d, with a block_monitor or any other array of monitors, one for each
/// column. With the library's own types the columns advance together and share each pass over the
/// matrix.
/// \snippet tour_of_solvers.cpp cg
template <class Policy, class Matrix, class X, class B, class Monitor,
          class Preconditioner = detail::no_preconditioner<X>>
void cg(const any_policy<Policy>& exec, const Matrix& A, X&& x, const B& b, Monitor& monitor,
        Preconditioner&& M = {}) {
  CUSP_UNLESS_REPLACED(cg, exec, A, x, b, monitor, M) {
    if constexpr (detail::has_format<X, array2d_format>) {
      detail::cg_steps::solve_block(detail::derived(exec), A, x, b, monitor, M);
    } else {
      detail::cg_steps::solve(detail::derived(exec), A, x, b, monitor, M);
    }
  }
}

/// Solves A x = b where the operands are.
template <class Matrix, class X, class B, class Monitor,
          class Preconditioner = detail::no_preconditioner<X>,
          std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void cg(const Matrix& A, X&& x, const B& b, Monitor& monitor, Preconditioner&& M = {}) {
  krylov::cg(detail::default_policy<Matrix, X, B>{}, A, x, b, monitor, M);
}

/// Solves A x = b to a relative 1e-5 in at most 500 iterations, without saying whether it did.
template <class Matrix, class X, class B>
void cg(const Matrix& A, X&& x, const B& b) {
  std::conditional_t<detail::has_format<X, array2d_format>, block_monitor<detail::value_t<X>>,
                     cusp::monitor<detail::value_t<X>>>
      monitor(b);
  krylov::cg(A, x, b, monitor);
}

CUSP_NAMESPACE_END
