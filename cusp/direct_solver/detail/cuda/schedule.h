// Runs the fronts on the GPU by their depth in the tree, from the deepest. A level then reads only
// the update matrices of the one before.
#pragma once

#include <cusp/direct_solver/detail/cuda/level.h>
#include <cusp/direct_solver/detail/substitution.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A block takes one front and one right-hand side.
template <class T>
__global__ __launch_bounds__(largest_team) void front_solve_kernel(front_substitution<T> steps,
                                                                   int first, int columns,
                                                                   bool is_forward) {
  const int f = first + static_cast<int>(blockIdx.x / columns);
  const auto column = static_cast<int>(blockIdx.x % columns);
  is_forward ? steps.forward(block_team<T>{}, f, column, column + 1)
             : steps.backward(block_team<T>{}, f, column, column + 1);
}

template <>
class front_schedule<cuda_context> {
 public:
  // The most elements of one side's update matrices that wait at once.
  std::size_t most_waiting = 0;

  front_schedule() = default;

  // It renumbers the fronts, so that each level's are adjacent.
  explicit front_schedule(assembly_tree& tree) {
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
      levels_.back().team_size =
          larger(levels_.back().team_size, team_size_for(shape.own + shape.below));
      now += elements_in_strips(shape.below, bits, shape.below) + 2 * (shape.own + shape.below);
      most_waiting = larger(most_waiting, before + now);
      if (bits == wide_strip_bits) wide_operations_ += 1.0 * shape.own * shape.below * shape.below;
    }
  }

  template <class T>
  factor_outcome factor(const cuda_context& context, const factor_job<T, cuda_context>& job) const {
    // Loading cuBLAS takes longer than it would save on less.
    const cublas_update<T> cublas(context, wide_operations_ > 5e10);
    std::vector<front<T>> fronts(job.on_host.fronts.size());
    std::vector<int> delayed(fronts.size());
    factor_outcome outcome;
    scratch<T, cuda_context> updates;
    for (const level& own : levels_) {
      for (int f = own.first; f < own.first + own.count; ++f) {
        const front_shape& shape = job.on_host.fronts[f];
        fronts[f] = sized_front<T>(shape, delayed[f], job.kind, strip_bits_on_gpu(shape));
        job.storage.charge(fronts[f], shape);
      }
      level_factorization<T> factored(context, job, cublas,
                                      {&fronts[own.first], static_cast<std::size_t>(own.count)},
                                      own.first);
      if (factored.is_singular) return {true};
      updates = std::move(factored.updates);
      for (int f = own.first; f < own.first + own.count; ++f) {
        outcome.add(fronts[f]);
        const int parent = job.on_host.fronts[f].parent;
        if (parent != no_vertex) delayed[parent] += fronts[f].delayed();
      }
    }
    context.transfer(job.assemble.all.fronts, fronts.data(), fronts.size() * sizeof(front<T>));
    return outcome;
  }

  template <class T>
  void solve(const cuda_context& context, const front_substitution<T>& steps, int columns) const {
    const auto run = [&](const level& own, bool is_forward) {
      launch(context, {std::size_t{1} * own.count * columns, own.team_size}, front_solve_kernel<T>,
             steps, own.first, columns, is_forward);
    };
    for (const level& own : levels_) run(own, true);
    for (auto own = levels_.rbegin(); own != levels_.rend(); ++own) run(*own, false);
  }

 private:
  struct level {
    int first;
    int count = 0;
    int team_size = warp_size;
  };

  std::vector<level> levels_;
  double wide_operations_ = 0;
};

CUSP_NAMESPACE_END
