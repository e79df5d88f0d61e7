// The multigrid cycle: a V-cycle, a W-cycle, or V from the finest level and W below it.
#pragma once

#include <cusp/detail/amg/coarse_solver.h>
#include <cusp/detail/amg/galerkin.h>
#include <cusp/detail/amg/smoothers.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// One visit to level l, which improves `result` towards A^-1 b. If `is_zero`, it starts from zero
// and does not read `result`.
template <class Hierarchy, class V = typename Hierarchy::value_type>
struct level_visit {
  context_in<typename Hierarchy::memory_space> context;
  const Hierarchy& hierarchy;
  std::size_t l;
  const V* b;
  V* result;
  bool is_zero;

  void run() const {
    const bool is_last = l + 1 == hierarchy.levels.size();
    if (is_last && hierarchy.solves_last_)
      return solve_coarsest(context, hierarchy.solver, hierarchy.shape_of(l).num_rows, b, result);
    std::conditional_t<Hierarchy::is_fused, built_in_sweeps<V, level_visit>,
                       user_sweeps<V, level_visit>>
        sweeps{*this};
    sweeps.smooth(is_zero);
    if (!is_last) correct(sweeps.x, sweeps.spare);
    sweeps.smooth(false);
    sweeps.finish();
  }

  // The coarse-grid correction: x += P (R A P)^-1 R (b - A x).
  void correct(V* x, V* residual) const {
    const auto& own = level();
    require_transfer_shapes("cusp::multilevel", own.R, hierarchy.shape_of(l), own.P,
                            hierarchy.shape_of(l + 1));
    const auto coarse = make_scratch<V>(context, 2 * own.R.num_rows);
    V *coarse_b = coarse.data(), *coarse_x = coarse_b + own.R.num_rows;
    multiply({cycle_job::residual, {x, residual, b}});
    own.plan.R.multiply(context, own.R, {cycle_job::assign, {residual, coarse_b}});
    for (int v = 0; v < coarse_visits(); ++v)
      level_visit{context, hierarchy, l + 1, coarse_b, coarse_x, v == 0}.run();
    own.plan.P.multiply(context, own.P, {cycle_job::add, {coarse_x, x}});
  }

  // A second visit would cost too much where the levels shrink slowly.
  int coarse_visits() const {
    const cycle_kind kind = options().cycle;
    if (kind == cycle_kind::V || (l + 2 == hierarchy.levels.size() && hierarchy.solves_last_))
      return 1;
    const bool shrinks =
        3 * hierarchy.shape_of(l + 1).num_entries <= hierarchy.shape_of(l).num_entries;
    return kind == cycle_kind::W || (l != 0 && shrinks) ? 2 : 1;
  }

  const auto& level() const { return hierarchy.levels[l]; }
  const auto& matrix() const { return l == 0 ? *hierarchy.A_ptr : level().A; }
  const cycle_options& options() const { return hierarchy.cycle_; }
  void multiply(const cycle_epilogue<V>& epilogue) const {
    hierarchy.multiply_level(context, l, epilogue);
  }
};

CUSP_NAMESPACE_END
