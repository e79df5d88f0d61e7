/// \file
/// Multi-shift CG (CG-M) of Jegerlehner: several shifts of one matrix at once.
#pragma once

#include <cusp/krylov/cg.h>
#include <cusp/krylov/detail/shifted_systems.h>

CUSP_DECLARE_HOOK(cg_m)

CUSP_NAMESPACE_BEGIN_IN(detail::cg_steps)

// x += alpha p, p = zeta r + beta p, for one shift.
template <class V>
struct follow_step {
  V alpha, beta, zeta;
  template <class X>
  CUSP_HOST_DEVICE void operator()(const V& r, V& p, X& x) const {
    axpy_step<V>{alpha}(p, x);
    p = zeta * r + beta * p;
  }
};

template <class Policy, class Matrix, class X, class B, class Shifts, class Monitor>
void solve_shifted(Policy& exec, const Matrix& A, X& x, const B& b, const Shifts& sigma,
                   Monitor& monitor) {
  shifted_systems<scalars, Policy, Matrix, X, Monitor> systems("cusp::krylov::cg_m", exec, A, x, b,
                                                               sigma, monitor);
  auto& run = systems.run;
  using V = typename decltype(systems)::value_type;
  auto r = run.make_vector(), p = run.make_vector(), q = run.make_vector();
  while (systems.attempt(b, r, p)) {
    run.template apply<first_direction>(reads(r), reads(r), writes(p));
    while (run.next(r)) {
      run.template multiply_and_apply<choose_alpha>(p, q, p);
      run.template apply<update_residual>(reads(q), updates(r));
      run.template apply<choose_beta>(reads(r), reads(r));
      run.template apply<advance>(reads(r), updates(p), updates(systems.seed));
      const auto s = run.fetch_state().scalars;
      if (!run.completed_iteration()) continue;
      systems.advance(s.alpha, s.beta, [&](const shift<V>& own, auto own_p, auto own_x) {
        for_each_element(run.context, follow_step<V>{own.alpha, own.beta, own.zeta}, reads(r),
                         updates(own_p), updates(own_x));
      });
    }
  }
  systems.conclude(b, r, p);
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(krylov)

/// Solves (A + sigma[s] I) x_s = b for every shift, with one product an iteration for them all. A
/// is Hermitian positive definite.
///
/// x holds the solutions end to end, and they start from zero. The monitor sees the residual of the
/// unshifted system, which bounds those of positive shifts. Its status and its true residual are
/// those of the worst shift, so a negative one that lags gives solver_status::precision_limit.
/// \snippet tour_of_solvers.cpp cg_m
template <class Policy, class Matrix, class X, class B, class Shifts, class Monitor>
void cg_m(const any_policy<Policy>& exec, const Matrix& A, X&& x, const B& b, const Shifts& sigma,
          Monitor& monitor) {
  CUSP_UNLESS_REPLACED(cg_m, exec, A, x, b, sigma, monitor) {
    detail::cg_steps::solve_shifted(detail::derived(exec), A, x, b, sigma, monitor);
  }
}

/// `cg_m` to a relative 1e-5 in at most 500 iterations, without saying whether it got there.
template <class Policy, class Matrix, class X, class B, class Shifts>
void cg_m(const any_policy<Policy>& exec, const Matrix& A, X&& x, const B& b, const Shifts& sigma) {
  cusp::monitor<detail::value_t<X>> monitor(exec, b);
  krylov::cg_m(exec, A, x, b, sigma, monitor);
}

/// Solves the shifted systems where the operands are.
template <class Matrix, class X, class B, class Shifts, class Monitor,
          std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void cg_m(const Matrix& A, X&& x, const B& b, const Shifts& sigma, Monitor& monitor) {
  krylov::cg_m(detail::default_policy<Matrix, X, B>{}, A, x, b, sigma, monitor);
}

/// `cg_m` with the default monitor.
template <class Matrix, class X, class B, class Shifts>
void cg_m(const Matrix& A, X&& x, const B& b, const Shifts& sigma) {
  krylov::cg_m(detail::default_policy<Matrix, X, B>{}, A, x, b, sigma);
}

CUSP_NAMESPACE_END
