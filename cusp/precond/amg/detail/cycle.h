// The multigrid cycle: a V-cycle, a W-cycle, or V from the finest level and W below it.
#pragma once

#include <cusp/precond/amg/detail/coarse_solver.h>
#include <cusp/precond/amg/detail/galerkin.h>
#include <cusp/precond/amg/detail/smoothers.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// How often level l visits the next. Twice would cost too much where the levels shrink slowly.
inline int visits_below(cycle_kind kind, std::size_t l, std::size_t entries,
                        std::size_t coarse_entries) {
  const bool pays = l != 0 && 3 * coarse_entries <= entries;
  return kind == cycle_kind::W || (kind == cycle_kind::automatic && pays) ? 2 : 1;
}

// One visit to level l, which improves `result` towards A^-1 b. If `is_zero`, it starts from zero
// and does not read `result`. Below the finest level, `work` then holds the built-in first sweep.
template <class Hierarchy, class Columns = one_column>
struct level_visit {
  using V = typename Hierarchy::value_type;

  context_in<typename Hierarchy::memory_space> context;
  const Hierarchy& hierarchy;
  std::size_t l;
  const V* b;
  V *result, *work;
  bool is_zero;
  Columns columns = {};

  void run() const {
    if (is_solved()) return columns.solve(context, hierarchy.solver, rows(), b, result);
    std::conditional_t<Hierarchy::is_fused, built_in_sweeps<V, level_visit>,
                       user_sweeps<V, level_visit>>
        sweeps{*this};
    sweeps.smooth(is_zero);
    if (!is_last()) correct(sweeps.x, sweeps.spare);
    sweeps.smooth(false);
    sweeps.finish();
  }

  // The coarse-grid correction: x += P (R A P)^-1 R (b - A x).
  void correct(V* x, V* residual) const {
    const auto& own = level();
    require_transfer_shapes("cusp::multilevel", own.R, hierarchy.shape_of(l), own.P,
                            hierarchy.shape_of(l + 1));
    const std::size_t size = own.R.num_rows * columns.width;
    const auto coarse = make_scratch<V>(context, 3 * size);
    V* const coarse_b = coarse.data();
    level_visit next{context,         hierarchy,           l + 1, coarse_b,
                     coarse_b + size, coarse_b + 2 * size, true,  columns};
    cycle_epilogue<V> restriction{cycle_job::restrict_and_start, {}};
    if constexpr (Hierarchy::is_fused) {
      if (!next.is_solved()) {
        restriction.own = built_in_sweeps<V, level_visit>::first_sweep(next);
        restriction.start = next.work;
      }
    }
    restriction.own.x = residual;
    restriction.own.next = coarse_b;
    multiply({cycle_job::residual, {x, residual, b}});
    columns.multiply(context, own.plan.R, own.R, restriction);
    for (int v = 0; v < coarse_visits(); ++v, next.is_zero = false) next.run();
    columns.multiply(context, own.plan.P, own.P,
                     cycle_epilogue<V>{cycle_job::add, {next.result, x}});
  }

  int coarse_visits() const {
    if (l + 2 == hierarchy.levels.size() && hierarchy.solves_last_) return 1;
    return visits_below(options().cycle, l, hierarchy.shape_of(l).num_entries,
                        hierarchy.shape_of(l + 1).num_entries);
  }

  bool has_first_sweep() const { return l != 0; }
  bool is_last() const { return l + 1 == hierarchy.levels.size(); }
  bool is_solved() const { return is_last() && hierarchy.solves_last_; }
  std::size_t rows() const { return hierarchy.shape_of(l).num_rows; }
  const auto& level() const { return hierarchy.levels[l]; }
  const auto& matrix() const { return l == 0 ? *hierarchy.A_ptr : level().A; }
  const cycle_options& options() const { return hierarchy.cycle_; }
  void multiply(const cycle_epilogue<V>& epilogue) const {
    if constexpr (std::is_same_v<Columns, one_column>) {
      hierarchy.multiply_level(context, l, epilogue);
    } else {
      interleaved_spmm(context, l == 0 ? columns.finest : rows_of(level().A), epilogue.own.x,
                       columns.width, epilogue);
    }
  }
};

CUSP_NAMESPACE_END
