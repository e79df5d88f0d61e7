// Chooses the pivots that all systems of a batch share, and lists every term of their elimination.
// It runs on the host.
#pragma once

#include <cusp/batch_solver/detail/sparse_lu.h>
#include <cusp/direct_solver/detail/ordering.h>
#include <cusp/graph/detail/matching.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The work of one system, in the multiplications of an SpMV. On the GPU a step that ends with a
// barrier keeps a whole team for as long as `latency` of them.
inline double team_work(double products, double steps, double latency, int order, bool is_on_gpu) {
  return products + (is_on_gpu ? steps * latency * std::clamp(order / 2, 32, 512) : 0);
}

template <class Context>
class lu_analysis {
  static constexpr bool is_on_gpu = !std::is_same_v<Context, cpu_context>;

 public:
  // `sizes` are the entries' typical moduli, in rows of norm 1. It throws if the pattern is
  // singular.
  lu_analysis(const batch_pattern& A, const std::vector<double>& sizes)
      : row_places_(large_diagonal(A, sizes)),
        graph_(A.graph(row_places_)),
        tree_(ordered_by(ordering_kind::minimum_degree)) {}

  // With the solves of one refinement and of the error's estimate.
  double work() const { return work_of(tree_); }

  // Whether the lists stay within about 64 MB.
  bool is_small() const { return tree_.operations < 1.6e7; }

  const small_sparse_lu& method(const Context& context, const batch_pattern& A) {
    if (method_.order == 0) make_lists(context, A);
    return method_;
  }

 private:
  static std::vector<int> large_diagonal(const batch_pattern& A, const std::vector<double>& sizes) {
    std::vector<double> diagonal(A.order());
    A.for_each_entry(
        [&](int row, int column, int k) { diagonal[row] += row == column ? sizes[k] : 0; });
    if (*std::min_element(diagonal.begin(), diagonal.end()) >= 0.05)
      return identity_order(A.order());
    const diagonal_matching<int> matching(batch_name, A.order(), A.offsets.data(), A.columns.data(),
                                          sizes.data(), false);
    return inverse_order(matching.ordering().columns);
  }

  elimination_tree ordered_by(ordering_kind kind) const {
    return fill_reducing_order(cpu_context{}, graph_, kind, false).tree;
  }

  double work_of(const elimination_tree& tree) const {
    return team_work(2 * tree.operations + 14 * tree.entries, 6.0 * tree.height, 3, graph_.size(),
                     is_on_gpu);
  }

  // The vertices by their levels, which keeps the fill.
  grouping by_levels() {
    // A dissection has a lower tree, for which a team waits less.
    if (is_on_gpu || graph_.size() > 500) {
      elimination_tree dissected = ordered_by(ordering_kind::nested_dissection);
      if (work_of(dissected) < work()) tree_ = std::move(dissected);
    }
    std::vector<int> levels(graph_.size());
    for (const int v : tree_.postorder) {
      const int parent = tree_.parents[v];
      if (parent != no_vertex) levels[parent] = larger(levels[parent], levels[v] + 1);
    }
    return {levels, tree_.height};
  }

  // The pattern of L by columns, with the diagonal: a column has its own entries and its
  // children's.
  grouping filled(const std::vector<int>& order, const std::vector<int>& places) const {
    std::vector<std::vector<int>> inherited(order.size());
    grouping L;
    L.offsets.push_back(0);
    for (int k = 0; k < graph_.size(); ++k) {
      std::vector<int> column = std::move(inherited[k]);
      column.push_back(k);
      for (const int u : graph_.around(order[k])) {
        if (places[u] > k) column.push_back(places[u]);
      }
      std::sort(column.begin(), column.end());
      column.erase(std::unique(column.begin(), column.end()), column.end());
      if (column.size() > 1)
        inherited[column[1]].insert(inherited[column[1]].end(), column.begin() + 2, column.end());
      L.items.insert(L.items.end(), column.begin(), column.end());
      L.offsets.push_back(static_cast<int>(L.items.size()));
    }
    return L;
  }

  // Calls visit(target, first, second) for each two positions of a column below its diagonal.
  template <class Visit>
  static void for_each_term(const grouping& L, Visit visit) {
    for (int m = 0; m < L.size(); ++m) {
      for (int second = L.offsets[m] + 1; second < L.offsets[m + 1]; ++second) {
        int target = L.offsets[L.items[second]];
        for (int first = second; first < L.offsets[m + 1]; ++first) {
          while (L.items[target] != L.items[first]) ++target;
          visit(target, first, second);
        }
      }
    }
  }

  // Gathers the pairs that for_each(visit) gives to visit(list, first, second).
  template <class ForEach>
  static grouping listed_pairs(std::size_t lists, ForEach for_each) {
    grouping pairs;
    pairs.offsets.resize(lists + 2);
    for_each([&](int list, int, int) { ++pairs.offsets[list + 2]; });
    std::partial_sum(pairs.offsets.begin(), pairs.offsets.end(), pairs.offsets.begin());
    pairs.items.resize(std::size_t{2} * pairs.offsets.back());
    for_each([&](int list, int first, int second) {
      const std::size_t place = pairs.offsets[list + 1]++;
      pairs.items[2 * place] = first;
      pairs.items[2 * place + 1] = second;
    });
    return pairs;
  }

  void make_lists(const Context& context, const batch_pattern& A) {
    const grouping levels = by_levels();
    const std::vector<int>& order = levels.items;
    const std::vector<int> places = inverse_order(order);
    const grouping L = filled(order, places);
    const grouping terms =
        listed_pairs(L.items.size(), [&](auto visit) { for_each_term(L, visit); });
    const grouping by_rows = listed_pairs(order.size(), [&](auto visit) {
      for (int m = 0; m < L.size(); ++m) {
        for (int p = L.offsets[m] + 1; p < L.offsets[m + 1]; ++p) visit(L.items[p], p, m);
      }
    });
    std::vector<int> diagonals;
    for (int m = 0; m < L.size(); ++m) diagonals.resize(L.offsets[m + 1], L.offsets[m]);
    std::vector<int> pivot_rows(order.size());
    for (int row = 0; row < A.order(); ++row) pivot_rows[places[row_places_[row]]] = row;
    std::vector<int> targets(A.entries());
    A.for_each_entry([&](int row, int column, int k) {
      const int i = places[row_places_[row]];
      const int j = places[column];
      const auto below = L[smaller(i, j)];
      const auto position =
          std::lower_bound(below.begin(), below.end(), larger(i, j)) - L.items.data();
      targets[k] = static_cast<int>(2 * position) + (i <= j ? 1 : 0);
    });
    small_sparse_lu made{};
    arrays_ = {context,
               {{&made.pivot_rows, &pivot_rows},
                {&made.pivot_columns, &order},
                {&made.level_starts, &levels.offsets},
                {&made.column_starts, &L.offsets},
                {&made.rows, &L.items},
                {&made.diagonals, &diagonals},
                {&made.term_starts, &terms.offsets},
                {&made.terms, &terms.items},
                {&made.row_starts, &by_rows.offsets},
                {&made.row_entries, &by_rows.items},
                {&made.targets, &targets}}};
    made.order = A.order();
    made.positions = static_cast<int>(L.items.size());
    made.levels = levels.size();
    method_ = made;
  }

  std::vector<int> row_places_;
  weighted_graph graph_;
  elimination_tree tree_;
  plan_arrays<Context> arrays_;
  small_sparse_lu method_{};
};

CUSP_NAMESPACE_END
