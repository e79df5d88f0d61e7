// A search by LOBPCG, orthogonally to the pairs that are found.
#pragma once

#include <cusp/eigen/detail/lobpcg_space.h>
#include <cusp/eigen/detail/transformation.h>
#include <cusp/solver_status.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

inline std::size_t guard_vectors(std::size_t pairs) {
  return 2 + pairs / 8;
}

template <class V, class Context>
struct lobpcg_search {
  found_pairs<V, Context>& found;
  block_map<V> preconditioner;
  eigen_progress& progress;
  double product_seconds = 0;  // All that one new vector costs on the model machine.
  // It is told the seconds that the rate so far says are still to come.
  std::function<bool(double)> gives_up = {};

  std::vector<std::vector<std::pair<double, double>>> history = {};
  ritz_summary seen = {};

  solver_status run(const wanted_values& wanted) {
    const lobpcg_goal goal{wanted.count,
                           guard_vectors(wanted.count),
                           wanted.side() < 0,
                           found.tolerance.held() / 2,
                           found.tolerance.absolute,
                           eigen_tolerance::floors / 2};
    lobpcg_space<V, Context> space(found.problem, found.basis, preconditioner, goal,
                                   found.unsettled);
    const solver_status status = iterate(space, wanted.count);
    if (status == solver_status::not_finite) return status;
    for (std::size_t j = 0; j < wanted.count; ++j)
      seen.wanted.push_back({space.values[j], space.accuracy[j].residual, false});
    found.unsettled = {};
    found.basis.keep_first(found.end() + wanted.count);
    if (status != solver_status::converged && status != solver_status::precision_limit) {
      found.set_aside(found.end());
      return status;
    }
    if (found.examine()) return solver_status::converged;
    found.set_failing_aside();
    return solver_status::precision_limit;
  }

 private:
  solver_status iterate(lobpcg_space<V, Context>& space, std::size_t pairs) {
    convergence_rate rate;
    for (std::size_t counted = 0; space.choose_best(); ++progress.iterations) {
      space.measure(false);
      if (space.excess() <= 1) space.measure(true);
      const std::size_t fresh = space.products - std::exchange(counted, space.products);
      progress.products += fresh;
      progress.seconds += static_cast<double>(fresh) * product_seconds;
      progress.show(space.worst());
      history.emplace_back();
      for (std::size_t j = 0; j < pairs; ++j)
        history.back().emplace_back(space.values[j], space.accuracy[j].residual);
      if (space.excess() <= 1) {
        const bool has_settled =
            space.find_missed_pairs(10 * larger<std::size_t>(progress.most_iterations, 100),
                                    [&, worst = space.worst()] { progress.show(worst); });
        return has_settled ? solver_status::converged : solver_status::iteration_limit;
      }
      if (progress.is_spent()) return solver_status::iteration_limit;
      rate.add(space.excess());
      const double to_come = rate.steps_to_come(12) * static_cast<double>(fresh) * product_seconds;
      if (gives_up && gives_up(to_come)) return solver_status::stagnation;
      if (!space.add_residuals()) return solver_status::precision_limit;
    }
    return solver_status::not_finite;
  }
};

CUSP_NAMESPACE_END
