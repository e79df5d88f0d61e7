/// \file
/// The biconjugate gradient method (BiCG) of Fletcher.
#pragma once

#include <cusp/krylov/detail/restarting_run.h>

CUSP_DECLARE_HOOK(bicg)

CUSP_NAMESPACE_BEGIN_IN(detail::bicg_steps)

template <class V>
struct scalars : checked<checks::before_counting> {
  static constexpr bool restarts = true;
  V rho{}, alpha{}, beta{};
};

// beta = (r*, z) / rho, rho = (r*, z), where z = M r and * marks the dual system.
struct choose_beta : inner_product {
  template <class Control, class V>
  CUSP_HOST_DEVICE static void finish(const Control& control, const V& rho) {
    if (has_collapsed(rho, control.scalars.rho)) return control.stop(solver_status::breakdown);
    next_beta::finish(control, rho);
  }
};

// p = z + beta p, p* = z* + conj(beta) p*.
struct update_directions {
  CUSP_CALLS_ANYTHING
  template <class Blas, class Scalars, class Z, class DualZ, class P, class DualP>
  CUSP_HOST_DEVICE static void apply(const Blas& blas, const Scalars& s, const Z& z,
                                     const DualZ& dual_z, P& p, DualP& dual_p) {
    blas.xpby(z, p, s.beta);
    blas.xpby(dual_z, dual_p, cusp::conj(s.beta));
  }
};

// x += alpha p, r -= alpha q, r* -= conj(alpha) q*, where q = A p, q* = A^H p* and
// alpha = rho / (p*, q).
struct advance : reports_norm {
  CUSP_CALLS_ANYTHING
  template <class Blas, class Scalars, class P, class Q, class DualQ, class X, class R, class DualR>
  CUSP_HOST_DEVICE static auto apply(const Blas& blas, const Scalars& s, const P& p, const Q& q,
                                     const DualQ& dual_q, X& x, R& r, DualR& dual_r) {
    blas.axpy(p, x, s.alpha);
    blas.axpy(q, r, -s.alpha);
    blas.axpy(dual_q, dual_r, -cusp::conj(s.alpha));
    return blas.squared_nrm2(r);
  }
};

template <class Policy, class Matrix, class Adjoint, class X, class B, class Monitor,
          class Preconditioner, class PreconditionerAdjoint>
void solve(Policy& exec, const Matrix& A, const Adjoint& At, X& x, const B& b, Monitor& monitor,
           const Preconditioner& M, const PreconditionerAdjoint& Mt) {
  using Run = restarting_run<scalars, Policy, Matrix, X, Monitor, Preconditioner, Adjoint,
                             PreconditionerAdjoint>;
  const char* const function = "cusp::krylov::bicg";
  Run run(function, exec, A, x, b, monitor, M);
  require_adjoints(function, run.context, A, At, Mt);
  auto r = run.make_vector(), p = run.make_vector(), q = run.make_vector();
  auto dual_r = run.make_vector(), dual_p = run.make_vector(), dual_q = run.make_vector();
  while (run.attempt(b, r, p)) {
    run.clear(p, dual_p);
    blas::copy(exec, r, dual_r);
    while (run.next(r)) {
      // q and dual_q hold the preconditioned residuals until the products need them.
      cusp::multiply(exec, M, r, q);
      cusp::multiply(exec, Mt, dual_r, dual_q);
      run.template apply<choose_beta>(reads(dual_r), reads(q));
      run.template apply<update_directions>(reads(q), reads(dual_q), updates(p), updates(dual_p));
      run.template multiply_and_apply<choose_alpha>(p, q, dual_p);
      cusp::multiply(exec, At, dual_p, dual_q);
      run.apply_gain(dual_q);
      run.template apply<advance>(reads(p), reads(q), reads(dual_q), updates(x), updates(r),
                                  updates(dual_r));
    }
  }
  run.conclude(b, r, p);
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(krylov)

/// Solves A x = b by BiCG, for any square A. At and Mt are the *conjugate* transposes of A and M;
/// see cusp::adjoint. The iteration that ends the solve is not counted. It restarts as bicgstab
/// does. The other parameters are those of cg.
/// \snippet tour_of_solvers.cpp bicg
template <class Policy, class Matrix, class Adjoint, class X, class B, class Monitor,
          class Preconditioner, class PreconditionerAdjoint>
void bicg(const any_policy<Policy>& exec, const Matrix& A, const Adjoint& At, X&& x, const B& b,
          Monitor& monitor, Preconditioner&& M, PreconditionerAdjoint&& Mt) {
  CUSP_UNLESS_REPLACED(bicg, exec, A, At, x, b, monitor, M, Mt) {
    detail::bicg_steps::solve(detail::derived(exec), A, At, x, b, monitor, M, Mt);
  }
}

/// `bicg` with no preconditioner.
template <class Policy, class Matrix, class Adjoint, class X, class B, class Monitor>
void bicg(const any_policy<Policy>& exec, const Matrix& A, const Adjoint& At, X&& x, const B& b,
          Monitor& monitor) {
  const identity_operator<detail::value_t<X>, any_memory> identity;
  krylov::bicg(exec, A, At, x, b, monitor, identity, identity);
}

/// `bicg` with no policy: it runs where the operands are.
template <class Matrix, class Adjoint, class X, class B, class Monitor, class Preconditioner,
          class PreconditionerAdjoint>
void bicg(const Matrix& A, const Adjoint& At, X&& x, const B& b, Monitor& monitor,
          Preconditioner&& M, PreconditionerAdjoint&& Mt) {
  krylov::bicg(detail::default_policy<Matrix, X, B>{}, A, At, x, b, monitor, M, Mt);
}

/// `bicg` with no policy and no preconditioner: it runs where the operands are.
template <class Matrix, class Adjoint, class X, class B, class Monitor,
          std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void bicg(const Matrix& A, const Adjoint& At, X&& x, const B& b, Monitor& monitor) {
  krylov::bicg(detail::default_policy<Matrix, X, B>{}, A, At, x, b, monitor);
}

/// Solves A x = b to a relative 1e-5 in at most 500 iterations, without saying whether it did.
template <class Matrix, class Adjoint, class X, class B>
void bicg(const Matrix& A, const Adjoint& At, X&& x, const B& b) {
  cusp::monitor<detail::value_t<X>> monitor(b);
  krylov::bicg(A, At, x, b, monitor);
}

CUSP_NAMESPACE_END
