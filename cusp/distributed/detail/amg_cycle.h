// The levels of a hierarchy that spans the ranks, and its cycle. The sweeps are those of one
// device. A cycle needs no collective and allocates no vector, so a rank that fails can keep to the
// pattern of the messages.
#pragma once

#include <cusp/distributed/detail/level_operator.h>
#include <cusp/precond/amg/detail/cycle.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V, class Space>
struct distributed_level {
  using halo_type = halo<I, V, context_in<Space>>;

  std::size_t own_rows = 0, total_rows = 0, total_entries = 0, busy_ranks = 0;
  level_operator<I, V, Space> A, P, R;
  struct {  // As in level_plan.
    array1d<V, Space> weights;
    array1d<char, Space> is_coarse;
    double spectral_radius = 0;
  } plan;
  bool is_solved = false;  // If set, one rank has all the rows and their inverse.
  coarse_solver<V, Space> solver;

  // If the level was gathered onto fewer ranks, these take its vectors there and back.
  std::unique_ptr<const halo_type> inward, outward;
  mutable array1d<V, Space> b, x;  // In the shares in which the level above sees it.
  mutable array1d<V, Space> gathered_x, work;
};

// One visit to level l; see level_visit.
template <class I, class V, class Space>
struct distributed_visit {
  using levels_type = std::vector<distributed_level<I, V, Space>>;

  const context_in<Space>& context;
  mpi_ranks& ranks;
  const levels_type& levels;
  const cycle_options& cycle;
  std::size_t l;
  const V* b;
  V* result;
  V* work = raw_begin(level().work);
  bool is_zero = true;
  static constexpr one_column columns = {};

  // Visits `count` times from zero. b and the result are in the shares of the level above.
  void repeat(int count) {
    const auto& own = level();
    V* const final_result = result;
    if (own.inward) {
      b = own.inward->exchange(context, ranks, b, [] {});
      result = raw_begin(own.gathered_x);
    }
    for (int v = 0; v < (own.is_solved ? 1 : count); ++v, is_zero = false) run();
    if (!own.inward) return;
    const V* const returned = own.outward->exchange(context, ranks, result, [] {});
    ranks.attempt([&] {
      const std::size_t size = own.outward->ghost_count();
      copy_elements(context, range{returned, size}, range{final_result, size});
    });
  }

  void run() const {
    if (level().is_solved) return ranks.attempt([&] { level().solver.apply(context, b, result); });
    built_in_sweeps<V, distributed_visit> sweeps{*this};
    if (is_zero) ranks.attempt([&] { sweeps.start(); });
    sweeps.smooth(is_zero);
    if (l + 1 != levels.size()) correct(sweeps.x, sweeps.spare);
    sweeps.smooth(false);
  }

  void correct(V* x, V* residual) const {
    const auto& next = levels[l + 1];
    V* const coarse_b = raw_begin(next.b);
    V* const coarse_x = raw_begin(next.x);
    multiply({cycle_job::residual, {x, residual, b}});
    level().R.multiply(context, ranks, {cycle_job::restrict_and_start, {residual, coarse_b}});
    distributed_visit{context, ranks, levels, cycle, l + 1, coarse_b, coarse_x}.repeat(
        visits_below(cycle.cycle, l, level().total_entries, next.total_entries));
    level().P.multiply(context, ranks, {cycle_job::add, {coarse_x, x}});
  }

  static bool has_first_sweep() { return true; }
  std::size_t rows() const { return level().own_rows; }
  const distributed_level<I, V, Space>& level() const { return levels[l]; }
  const cycle_options& options() const { return cycle; }
  void multiply(const cycle_epilogue<V>& epilogue) const {
    level().A.multiply(context, ranks, epilogue);
  }
};

CUSP_NAMESPACE_END
