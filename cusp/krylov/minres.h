/// \file
/// The minimum residual method (MINRES) of Paige and Saunders.
#pragma once

#include <cusp/krylov/detail/restarting_run.h>

CUSP_DECLARE_HOOK(minres)

CUSP_NAMESPACE_BEGIN_IN(detail::minres_steps)

// In the names of Paige and Saunders. Lanczos gives alpha and beta, and the rotation (c, s) turns
// them into a column (epsilon, delta, gamma) of a triangular matrix.
template <class V, class Real = real_t<V>>
struct scalars : checked<> {
  Real alpha = 0, beta = 0, normaliser = 0, c = -1, s = 0;
  Real epsilon = 0, delta = 0, delta_bar = 0, gamma = 1, gamma_bar = 0, phi = 0, phi_bar = 0;
  Real largest = 0;  // A lower bound on the norm of A M.
  Real image = 0;    // ||A r|| / ||r||.
  bool seeks_null_space = true;
  int doubts_left = 2;  // How many more restarts may settle whether r is in the null space.
  bool is_in_doubt = false;
};

// phi_bar = sqrt((u, v)), where u = r and v = M r.
struct first_norm {
  CUSP_CALLS_ANYTHING
  template <class Blas, class Scalars, class U, class V>
  CUSP_HOST_DEVICE static auto apply(const Blas& blas, const Scalars&, const U& u, const V& v) {
    return blas.dotc(u, v);
  }
  template <class Control, class Sum>
  CUSP_HOST_DEVICE static void finish(const Control& control, const Sum& square) {
    auto& s = control.scalars;
    if (!(real_part(square) > 0))
      return control.stop(is_finite(square) ? solver_status::breakdown : solver_status::not_finite);
    if (control.stops_for_scale(square)) return;
    s.phi_bar = ::cuda::std::sqrt(real_part(square)) / control.state.scale;
    s.normaliser = 1 / s.phi_bar;
  }
};

// u /= beta, or at first u /= phi_bar.
struct normalise {
  CUSP_CALLS_ANYTHING
  template <class Blas, class Scalars, class U>
  CUSP_HOST_DEVICE static void apply(const Blas& blas, const Scalars& s, U& u) {
    blas.scaled_copy(u, u, s.normaliser);
  }
};

// alpha = (v, q), where q = A v. The last rotation then gives delta and gamma_bar.
struct choose_alpha {
  CUSP_CALLS_ANYTHING
  template <class Blas, class Scalars, class V, class Q>
  CUSP_HOST_DEVICE static auto apply(const Blas& blas, const Scalars&, const V& v, const Q& q) {
    return blas.unscaled().dotc(v, q);
  }
  template <class Control, class Sum>
  CUSP_HOST_DEVICE static void finish(const Control& control, const Sum& alpha) {
    auto& s = control.scalars;
    s.alpha = real_part(alpha);
    s.delta = s.c * s.delta_bar + s.s * s.alpha;
    s.gamma_bar = s.s * s.delta_bar - s.c * s.alpha;
  }
};

// u = q - alpha u - beta u_old, w = v - delta w - epsilon w_old.
// The next Lanczos vector u and direction w, neither of them divided yet.
struct recur {
  CUSP_CALLS_ANYTHING
  template <class Blas, class Scalars, class V, class Q, class U, class OldU, class W, class OldW>
  CUSP_HOST_DEVICE static void apply(const Blas& blas, const Scalars& s, const V& v, const Q& q,
                                     U& u, OldU& old_u, W& w, OldW& old_w) {
    blas.axpby(v, old_w, old_w, 1, -s.epsilon);
    blas.axpy(w, old_w, -s.delta);
    blas.swap(w, old_w);
    blas.axpby(q, old_u, old_u, 1, -s.beta);
    blas.axpy(u, old_u, -s.alpha);
    blas.swap(u, old_u);
  }
};

// Whether A takes the residual to zero. Further steps would divide by rounding error, and x would
// grow without bound. The recurrence's own error grows with the iterations, and hides that from it
// where the Krylov space is suddenly exhausted; a restart then settles the doubt.
template <class V, class Real>
CUSP_HOST_DEVICE bool is_in_null_space(scalars<V, Real>& s, std::size_t iteration) {
  const Real before = ::cuda::std::exchange(s.image, ::cuda::std::hypot(s.gamma_bar, s.c * s.beta));
  const auto is_below = [&](Real roundings) {
    const Real noise = roundings * ::cuda::std::numeric_limits<Real>::epsilon();
    const Real rayleigh_quotient = cusp::abs(s.c * s.gamma_bar);
    return s.image <= ::cuda::std::sqrt(noise) * s.largest &&
           rayleigh_quotient <= noise * s.largest;
  };
  if (is_below(2)) return true;
  const bool has_plunged = s.image < before / 1000 && s.image < s.largest / 1000;
  s.is_in_doubt = is_below(static_cast<Real>(iteration)) || (has_plunged && s.doubts_left != 0);
  return s.is_in_doubt;
}

// beta = sqrt((u, M u)), gamma = hypot(gamma_bar, beta), (c, s) = (gamma_bar, beta) / gamma.
struct rotate {
  CUSP_CALLS_ANYTHING
  template <class Blas, class Scalars, class U, class V>
  CUSP_HOST_DEVICE static auto apply(const Blas& blas, const Scalars&, const U& u, const V& v) {
    return blas.unscaled().dotc(u, v);
  }
  template <class Control, class Sum>
  CUSP_HOST_DEVICE static void finish(const Control& control, const Sum& square) {
    auto& s = control.scalars;
    if (!is_finite(square)) return control.stop(solver_status::not_finite);
    if (control.stops_for_scale(real_part(square) + s.alpha * s.alpha)) return;
    s.beta = ::cuda::std::sqrt(real_part(square));
    s.largest = larger(s.largest, cusp::abs(s.alpha) + s.beta);
    if (s.seeks_null_space && is_in_null_space(s, control.iteration))
      return control.stop(solver_status::least_squares);
    s.gamma = ::cuda::std::hypot(s.gamma_bar, s.beta);
    if (!(s.gamma > 0) || !is_finite(s.beta)) return control.stop(solver_status::breakdown);
    s.normaliser = s.beta == 0 ? 0 : 1 / s.beta;
    s.epsilon = s.s * s.beta;
    s.delta_bar = -s.c * s.beta;
    s.c = s.gamma_bar / s.gamma;
    s.s = s.beta / s.gamma;
    s.phi = s.c * s.phi_bar;
    s.phi_bar *= s.s;
  }
};

// u /= beta, w /= gamma, x += phi w, r = s^2 r - phi_bar c u.
// The method minimises a norm that depends on M, so r is kept to give the monitor the plain one.
struct advance : reports_norm {
  CUSP_CALLS_ANYTHING
  template <class Blas, class Scalars, class U, class W, class X, class R>
  CUSP_HOST_DEVICE static auto apply(const Blas& blas, const Scalars& s, U& u, W& w, X& x, R& r) {
    blas.scaled_copy(u, u, s.normaliser);
    blas.scaled_copy(w, w, 1 / s.gamma);
    blas.axpy(w, x, s.phi);
    blas.axpby(r, u, r, s.s * s.s, -s.phi_bar * s.c);
    return blas.squared_nrm2(r);
  }
};

// v = M u and q = A v. Without a preconditioner, v is u.
template <bool IsPreconditioned>
struct iteration {
  CUSP_CALLS_ANYTHING
  template <class Run, class X, class Vector>
  CUSP_HOST_DEVICE static void apply(Run& run, X& x, Vector& r, Vector& u, Vector& old_u, Vector& v,
                                     Vector& q, Vector& w, Vector& old_w) {
    run.template multiply_and_apply<choose_alpha>(v, q, v);
    run.template apply<recur>(reads(v), reads(q), updates(u), updates(old_u), updates(w),
                              updates(old_w));
    run.precondition(u, v);
    run.template apply<rotate>(reads(u), reads(v));
    run.template apply<advance>(updates(u), updates(w), updates(x), updates(r));
    if constexpr (IsPreconditioned) run.template apply<normalise>(updates(v));
  }
};

template <class Policy, class Matrix, class X, class B, class Monitor, class Preconditioner>
void solve(Policy& exec, const Matrix& A, X& x, const B& b, Monitor& monitor,
           const Preconditioner& M) {
  using Run = restarting_run<scalars, Policy, Matrix, X, Monitor, Preconditioner>;
  Run run("cusp::krylov::minres", exec, A, x, b, monitor, M);
  auto r = run.make_vector(), u = run.make_vector(), old_u = run.make_vector(),
       q = run.make_vector(), w = run.make_vector(), old_w = run.make_vector();
  typename Run::preconditioned_vector v(run, u);
  for (bool goes_on = run.attempt(b, r, q); goes_on;) {
    run.clear(old_u, w, old_w);
    blas::copy(exec, r, u);
    run.precondition(u, *v);
    run.template apply<first_norm>(reads(u), reads(*v));
    run.template apply<normalise>(updates(u));
    if (!Run::skips_preconditioner) run.template apply<normalise>(updates(*v));
    run.template repeat<iteration<!Run::skips_preconditioner>>(r, x, r, u, old_u, *v, q, w, old_w);
    if (run.last_state().failure != solver_status::least_squares) {
      goes_on = run.attempt(b, r, q);
    } else if (row_weights(run).are_uneven()) {
      run.first_scalars.seeks_null_space = false;  // Beside a penalty, all rows look like zero.
      goes_on = run.restart(b, r, q);
    } else if (run.last_state().scalars.is_in_doubt) {
      if (run.first_scalars.doubts_left == 0) break;
      --run.first_scalars.doubts_left;
      goes_on = run.restart(b, r, q);
    } else {
      break;
    }
  }
  if (run.last_state().failure != solver_status::least_squares) return run.conclude(b, r, q);
  const auto claimed = blas::nrm2(exec, r) * run.last_state().unit;
  const auto norm = run.true_residual(b, r, q);
  const bool is_least = !run.last_state().scalars.is_in_doubt && norm <= 2 * claimed;
  run.conclude(norm, is_least ? solver_status::least_squares : solver_status::precision_limit);
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(krylov)

/// Solves A x = b by MINRES, for a Hermitian A that may be indefinite. M must be Hermitian positive
/// definite; if it is not, the status is a breakdown. The parameters are those of cg.
///
/// If A is singular to within rounding and b is not in its range, the solve ends with
/// solver_status::least_squares. The residual is then the least in the norm that M defines, and x
/// may have any part in A's null space.
/// \snippet tour_of_solvers.cpp minres
template <class Policy, class Matrix, class X, class B, class Monitor,
          class Preconditioner = detail::no_preconditioner<X>>
void minres(const any_policy<Policy>& exec, const Matrix& A, X&& x, const B& b, Monitor& monitor,
            Preconditioner&& M = {}) {
  CUSP_UNLESS_REPLACED(minres, exec, A, x, b, monitor, M) {
    detail::minres_steps::solve(detail::derived(exec), A, x, b, monitor, M);
  }
}

/// Solves A x = b where the operands are.
template <class Matrix, class X, class B, class Monitor,
          class Preconditioner = detail::no_preconditioner<X>,
          std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void minres(const Matrix& A, X&& x, const B& b, Monitor& monitor, Preconditioner&& M = {}) {
  krylov::minres(detail::default_policy<Matrix, X, B>{}, A, x, b, monitor, M);
}

/// Solves A x = b to a relative 1e-5 in at most 500 iterations, without saying whether it did.
template <class Matrix, class X, class B>
void minres(const Matrix& A, X&& x, const B& b) {
  cusp::monitor<detail::value_t<X>> monitor(b);
  krylov::minres(A, x, b, monitor);
}

CUSP_NAMESPACE_END
