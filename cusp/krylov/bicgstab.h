/// \file
/// The stabilised biconjugate gradient method (BiCGStab) of van der Vorst.
#pragma once

#include <cusp/krylov/detail/restarting_run.h>

CUSP_DECLARE_HOOK(bicgstab)

CUSP_NAMESPACE_BEGIN_IN(detail::bicgstab_steps)

template <class V>
struct scalars : checked<checks::halfway_too> {
  static constexpr bool restarts = true;
  V rho{}, alpha{}, omega{}, beta{};
  real_t<V> halfway_square{};
};

// shadow = p = r, rho = (r, r).
struct first_direction : sets_rho {
  CUSP_CALLS_ANYTHING
  template <class Blas, class Scalars, class R, class Shadow, class P>
  CUSP_HOST_DEVICE static auto apply(const Blas& blas, const Scalars&, const R& r, Shadow& shadow,
                                     P& p) {
    blas.copy(r, shadow);
    blas.copy(r, p);
    return blas.dotc(r, r);
  }
};

// r -= alpha v, where v = A M p and alpha = rho / (shadow, v).
struct half_step {
  CUSP_CALLS_ANYTHING
  template <class Blas, class Scalars, class V, class R>
  CUSP_HOST_DEVICE static auto apply(const Blas& blas, const Scalars& s, const V& v, R& r) {
    blas.axpy(v, r, -s.alpha);
    return blas.squared_nrm2(r);
  }
  template <class Control, class Sum>
  CUSP_HOST_DEVICE static void finish(const Control& control, const Sum& squared_norm) {
    control.scalars.halfway_square = squared_norm;
    control.report_halfway(squared_norm);
  }
};

// omega = (t, r) / (t, t), where t = A M r.
struct choose_omega {
  CUSP_CALLS_ANYTHING
  template <class Blas, class Scalars, class R, class T>
  CUSP_HOST_DEVICE static auto apply(const Blas& blas, const Scalars&, const R& r, const T& t) {
    return two_sums{blas.dotc(t, r), blas.dotc(t, t)};
  }
  template <class Control, class Sum>
  CUSP_HOST_DEVICE static void finish(const Control& control, const Sum& sums) {
    auto& s = control.scalars;
    // The omega that minimises is 0 if t is orthogonal to r, and the next step divides by it. Any
    // other serves; this is Sleijpen and van der Vorst's.
    auto numerator = sums.first;
    const auto most =
        ::cuda::std::sqrt(s.halfway_square) * ::cuda::std::sqrt(real_part(sums.second));
    if (cusp::abs(numerator) <=
        ::cuda::std::numeric_limits<decltype(s.halfway_square)>::epsilon() * most)
      numerator = 0.7F * most;
    control.divide(numerator, sums.second, s.omega);
  }
};

// x += alpha M p + omega M r, r -= omega t, beta = (shadow, r) / rho * alpha / omega.
struct advance {
  CUSP_CALLS_ANYTHING
  template <class Blas, class Scalars, class Mp, class Mr, class T, class Shadow, class X, class R>
  CUSP_HOST_DEVICE static auto apply(const Blas& blas, const Scalars& s, const Mp& mp, const Mr& mr,
                                     const T& t, const Shadow& shadow, X& x, R& r) {
    blas.axpy(mp, x, s.alpha);
    blas.axpy(mr, x, s.omega);
    blas.axpy(t, r, -s.omega);
    return two_sums{blas.squared_nrm2(r), blas.dotc(shadow, r)};
  }
  template <class Control, class Sum>
  CUSP_HOST_DEVICE static void finish(const Control& control, const Sum& sums) {
    auto& s = control.scalars;
    control.report(sums.first);
    if (has_collapsed(sums.second, s.rho)) control.stop_after(solver_status::breakdown);
    s.beta = sums.second / s.rho * (s.alpha / s.omega);
    s.rho = sums.second;
  }
};

// p = r + beta (p - omega v).
struct update_direction {
  CUSP_CALLS_ANYTHING
  template <class Blas, class Scalars, class R, class V, class P>
  CUSP_HOST_DEVICE static void apply(const Blas& blas, const Scalars& s, const R& r, const V& v,
                                     P& p) {
    blas.axpy(v, p, -s.omega);
    blas.xpby(r, p, s.beta);
  }
};

// It reads the matrix twice and moves 20 vectors. mp is M p, and mr is M r halfway.
struct iteration {
  CUSP_CALLS_ANYTHING
  template <class Run, class X, class Vector>
  CUSP_HOST_DEVICE static void apply(Run& run, X& x, Vector& r, Vector& shadow, Vector& p,
                                     Vector& mp, Vector& v, Vector& mr, Vector& t) {
    run.precondition(p, mp);
    run.template multiply_and_apply<choose_alpha>(mp, v, shadow);
    run.template apply<half_step>(reads(v), updates(r));
    run.check_halfway(r);
    run.precondition(r, mr);
    run.template multiply_and_apply<choose_omega>(mr, t, r);
    run.template apply<advance>(reads(mp), reads(mr), reads(t), reads(shadow), updates(x),
                                updates(r));
    run.template apply<update_direction>(reads(r), reads(v), updates(p));
  }
};

template <class Policy, class Matrix, class X, class B, class Monitor, class Preconditioner>
void solve(Policy& exec, const Matrix& A, X& x, const B& b, Monitor& monitor,
           const Preconditioner& M) {
  using Run = restarting_run<scalars, Policy, Matrix, X, Monitor, Preconditioner>;
  Run run("cusp::krylov::bicgstab", exec, A, x, b, monitor, M);
  auto r = run.make_vector(), shadow = run.make_vector(), p = run.make_vector(),
       v = run.make_vector(), t = run.make_vector();
  typename Run::preconditioned_vector mp(run, p), mr(run, r);
  while (run.attempt(b, r, p)) {
    run.template apply<first_direction>(reads(r), writes(shadow), writes(p));
    run.template repeat<iteration>(r, x, r, shadow, p, *mp, v, *mr, t);
    const auto& last = run.last_state();
    if (last.stopped_halfway) blas::axpy(exec, *mp, x, last.scalars.alpha);
  }
  run.conclude(b, r, p);
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(krylov)

/// Solves A x = b by BiCGStab, for any square A. M is applied on the right, so the monitor sees
/// b - A x. It does so twice in an iteration, and an iteration that ends halfway is not counted.
/// After a breakdown it restarts from the x that it has reached, so the status is `breakdown` only
/// if the first step fails or the restarts gain nothing. The parameters are those of cg.
/// \snippet tour_of_solvers.cpp bicgstab
template <class Policy, class Matrix, class X, class B, class Monitor,
          class Preconditioner = detail::no_preconditioner<X>>
void bicgstab(const any_policy<Policy>& exec, const Matrix& A, X&& x, const B& b, Monitor& monitor,
              Preconditioner&& M = {}) {
  CUSP_UNLESS_REPLACED(bicgstab, exec, A, x, b, monitor, M) {
    detail::bicgstab_steps::solve(detail::derived(exec), A, x, b, monitor, M);
  }
}

/// Solves A x = b where the operands are.
template <class Matrix, class X, class B, class Monitor,
          class Preconditioner = detail::no_preconditioner<X>,
          std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void bicgstab(const Matrix& A, X&& x, const B& b, Monitor& monitor, Preconditioner&& M = {}) {
  krylov::bicgstab(detail::default_policy<Matrix, X, B>{}, A, x, b, monitor, M);
}

/// Solves A x = b to a relative 1e-5 in at most 500 iterations, without saying whether it did.
template <class Matrix, class X, class B>
void bicgstab(const Matrix& A, X&& x, const B& b) {
  cusp::monitor<detail::value_t<X>> monitor(b);
  krylov::bicgstab(A, x, b, monitor);
}

CUSP_NAMESPACE_END
