/// \file
/// The conjugate residual method (CR) of Stiefel.
#pragma once

#include <cusp/krylov/detail/restarting_run.h>

CUSP_DECLARE_HOOK(cr)

CUSP_NAMESPACE_BEGIN_IN(detail::cr_steps)

template <class V>
struct scalars : checked<> {
  V rho{}, alpha{}, beta{};
};

// p = z + beta p, A p = A z + beta A p, where beta = (z, A z) / rho.
struct update_directions {
  CUSP_CALLS_ANYTHING
  template <class Blas, class Scalars, class Z, class Az, class P, class Ap>
  CUSP_HOST_DEVICE static void apply(const Blas& blas, const Scalars& s, const Z& z, const Az& az,
                                     P& p, Ap& ap) {
    blas.xpby(z, p, s.beta);
    blas.xpby(az, ap, s.beta);
  }
};

// x += alpha p, r -= alpha A p, where alpha = rho / (A p, M A p).
struct advance : reports_norm {
  CUSP_CALLS_ANYTHING
  template <class Blas, class Scalars, class P, class Ap, class X, class R>
  CUSP_HOST_DEVICE static auto apply(const Blas& blas, const Scalars& s, const P& p, const Ap& ap,
                                     X& x, R& r) {
    blas.axpy(p, x, s.alpha);
    blas.axpy(ap, r, -s.alpha);
    return blas.squared_nrm2(r);
  }
};

// z -= alpha M A p.
struct update_z {
  CUSP_CALLS_ANYTHING
  template <class Blas, class Scalars, class Map, class Z>
  CUSP_HOST_DEVICE static void apply(const Blas& blas, const Scalars& s, const Map& map, Z& z) {
    blas.axpy(map, z, -s.alpha);
  }
};

// z = M r, az = A z, ap = A p and map = M A p. Without a preconditioner, z is r and map is ap.
template <bool IsPreconditioned>
struct iteration {
  CUSP_CALLS_ANYTHING
  template <class Run, class X, class Vector>
  CUSP_HOST_DEVICE static void apply(Run& run, X& x, Vector& r, Vector& z, Vector& az, Vector& p,
                                     Vector& ap, Vector& map) {
    run.template multiply_and_apply<next_beta>(z, az, z);
    run.template apply<update_directions>(reads(z), reads(az), updates(p), updates(ap));
    run.precondition(ap, map);
    run.template apply<choose_alpha>(reads(ap), reads(map));
    run.template apply<advance>(reads(p), reads(ap), updates(x), updates(r));
    if constexpr (IsPreconditioned) run.template apply<update_z>(reads(map), updates(z));
  }
};

template <class Policy, class Matrix, class X, class B, class Monitor, class Preconditioner>
void solve(Policy& exec, const Matrix& A, X& x, const B& b, Monitor& monitor,
           const Preconditioner& M) {
  using Run = restarting_run<scalars, Policy, Matrix, X, Monitor, Preconditioner>;
  Run run("cusp::krylov::cr", exec, A, x, b, monitor, M);
  auto r = run.make_vector(), az = run.make_vector(), p = run.make_vector(), ap = run.make_vector();
  typename Run::preconditioned_vector z(run, r), map(run, ap);
  while (run.attempt(b, r, az)) {
    run.clear(p, ap);
    run.precondition(r, *z);
    run.template repeat<iteration<!Run::skips_preconditioner>>(r, x, r, *z, az, p, ap, *map);
  }
  run.conclude(b, r, az);
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(krylov)

/// Solves A x = b by conjugate residuals, for a Hermitian A and a Hermitian positive definite M. It
/// may break down if A is indefinite; minres does not. The parameters are those of cg.
/// \snippet tour_of_solvers.cpp cr
template <class Policy, class Matrix, class X, class B, class Monitor,
          class Preconditioner = detail::no_preconditioner<X>>
void cr(const any_policy<Policy>& exec, const Matrix& A, X&& x, const B& b, Monitor& monitor,
        Preconditioner&& M = {}) {
  CUSP_UNLESS_REPLACED(cr, exec, A, x, b, monitor, M) {
    detail::cr_steps::solve(detail::derived(exec), A, x, b, monitor, M);
  }
}

/// Solves A x = b where the operands are.
template <class Matrix, class X, class B, class Monitor,
          class Preconditioner = detail::no_preconditioner<X>,
          std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void cr(const Matrix& A, X&& x, const B& b, Monitor& monitor, Preconditioner&& M = {}) {
  krylov::cr(detail::default_policy<Matrix, X, B>{}, A, x, b, monitor, M);
}

/// Solves A x = b to a relative 1e-5 in at most 500 iterations, without saying whether it did.
template <class Matrix, class X, class B>
void cr(const Matrix& A, X&& x, const B& b) {
  cusp::monitor<detail::value_t<X>> monitor(b);
  krylov::cr(A, x, b, monitor);
}

CUSP_NAMESPACE_END
