// Runs the fronts on the CPU. A task takes a run of small subtrees or one large front, and idle
// threads help with the large fronts.
#pragma once

#include <cusp/direct_solver/detail/cpu/update.h>
#include <cusp/direct_solver/detail/cpu/update_heap.h>
#include <cusp/direct_solver/detail/job.h>
#include <cusp/direct_solver/detail/substitution.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <>
class front_schedule<cpu_context> {
  static constexpr std::size_t least_in_heap = 8192;  // malloc does well with the rest.

 public:
  front_schedule() = default;

  // Single precision pays from this many operations for each entry of the factors.
  static double work_for_single() { return 8000; }

  explicit front_schedule(const front_tree& tree) {
    const auto count = static_cast<int>(tree.fronts.size());
    std::vector<double> costs(count);  // Of the subtrees.
    std::vector<std::size_t> of_children(count);
    std::size_t waiting = 0;
    for (int f = 0; f < count; ++f) {
      const front_shape& shape = tree.fronts[f];
      const double order = shape.own + shape.below;
      const double cost = 5000 + 20 * order * order + trapezoid_operations(shape.own, shape.below);
      costs[f] += cost;
      total_cost_ += cost;
      const std::size_t update = elements_in_strips(shape.below, cpu_strip_bits, shape.below);
      most_waiting = larger(most_waiting, waiting + update);
      waiting = waiting + update - of_children[f];
      if (shape.parent == no_vertex) continue;
      costs[shape.parent] += costs[f];
      of_children[shape.parent] += update;
    }
    cut_into_runs(tree.fronts, costs, larger(total_cost_ / 1000, 2e6));
  }

  // The most elements of one side's update matrices that wait at once, on one thread.
  std::size_t most_waiting = 0;

  template <class T>
  factor_outcome factor(const cpu_context& context, const factor_job<T, cpu_context>& job) const {
    const front_assembly<T>& assemble = job.assemble;
    const tree_view& tree = assemble.all.tree;
    front<T>* const fronts = assemble.all.fronts;
    std::vector<scratch<T, cpu_context>> small_updates(bounds_.back());
    update_heap<T> heap(sides_of(job.kind) * most_waiting);
    std::atomic<bool> is_singular = false;
    walk_up(context, [&](task_group& tasks, int first, int last) {
      const cpu_team<T> team{};
      std::vector<T> vectors;
      for (int f = first; f < last && !is_singular; ++f) {
        const front_shape& shape = tree.shapes[f];
        const range<const int*> children{tree.children + shape.first_child,
                                         static_cast<std::size_t>(shape.children)};
        int delayed = 0;
        for (const int child : children) delayed += fronts[child].delayed();
        front<T>& F = fronts[f] = sized_front<T>(shape, delayed, job.kind, cpu_strip_bits);
        job.storage.charge(F, shape);
        F.factor = reinterpret_cast<T*>(job.storage.take(context, F.kept_bytes()));
        const bool is_small = F.update_elements() < least_in_heap;
        if (is_small) small_updates[f] = {cpu_context{}, F.update_elements()};
        F.update = is_small ? small_updates[f].data() : heap.take(F.update_elements());

        constexpr int width = 128;
        tasks.for_each((F.order + width - 1) / width, [&](int part) {
          assemble(team, f, part * width, smaller((part + 1) * width, F.order));
        });
        for (const int child : children) {
          const std::size_t count = fronts[child].update_elements();
          if (count >= least_in_heap) heap.give_back(fronts[child].update, count);
          small_updates[child] = {};
        }
        vectors.resize(larger(vectors.size(), std::size_t{2} * F.order));
        if (!eliminate(tasks, team, F, vectors.data(), job.threshold)) is_singular = true;
      }
    });
    factor_outcome outcome{is_singular};
    for (int f = 0; f < bounds_.back() && !is_singular; ++f) {
      outcome.place(fronts[f]);
      outcome.add(fronts[f]);
    }
    return outcome;
  }

  template <class T>
  void solve(const cpu_context& context, const factor_outcome&, const front_substitution<T>& steps,
             int columns) const {
    walk_up(context, [&](task_group&, int first, int last) {
      const cpu_team<T> team{};
      for (int f = first; f < last; ++f) steps.forward(team, f, 0, columns);
    });
    walk_down(context, [&](int first, int last) {
      const cpu_team<T> team{};
      for (int f = last; f-- != first;) steps.backward(team, f, 0, columns);
    });
  }

 private:
  template <class T>
  static bool eliminate(task_group& tasks, const cpu_team<T>& team, front<T>& F, T* vectors,
                        double threshold) {
    for (pivoting_state state; !state.is_done;) {
      panel_factorization<T, cpu_team<T>>(team, F, state, vectors, threshold).run();
      if (state.is_singular) return false;
      for (const update_block& block : state.updates) update_front(tasks, team, F, block);
    }
    update_front(tasks, team, F, F.schur_complement());
    return true;
  }

  void cut_into_runs(const std::vector<front_shape>& fronts, const std::vector<double>& costs,
                     double most) {
    const auto is_large = [&](int f) { return f == no_vertex || costs[f] > most; };
    std::vector<int> parents;  // For each run, the front that waits for it.
    double room = 0;
    for (int f = 0; f < static_cast<int>(fronts.size()); ++f) {
      if (!is_large(fronts[f].parent)) continue;
      if (costs[f] > room || parents.back() != fronts[f].parent) {
        parents.push_back(fronts[f].parent);
        bounds_.push_back(0);
        room = most;
      }
      room -= costs[f];
      bounds_.back() = f + 1;
    }
    for (int& parent : parents) {
      if (parent == no_vertex) continue;
      parent = static_cast<int>(std::lower_bound(bounds_.begin(), bounds_.end(), parent) -
                                bounds_.begin());
    }
    children_ = grouping(parents, static_cast<int>(parents.size()));
    parents_ = std::move(parents);
  }

  bool is_threaded(const cpu_context& context) const {
    return total_cost_ > 2e7 && context.threads() > 1;
  }

  // Whichever task ends last goes on with the parent.
  template <class Work>
  void walk_up(const cpu_context& context, const Work& work) const {
    if (!is_threaded(context))
      return task_group::run({false}, [&](task_group& tasks) { work(tasks, 0, bounds_.back()); });
    std::vector<std::atomic<std::size_t>> ended(parents_.size());
    task_group::run(context, [&](task_group& tasks) {
      for (int leaf = 0; leaf < children_.size(); ++leaf) {
        if (children_[leaf].size() != 0) continue;
        tasks.spawn([this, &work, &ended, &tasks, leaf] {
          for (int run = leaf;;) {
            work(tasks, bounds_[run], bounds_[run + 1]);
            run = parents_[run];
            if (run == no_vertex || ++ended[run] != children_[run].size()) return;
          }
        });
      }
    });
  }

  template <class Work>
  void walk_down(const cpu_context& context, const Work& work) const {
    if (!is_threaded(context)) return work(0, bounds_.back());
    task_group::run(context, [&](task_group& tasks) {
      for (int root = 0; root < children_.size(); ++root) {
        if (parents_[root] == no_vertex) descend(tasks, work, root);
      }
    });
  }

  template <class Work>
  void descend(task_group& tasks, const Work& work, int top) const {
    tasks.spawn([this, &work, &tasks, top] {
      for (int run = top;;) {
        work(bounds_[run], bounds_[run + 1]);
        const auto children = children_[run];
        if (children.size() == 0) return;
        run = *children.begin();
        for (std::size_t k = 1; k < children.size(); ++k) descend(tasks, work, children.first[k]);
      }
    });
  }

  double total_cost_ = 0;
  std::vector<int> bounds_{0};  // Of the runs.
  std::vector<int> parents_;
  grouping children_;
};

CUSP_NAMESPACE_END
