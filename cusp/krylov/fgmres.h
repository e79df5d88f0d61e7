/// \file
/// Flexible GMRES (FGMRES) of Saad.
#pragma once

#include <cusp/krylov/detail/gmres_cycles.h>

CUSP_DECLARE_HOOK(fgmres)

CUSP_NAMESPACE_BEGIN_IN(krylov)

/// As gmres, for a preconditioner that may differ from call to call, such as an inner solve. It
/// keeps twice as many vectors.
/// \snippet tour_of_solvers.cpp fgmres
template <class Policy, class Matrix, class X, class B, class Monitor,
          class Preconditioner = detail::no_preconditioner<X>>
void fgmres(const any_policy<Policy>& exec, const Matrix& A, X&& x, const B& b, std::size_t restart,
            Monitor& monitor, Preconditioner&& M = {}) {
  CUSP_UNLESS_REPLACED(fgmres, exec, A, x, b, restart, monitor, M) {
    detail::solve_in_cycles<true>("cusp::krylov::fgmres", detail::derived(exec), A, x, b, restart,
                                  monitor, M);
  }
}

/// Solves A x = b where the operands are.
template <class Matrix, class X, class B, class Monitor,
          class Preconditioner = detail::no_preconditioner<X>,
          std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void fgmres(const Matrix& A, X&& x, const B& b, std::size_t restart, Monitor& monitor,
            Preconditioner&& M = {}) {
  krylov::fgmres(detail::default_policy<Matrix, X, B>{}, A, x, b, restart, monitor, M);
}

/// Solves A x = b to a relative 1e-5 in at most 500 iterations, without saying whether it did.
template <class Matrix, class X, class B>
void fgmres(const Matrix& A, X&& x, const B& b, std::size_t restart) {
  cusp::monitor<detail::value_t<X>> monitor(b);
  krylov::fgmres(A, x, b, restart, monitor);
}

CUSP_NAMESPACE_END
