// What a back end's schedule is given to factor, and what it gives back.
#pragma once

#include <cusp/direct_solver/detail/assembly.h>
#include <cusp/direct_solver/detail/storage.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Each back end has one, with factor(context, job) and solve(context, outcome, steps, columns).
template <class Context>
class front_schedule;

template <class T, class Context>
struct factor_job {
  front_assembly<T> assemble;
  const front_tree& on_host;
  symmetry kind;
  double threshold;
  factor_storage<Context>& storage;
  bool trusts_plan;  // Whether the last factorisation has kept to it.
};

// What a solve on the GPU needs to know of one level of the tree.
struct level_extent {
  int most_rows = 0, most_pivots = 0;
  double elements = 0;
};

struct factor_outcome {
  bool is_singular = false;
  std::size_t work_size = 0;  // For a solve with one right-hand side.
  std::size_t entries = 0;
  double operations = 0;
  std::size_t delays = 0;
  int largest_front = 0;
  // These two are for the GPU. Its plan is that no pivot is delayed.
  bool has_kept_to_plan = false;
  std::vector<level_extent> levels = {};

  // Gives a front its place in a solve's vectors.
  template <class T>
  void place(front<T>& F) {
    F.first_in_work = static_cast<std::int64_t>(std::exchange(work_size, work_size + F.order));
  }

  // Counts a front that is factored.
  template <class T>
  void add(const front<T>& F) {
    const auto trapezoid =
        static_cast<std::size_t>(trapezoid_entries(F.eliminated, F.order - F.eliminated));
    entries += F.sides() == 1 ? trapezoid : 2 * trapezoid - F.eliminated;
    operations += front_operations(F, F.eliminated);
    delays += F.delayed();
    largest_front = larger(largest_front, F.order);
    is_singular |= F.below() == 0 && F.delayed() != 0;
  }
};

CUSP_NAMESPACE_END
