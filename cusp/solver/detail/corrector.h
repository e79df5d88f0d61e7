// Iterative refinement: solves A e = r with one method, and adds e to x.
#pragma once

#include <cusp/solver/detail/iterate.h>
#include <cusp/solver/detail/progress_watch.h>
#include <cusp/solver/detail/residual.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Whether a method has done what it was asked to, as far as rounding lets it.
inline bool has_met(solver_status ending) {
  return ending == solver_status::converged || ending == solver_status::precision_limit;
}

template <class Examined, class V = typename Examined::value_type,
          class Space = typename Examined::memory_space>
class corrector {
  using Real = real_t<V>;
  static constexpr double epsilon = std::numeric_limits<Real>::epsilon();

 public:
  using system_type = true_residual<Examined>;
  using progress_function = std::function<void(std::size_t, double)>;

  const typename Examined::set_up_type& set_up;
  std::size_t iterations = 0;
  // LSQR and MINRES take a residual for the least there is once the normal equations meet this.
  double normal_tolerance = 0;
  std::size_t grace = 0;    // The iterations before which the method is not given up.
  double moved = 0;         // The norm of the last correction.
  double largest_gain = 0;  // Of a correction's norm over that of its scaled residual.

  // If set, it gets each iteration with its residual's norm, the x that is being corrected, and the
  // correction so far, which may be that x itself. It returns true to stop for good.
  std::function<bool(std::size_t, double, const V*, const V*)> observer;
  bool is_stopped = false;

  // `progress` gets the iterations and the residual's norm at each check.
  corrector(const typename Examined::set_up_type& set_up, std::size_t restart, std::size_t limit,
            progress_function progress)
      : set_up(set_up), restart_(restart), limit_(limit), progress_(std::move(progress)) {}

  void limit_to(std::size_t more_iterations) { limit_ = iterations + more_iterations; }
  bool is_exact() const { return set_up.choice.is_exact(); }

  // Improves system.x in place until the residual is `share` of b. Returns the true residual's norm
  // too, and leaves `system` unmeasured.
  std::pair<solver_status, double> start(const system_type& system, double share) {
    return iterate(system, system.b, system.units.plain, share, system.x);
  }

  // Corrects x for as long as reduction(), the wanted fall of the residual, is under 1. It gives up
  // once neither the plain nor the scaled residual halves.
  template <class Reduction>
  solver_status lower(system_type& system, Reduction reduction) {
    constexpr double step_deeper = 1e-4;
    residual_norms least = system.norms;
    double deeper = 1;
    solver_status ending = solver_status::converged;
    for (double share = 0; (share = reduction()) < 1;) {
      if (!has_met(ending)) return ending;
      ending = correct(system, deeper * share);
      if (!is_finite(system.whole)) return solver_status::not_finite;
      const residual_norms& now = system.norms;
      const bool has_gained = now.plain < least.plain / 2 || now.scaled < least.scaled / 2;
      least.plain = smaller(least.plain, now.plain);
      least.scaled = smaller(least.scaled, now.scaled);
      if (has_gained || !has_met(ending)) continue;
      const bool is_rounding = system.is_rounding(roundings_in_a_residual);
      // A method lowers the plain norm, so among uneven rows it may have to go further.
      deeper *= step_deeper;
      if (is_rounding || is_exact() || system.matrix.facts.has_even_rows() || deeper < 1e-10) {
        return reduction() >= 1 ? solver_status::converged
               : is_rounding    ? solver_status::precision_limit
                                : solver_status::stagnation;
      }
    }
    return solver_status::converged;
  }

  // One correction, which aims to lower the residual to `share` of what it is.
  solver_status correct(system_type& system, double share) {
    if (is_stopped) return solver_status::stopped;
    if (static_cast<double>(iterations) > set_up.choice.allowance) return solver_status::stagnation;
    system.require_measured();
    const residual_norms before = system.norms;
    if (!is_exact() && !system.matrix.facts.has_even_rows() &&
        set_up.choice.method != method_kind::lsqr &&
        before.scaled > roundings_in_a_residual * before.scaled_rounding)
      system.drop_rounding();
    // Once more, since the rounding errors of a large part outside the range may exceed the target.
    system.remove_outside_range();
    const range<const V*> r{system.r.data(), system.r.size()};
    const auto change = filled(system.context, system.x.size(), V{});
    const range<V*> e{change.data(), change.size()};
    solver_status ending = solver_status::converged;
    if (is_exact()) {
      if (iterations == limit_) return solver_status::iteration_limit;
      if constexpr (Examined::is_whole) set_up.M->apply(system.context, r.first, e.first);
      ++iterations;
    } else {
      ending = iterate(system, r, system.norm_of(r), larger(share, least_share(before)), e).first;
    }
    system.matrix.null_space.remove_from(system.context, e);
    moved = system.norm_of(e);
    if (before.scaled != 0 && is_finite(moved))
      largest_gain = larger(largest_gain, moved / before.scaled);
    blas::axpy(policy_of(system.context), e, system.x, V(1));
    system.measure();
    if (is_exact() && observer)
      is_stopped = observer(iterations, system.whole, system.x.first, system.x.first);
    return is_stopped ? solver_status::stopped : ending;
  }

 private:
  // Going far below the rounding errors would gain nothing.
  static double least_share(const residual_norms& now) {
    if (now.plain == 0 || now.scaled == 0) return epsilon;
    return 0.01 * std::min({1.0, now.plain_rounding / now.plain, now.scaled_rounding / now.scaled});
  }

  std::pair<solver_status, double> iterate(const system_type& system, range<const V*> right,
                                           double right_norm, double share, range<V*> solution) {
    const candidate& choice = set_up.choice;
    const bool tests_normal_equations =
        choice.method == method_kind::lsqr || choice.method == method_kind::minres;
    const double relative = tests_normal_equations ? smaller(share, normal_tolerance) : share;
    monitor<V> monitor(policy_of(system.context), range<const V*>{}, limit_ - iterations,
                       static_cast<Real>(relative),
                       static_cast<Real>((share - relative) * right_norm));
    progress_watch watch(choice, restart_, share * right_norm, limit_ - iterations);
    bool is_given_up = false;
    std::size_t observed = 0;
    monitor.on_progress([&](std::size_t iteration, double norm) {
      progress_(iterations + iteration, norm);
      if (observer && !is_stopped && std::exchange(observed, iteration) != iteration) {
        is_stopped = observer(iterations + iteration, norm, system.x.first, solution.first);
        if (is_stopped) monitor.stop();
      }
      if (iteration >= monitor.iteration_limit() || !is_finite(norm) ||
          !watch.is_hopeless(iteration, norm) || iterations + iteration < grace)
        return;
      is_given_up = true;
      monitor.stop();
    });
    // It then takes its tolerance from the method's right-hand side.
    monitor_access::use_unit_norm(monitor);
    if (observer) monitor_access::let_read_x(monitor);
    system.matrix.iterate(system.context, set_up, restart_, solution, right, monitor);
    iterations += monitor.iteration_count();
    return {is_stopped    ? solver_status::stopped
            : is_given_up ? solver_status::stagnation
                          : monitor.status(),
            monitor.true_residual_norm()};
  }

  std::size_t restart_, limit_;
  progress_function progress_;
};

CUSP_NAMESPACE_END
