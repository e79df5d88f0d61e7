/// \file
/// The generalised minimum residual method (GMRES) of Saad and Schultz, with restarts.
#pragma once

#include <cusp/krylov/detail/gmres_cycles.h>

CUSP_DECLARE_HOOK(gmres)

CUSP_NAMESPACE_BEGIN_IN(krylov)

/// Solves A x = b by GMRES, for any square A. It keeps `restart` vectors, and then starts again.
///
/// M is applied on the right and must be the same linear operator at every call; see fgmres. The
/// monitor sees a host array whose one element is the norm of b - A x: an estimate at each
/// iteration, and the true one after each cycle. The other parameters are those of cg.
/// \throws invalid_input_exception if `restart` is 0.
/// \snippet tour_of_solvers.cpp gmres
template <class Policy, class Matrix, class X, class B, class Monitor,
          class Preconditioner = detail::no_preconditioner<X>>
void gmres(const any_policy<Policy>& exec, const Matrix& A, X&& x, const B& b, std::size_t restart,
           Monitor& monitor, Preconditioner&& M = {}) {
  CUSP_UNLESS_REPLACED(gmres, exec, A, x, b, restart, monitor, M) {
    detail::solve_in_cycles<false>("cusp::krylov::gmres", detail::derived(exec), A, x, b, restart,
                                   monitor, M);
  }
}

/// Solves A x = b where the operands are.
template <class Matrix, class X, class B, class Monitor,
          class Preconditioner = detail::no_preconditioner<X>,
          std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void gmres(const Matrix& A, X&& x, const B& b, std::size_t restart, Monitor& monitor,
           Preconditioner&& M = {}) {
  krylov::gmres(detail::default_policy<Matrix, X, B>{}, A, x, b, restart, monitor, M);
}

/// Solves A x = b to a relative 1e-5 in at most 500 iterations, without saying whether it did.
template <class Matrix, class X, class B>
void gmres(const Matrix& A, X&& x, const B& b, std::size_t restart) {
  cusp::monitor<detail::value_t<X>> monitor(b);
  krylov::gmres(A, x, b, restart, monitor);
}

CUSP_NAMESPACE_END
