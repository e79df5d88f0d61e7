// Runs the fronts on the GPU by their depth in the tree, from the deepest. A level then reads only
// the update matrices of the one before.
#pragma once

#include <cusp/direct_solver/detail/cuda/level.h>
#include <cusp/direct_solver/detail/cuda/sweep.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A large front takes the last three, around its sweeps.
enum class solve_step : std::uint8_t { forward, backward, gather, divide, scatter };

// A block takes one front and one right-hand side.
template <class T>
__global__ __launch_bounds__(largest_team) void front_solve_kernel(front_substitution<T> steps,
                                                                   int first, int columns,
                                                                   solve_step step) {
  const int f = first + static_cast<int>(blockIdx.x / columns);
  const auto c = static_cast<int>(blockIdx.x % columns);
  const block_team<T> team;
  const front<T> F = steps.all.fronts[f];
  if (step <= solve_step::backward && c == 0) {
    // A small front's time is that of its chain of loads, which this shortens.
    const int count = smaller(F.order, 128) * smaller(F.eliminated, 32);
    const T* const first_column =
        F.column(step == solve_step::forward ? steps.first_side : F.other(steps.first_side), 0);
    for (int k = 8 * team.member; k < count; k += 8 * team.size) prefetch(first_column + k);
  }
  if (step == solve_step::forward) steps.forward(team, f, c, c + 1);
  if (step == solve_step::backward) steps.backward(team, f, c, c + 1);
  if (step == solve_step::gather) steps.gather(team, f, F, c);
  if (step == solve_step::divide) steps.divide(team, F, steps.vector_of(F, c));
  if (step == solve_step::scatter) steps.scatter(team, f, F, c);
}

template <>
class front_schedule<cuda_context> {
 public:
  // The most elements of one side's update matrices that wait at once.
  std::size_t most_waiting = 0;

  front_schedule() = default;

  // Single precision pays from this many operations for each entry of the factors. It never does
  // where the tensor cores take doubles.
  static double work_for_single() {
    const int ratio =
        once_per_device<read_attribute<cudaDevAttrSingleToDoublePrecisionPerfRatio>>();
    return ratio > 4 ? 1000 : HUGE_VAL;
  }

  // It renumbers the fronts, so that each level's are adjacent.
  explicit front_schedule(front_tree& tree) {
    std::vector<int> depths(tree.fronts.size());
    for (std::size_t f = depths.size(); f-- != 0;)
      depths[f] = tree.fronts[f].parent == no_vertex ? 0 : depths[tree.fronts[f].parent] + 1;
    std::vector<int> order = identity_order(depths.size());
    const auto key = [&](int f) { return std::tuple(-depths[f], -tree.fronts[f].own, f); };
    std::sort(order.begin(), order.end(), [&](int a, int b) { return key(a) < key(b); });
    tree.renumber(order);
    std::size_t before = 0;
    std::size_t now = 0;
    for (std::size_t f = 0; f < order.size(); ++f) {
      if (f == 0 || depths[order[f]] != depths[order[f - 1]]) {
        levels_.push_back({static_cast<int>(f)});
        before = std::exchange(now, 0);
      }
      const front_shape& shape = tree.fronts[f];
      const int bits = strip_bits_on_gpu(shape);
      ++levels_.back().count;
      const std::size_t spare = std::clamp(shape.own, 2, widest_panel);
      now += elements_in_strips(shape.below, bits, shape.below) + spare * (shape.own + shape.below);
      most_waiting = larger(most_waiting, before + now);
      if (bits == wide_strip_bits) wide_operations_ += 1.0 * shape.own * shape.below * shape.below;
    }
  }

  template <class T>
  factor_outcome factor(const cuda_context& context, const factor_job<T, cuda_context>& job) const {
    // Loading cuBLAS takes longer than it would save on less.
    const cublas_update<T> cublas(context, wide_operations_ > 5e12);
    if (job.trusts_plan) {
      factor_outcome outcome = factor_levels(context, job, cublas, true);
      if (outcome.has_kept_to_plan) return outcome;
      job.storage.rewind();
    }
    return factor_levels(context, job, cublas, false);
  }

  template <class T>
  void solve(const cuda_context& context, const factor_outcome& outcome,
             const front_substitution<T>& steps, int columns) const {
    std::size_t counters = 0;
    for (std::size_t k = 0; k < levels_.size(); ++k)
      counters += takes_sweeps(levels_[k], outcome.levels[k], columns) ? 2 * levels_[k].count : 0;
    const std::size_t groups = divide_up(columns, sweep_warps);
    const auto solved = zeroed<int>(context, counters * groups + 1);
    int* next_counters = solved.data();
    const auto run = [&](std::size_t k, bool is_forward) {
      const level& own = levels_[k];
      const level_extent& extent = outcome.levels[k];
      const auto take = [&](solve_step step) {
        launch(context, {std::size_t{1} * own.count * columns, team_size_for(extent.most_rows)},
               front_solve_kernel<T>, steps, own.first, columns, step);
      };
      if (!takes_sweeps(own, extent, columns))
        return take(is_forward ? solve_step::forward : solve_step::backward);
      take(is_forward ? solve_step::gather : solve_step::divide);
      const std::size_t tiles = is_forward ? divide_up(extent.most_rows, warp_size) + 1
                                           : divide_up(extent.most_pivots, warp_size);
      launch(context, {tiles * own.count * groups, sweep_warps * warp_size},
             columns == 1 ? sweep_kernel<T, 1> : sweep_kernel<T, sweep_warps>,
             sweep_job<T>{steps, own.first, own.count, columns, is_forward, next_counters});
      next_counters += own.count * groups;
      if (!is_forward) take(solve_step::scatter);
    };
    for (std::size_t k = 0; k < levels_.size(); ++k) run(k, true);
    for (std::size_t k = levels_.size(); k-- != 0;) run(k, false);
  }

 private:
  struct level {
    int first;
    int count = 0;
  };

  // A block for each front will do if the largest is a small share of the work.
  static bool takes_sweeps(const level& own, const level_extent& extent, int columns) {
    const double largest = 1.0 * extent.most_rows * extent.most_pivots;
    return extent.most_pivots > 64 && (100 * largest > extent.elements ||
                                       (columns > 2 && extent.elements > 8192.0 * own.count));
  }

  template <class T>
  factor_outcome factor_levels(const cuda_context& context, const factor_job<T, cuda_context>& job,
                               const cublas_update<T>& cublas, bool trusts_plan) const {
    const auto has_left_plan = zeroed<int>(context, 1);
    std::vector<int> delayed(job.on_host.fronts.size());
    std::vector<front<T>> fronts;
    factor_outcome outcome;
    scratch<T, cuda_context> updates;
    for (const level& own : levels_) {
      const front_shape* const shapes = job.on_host.fronts.data() + own.first;
      fronts.resize(own.count);
      for (int f = 0; f < own.count; ++f) {
        fronts[f] = sized_front<T>(shapes[f], delayed[own.first + f], job.kind,
                                   strip_bits_on_gpu(shapes[f]));
        outcome.place(fronts[f]);
        job.storage.charge(fronts[f], shapes[f]);
      }
      level_factorization<T> factored(context, job, cublas, {fronts.data(), fronts.size()},
                                      own.first, has_left_plan.data(), trusts_plan);
      if (factored.is_singular) return {true};
      updates = std::move(factored.updates);
      level_extent& extent = outcome.levels.emplace_back();
      for (int f = 0; f < own.count; ++f) {
        outcome.add(fronts[f]);
        extent = {larger(extent.most_rows, fronts[f].order),
                  larger(extent.most_pivots, fronts[f].eliminated),
                  extent.elements + 1.0 * fronts[f].order * fronts[f].eliminated};
        if (shapes[f].parent != no_vertex) delayed[shapes[f].parent] += fronts[f].delayed();
      }
    }
    outcome.has_kept_to_plan = fetch(context, has_left_plan.data()) == 0;
    return outcome;
  }

  std::vector<level> levels_;
  double wide_operations_ = 0;
};

CUSP_NAMESPACE_END
