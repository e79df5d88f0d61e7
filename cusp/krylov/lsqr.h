/// \file
/// LSQR of Paige and Saunders: least squares for a matrix of any shape.
#pragma once

#include <cusp/csr_matrix.h>
#include <cusp/krylov/detail/restarting_run.h>
#include <cusp/transpose.h>

CUSP_DECLARE_HOOK(lsqr)

CUSP_NAMESPACE_BEGIN_IN(detail::lsqr_steps)

// In the names of Paige and Saunders. `largest` is a lower bound on the norm of A M.
template <class V, class Real = real_t<V>>
struct scalars : checked<> {
  Real alpha = 0, beta = 0, rho = 1, rho_bar = 0, theta = 0, c = 1, s = 0, phi = 0, phi_bar = 0;
  Real largest = 0, tolerance = 0;
};

template <class Real>
CUSP_HOST_DEVICE Real reciprocal_or_zero(Real norm) {
  return norm == 0 ? 0 : 1 / norm;
}

// v = (A M)^H u - beta v, alpha = ||v||: half a step of Golub-Kahan bidiagonalisation.
struct next_v {
  CUSP_CALLS_ANYTHING
  template <class Blas, class Scalars, class Q, class V>
  CUSP_HOST_DEVICE static auto apply(const Blas& blas, const Scalars& s, const Q& q, V& v) {
    blas.axpby(q, v, v, 1, -s.beta);
    return blas.unscaled().squared_nrm2(v);
  }
  template <class Control, class Sum>
  CUSP_HOST_DEVICE static void finish(const Control& control, const Sum& square) {
    auto& s = control.scalars;
    if (control.stops_for_scale(square)) return;
    s.alpha = ::cuda::std::sqrt(square);
    s.theta = s.s * s.alpha;
    s.rho_bar = control.iteration == 0 ? s.alpha : -s.c * s.alpha;
    s.largest = larger(s.largest, ::cuda::std::hypot(s.alpha, s.beta));
    // The norm of the normal equations' residual is |rho_bar| times that of r.
    if (!is_finite(s.alpha)) return control.stop(solver_status::not_finite);
    if (cusp::abs(s.rho_bar) <= s.tolerance * s.largest) control.stop(solver_status::least_squares);
  }
};

// v /= alpha.
struct normalise_v {
  CUSP_CALLS_ANYTHING
  template <class Blas, class Scalars, class V>
  CUSP_HOST_DEVICE static void apply(const Blas& blas, const Scalars& s, V& v) {
    blas.scaled_copy(v, v, 1 / s.alpha);
  }
};

// w = M v - theta / rho w.
struct next_w {
  CUSP_CALLS_ANYTHING
  template <class Blas, class Scalars, class Z, class W>
  CUSP_HOST_DEVICE static void apply(const Blas& blas, const Scalars& s, const Z& z, W& w) {
    blas.axpby(z, w, w, 1, -s.theta / s.rho);
  }
};

// u = A M v - alpha u, beta = ||u||, and the Givens rotation that eliminates beta.
struct next_u {
  CUSP_CALLS_ANYTHING
  template <class Blas, class Scalars, class Q, class U>
  CUSP_HOST_DEVICE static auto apply(const Blas& blas, const Scalars& s, const Q& q, U& u) {
    blas.axpby(q, u, u, 1, -s.alpha);
    return blas.unscaled().squared_nrm2(u);
  }
  template <class Control, class Sum>
  CUSP_HOST_DEVICE static void finish(const Control& control, const Sum& square) {
    auto& s = control.scalars;
    s.beta = ::cuda::std::sqrt(square);
    if (!is_finite(s.beta)) return control.stop(solver_status::not_finite);
    if (control.iteration == 0) s.phi_bar = control.state.first_norm;
    s.rho = ::cuda::std::hypot(s.rho_bar, s.beta);
    s.c = s.rho_bar / s.rho;
    s.s = s.beta / s.rho;
    s.phi = s.c * s.phi_bar;
    s.phi_bar *= s.s;
  }
};

// x += phi / rho w.
struct advance {
  CUSP_CALLS_ANYTHING
  template <class Blas, class Scalars, class W, class X>
  CUSP_HOST_DEVICE static void apply(const Blas& blas, const Scalars& s, const W& w, X& x) {
    blas.axpy(w, x, s.phi / s.rho);
  }
};

// u /= beta, r = s^2 r - phi_bar c u.
struct update_residual : reports_norm {
  CUSP_CALLS_ANYTHING
  template <class Blas, class Scalars, class U, class R>
  CUSP_HOST_DEVICE static auto apply(const Blas& blas, const Scalars& s, U& u, R& r) {
    blas.scaled_copy(u, u, reciprocal_or_zero(s.beta));
    blas.axpby(r, u, r, s.s * s.s, -s.phi_bar * s.c);
    return blas.squared_nrm2(r);
  }
};

template <class Policy, class Matrix, class Adjoint, class X, class B, class Monitor,
          class Preconditioner, class PreconditionerAdjoint>
void solve(Policy& exec, const Matrix& A, const Adjoint& At, X& x, const B& b, Monitor& monitor,
           const Preconditioner& M, const PreconditionerAdjoint& Mt) {
  using Run = restarting_run<scalars, Policy, Matrix, X, Monitor, Preconditioner, Adjoint,
                             PreconditionerAdjoint>;
  const char* const function = "cusp::krylov::lsqr";
  Run run(function, exec, A, x, b, monitor, M, {false});
  require_adjoints(function, run.context, A, At, Mt);
  using Real = real_t<typename Run::value_type>;
  auto r = run.make_vector(), u = run.make_vector(), av = run.make_vector();
  auto v = run.make_vector(x.size()), w = run.make_vector(x.size()), q = run.make_vector(x.size());
  typename Run::preconditioned_vector z(run, v);
  // Leaves Mt At `from` in q.
  const auto apply_adjoint = [&](const auto& from) {
    if constexpr (Run::skips_preconditioner) {
      cusp::multiply(exec, At, from, q);
    } else {
      cusp::multiply(exec, At, from, *z);
      cusp::multiply(exec, Mt, *z, q);
    }
    run.apply_gain(q);
  };
  Real tolerance = std::numeric_limits<Real>::epsilon();
  if constexpr (is_derived_monitor<Monitor>)
    tolerance = larger<Real>(tolerance, as_monitor(&monitor)->relative_tolerance());
  run.first_scalars.tolerance = tolerance;
  const auto measure = [&] {
    apply_adjoint(r);
    return operator_sizes<Real>{1, blas::nrm2(exec, q)};
  };
  bool has_iterated = false;
  for (; run.attempt(b, r, q, measure); has_iterated = true) {
    if (x.size() == 0)
      return run.conclude(run.true_residual(b, r, q), solver_status::least_squares);
    run.clear(v, w);
    blas::axpby(exec, r, r, u, 1 / run.last_state().first_norm, Real{});
    while (run.next(r)) {
      apply_adjoint(u);
      run.template apply<next_v>(reads(q), updates(v));
      run.template apply<normalise_v>(updates(v));
      run.precondition(v, *z);
      run.template apply<next_w>(reads(*z), updates(w));
      run.multiply(*z, av);
      run.template apply<next_u>(reads(av), updates(u));
      run.template apply<advance>(reads(w), updates(x));
      run.template apply<update_residual>(updates(u), updates(r));
    }
  }
  if (!has_iterated) return run.conclude(b, r, q);
  const auto last = run.last_state();
  const Real norm = run.true_residual(b, r, q);
  if (last.failure != solver_status::least_squares || norm == 0)
    return run.conclude(norm, last.failure);
  blas::axpby(exec, r, r, u, 1 / norm, Real{});
  apply_adjoint(u);
  const bool is_least = blas::nrm2(exec, q) <= 10 * tolerance * last.scalars.largest / last.gain;
  run.conclude(norm, is_least ? solver_status::least_squares : solver_status::precision_limit);
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(krylov)

/// Minimises the norm of r = b - A x by LSQR. From x = 0 and with no preconditioner, it finds the
/// shortest of the minimisers. At and Mt are the *conjugate* transposes of A and M, and M is
/// applied on the right. The other parameters are those of cg.
///
/// Unless r meets the tolerance first, the solve ends with solver_status::least_squares once the
/// norm of Mt At r is within the monitor's relative tolerance of ||A M|| ||r||. That can happen on
/// a solvable system too, if the tolerance times the condition number of A M is about 1 or more.
/// \snippet tour_of_solvers.cpp lsqr
template <class Policy, class Matrix, class Adjoint, class X, class B, class Monitor,
          class Preconditioner, class PreconditionerAdjoint>
void lsqr(const any_policy<Policy>& exec, const Matrix& A, const Adjoint& At, X&& x, const B& b,
          Monitor& monitor, Preconditioner&& M, PreconditionerAdjoint&& Mt) {
  CUSP_UNLESS_REPLACED(lsqr, exec, A, At, x, b, monitor, M, Mt) {
    detail::lsqr_steps::solve(detail::derived(exec), A, At, x, b, monitor, M, Mt);
  }
}

/// `lsqr` with no preconditioner.
template <class Policy, class Matrix, class Adjoint, class X, class B, class Monitor>
void lsqr(const any_policy<Policy>& exec, const Matrix& A, const Adjoint& At, X&& x, const B& b,
          Monitor& monitor) {
  const identity_operator<detail::value_t<X>, any_memory> identity;
  krylov::lsqr(exec, A, At, x, b, monitor, identity, identity);
}

/// `lsqr` with no policy: it runs where the operands are.
template <class Matrix, class Adjoint, class X, class B, class Monitor, class Preconditioner,
          class PreconditionerAdjoint>
void lsqr(const Matrix& A, const Adjoint& At, X&& x, const B& b, Monitor& monitor,
          Preconditioner&& M, PreconditionerAdjoint&& Mt) {
  krylov::lsqr(detail::default_policy<Matrix, X, B>{}, A, At, x, b, monitor, M, Mt);
}

/// `lsqr` with no policy and no preconditioner: it runs where the operands are.
template <class Matrix, class Adjoint, class X, class B, class Monitor,
          std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void lsqr(const Matrix& A, const Adjoint& At, X&& x, const B& b, Monitor& monitor) {
  krylov::lsqr(detail::default_policy<Matrix, X, B>{}, A, At, x, b, monitor);
}

/// lsqr for a sparse matrix, whose adjoint it makes.
template <class Policy, class Matrix, class X, class B, class Monitor>
void lsqr(const any_policy<Policy>& exec, const Matrix& A, X&& x, const B& b, Monitor& monitor) {
  csr_matrix<typename Matrix::index_type, detail::value_t<Matrix>,
             detail::space_under<Policy, Matrix>>
      At;
  cusp::adjoint(exec, A, At);
  krylov::lsqr(exec, A, At, x, b, monitor);
}

/// `lsqr` with no policy: it runs where the operands are.
template <class Matrix, class X, class B, class Monitor>
void lsqr(const Matrix& A, X&& x, const B& b, Monitor& monitor) {
  krylov::lsqr(detail::default_policy<Matrix, X, B>{}, A, x, b, monitor);
}

CUSP_NAMESPACE_END
