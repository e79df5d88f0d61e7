/// \file
/// Multi-shift BiCGStab (BiCGStab-M) of Jegerlehner: several shifts of one matrix at once.
#pragma once

#include <cusp/krylov/bicgstab.h>
#include <cusp/krylov/detail/shifted_systems.h>

CUSP_DECLARE_HOOK(bicgstab_m)

CUSP_NAMESPACE_BEGIN_IN(detail::bicgstab_steps)

// For one shift, x and p each take a combination of the unshifted system's vectors.
// The halfway residual is r + omega t, and the one before it is that plus alpha v.
template <class V>
struct follow_step {
  V omega, alpha, x_from_half, beta, p_from_r, p_from_half, p_from_v;
  template <class X>
  CUSP_HOST_DEVICE void operator()(const V& r, const V& t, const V& v, V& p, X& x) const {
    const V half = r + omega * t;
    axpy_step<V>{1}(alpha * p + x_from_half * half, x);
    p = p_from_r * r + beta * (p - p_from_half * half - p_from_v * v);
  }
};

template <class Policy, class Matrix, class X, class B, class Shifts, class Monitor>
void solve_shifted(Policy& exec, const Matrix& A, X& x, const B& b, const Shifts& sigma,
                   Monitor& monitor) {
  shifted_systems<scalars, Policy, Matrix, X, Monitor> systems("cusp::krylov::bicgstab_m", exec, A,
                                                               x, b, sigma, monitor);
  auto& run = systems.run;
  using V = typename decltype(systems)::value_type;
  auto r = run.make_vector(), shadow = run.make_vector(), p = run.make_vector(),
       v = run.make_vector(), t = run.make_vector();
  typename std::decay_t<decltype(run)>::preconditioned_vector mp(run, p), mr(run, r);
  while (systems.attempt(b, r, p)) {
    run.template apply<first_direction>(reads(r), writes(shadow), writes(p));
    while (run.next(r)) {
      iteration::apply(run, systems.seed, r, shadow, p, *mp, v, *mr, t);
      const auto& last = run.fetch_state();
      const auto& s = last.scalars;
      if (!run.completed_iteration() && !last.stopped_halfway) continue;
      systems.advance(s.alpha, s.beta, [&](shift<V>& own, auto own_p, auto own_x) {
        if (last.stopped_halfway)
          return for_each_element(run.context, axpy_step<V>{own.alpha}, reads(own_p),
                                  updates(own_x));
        own.damping /= V(1) + own.sigma * s.omega;
        const V weight = s.omega * own.damping, per_alpha = weight / own.alpha;
        const follow_step<V> step{s.omega,
                                  own.alpha,
                                  weight * own.zeta,
                                  own.beta,
                                  own.damping * own.zeta,
                                  per_alpha * (own.old_zeta - own.zeta),
                                  per_alpha * own.old_zeta * s.alpha};
        for_each_element(run.context, step, reads(r), reads(t), reads(v), updates(own_p),
                         updates(own_x));
      });
    }
  }
  systems.conclude(b, r, p);
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(krylov)

/// As cg_m, for any square A, with two products an iteration for all the shifts.
/// \snippet tour_of_solvers.cpp bicgstab_m
template <class Policy, class Matrix, class X, class B, class Shifts, class Monitor>
void bicgstab_m(const any_policy<Policy>& exec, const Matrix& A, X&& x, const B& b,
                const Shifts& sigma, Monitor& monitor) {
  CUSP_UNLESS_REPLACED(bicgstab_m, exec, A, x, b, sigma, monitor) {
    detail::bicgstab_steps::solve_shifted(detail::derived(exec), A, x, b, sigma, monitor);
  }
}

/// `bicgstab_m` to a relative 1e-5 in at most 500 iterations, without saying whether it got there.
template <class Policy, class Matrix, class X, class B, class Shifts>
void bicgstab_m(const any_policy<Policy>& exec, const Matrix& A, X&& x, const B& b,
                const Shifts& sigma) {
  cusp::monitor<detail::value_t<X>> monitor(exec, b);
  krylov::bicgstab_m(exec, A, x, b, sigma, monitor);
}

/// Solves the shifted systems where the operands are.
template <class Matrix, class X, class B, class Shifts, class Monitor,
          std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void bicgstab_m(const Matrix& A, X&& x, const B& b, const Shifts& sigma, Monitor& monitor) {
  krylov::bicgstab_m(detail::default_policy<Matrix, X, B>{}, A, x, b, sigma, monitor);
}

/// `bicgstab_m` with the default monitor.
template <class Matrix, class X, class B, class Shifts>
void bicgstab_m(const Matrix& A, X&& x, const B& b, const Shifts& sigma) {
  krylov::bicgstab_m(detail::default_policy<Matrix, X, B>{}, A, x, b, sigma);
}

CUSP_NAMESPACE_END
