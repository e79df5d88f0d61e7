// The fill of a factorisation that pivots on the diagonal, found from the elimination tree of
// A + A^T in nearly linear time (Gilbert, Ng and Peyton).
#pragma once

#include <cusp/graph/detail/pattern.h>

#include <numeric>
#include <vector>

CUSP_NAMESPACE_BEGIN_IN(detail)

class elimination_tree {
 public:
  // G is undirected, and vertex v is eliminated in turn places[v].
  elimination_tree(const graph_view& G, const std::vector<int>& places)
      : G_(G), parents_(places.size(), none) {
    std::vector<int> order(places.size());
    for (std::size_t v = 0; v < places.size(); ++v) order[places[v]] = static_cast<int>(v);
    find_parents(order, places);
    number_in_postorder(order);
    count_columns();
  }

  // An order with the same fill, in which each subtree is adjacent, as supernodes need.
  std::vector<int> postorder_places;
  double entries = 0;     // Of L and U together.
  double operations = 0;  // To compute them.

 private:
  static constexpr int none = -1;

  void find_parents(const std::vector<int>& order, const std::vector<int>& places) {
    std::vector<int> shortcuts = parents_;
    for (const int v : order) {
      for (auto k = G_.rows[v]; k < G_.rows[v + 1]; ++k) {
        for (int u = G_.columns[k]; u != none && places[u] < places[v];) {
          if (shortcuts[u] == none) parents_[u] = v;
          u = std::exchange(shortcuts[u], v);
        }
      }
    }
  }

  void number_in_postorder(const std::vector<int>& order) {
    std::vector<int> sizes(order.size(), 1);
    for (const int v : order) {
      if (parents_[v] != none) sizes[parents_[v]] += sizes[v];
    }
    postorder_places.resize(order.size());
    std::vector<int> ends(order.size());  // Of the places that are left for a vertex's children.
    auto end_of_roots = static_cast<int>(order.size());
    for (auto v = order.rbegin(); v != order.rend(); ++v) {
      int& end = parents_[*v] == none ? end_of_roots : ends[parents_[*v]];
      postorder_places[*v] = ends[*v] = end - 1;
      end -= sizes[*v];
    }
  }

  // A row of L is the union of the paths from its entries up to it. Marking where those begin, meet
  // and end makes a column's count the sum of the marks in its subtree.
  void count_columns() {
    const std::size_t count = parents_.size();
    std::vector<int> order(count), marks(count), last_entries(count, none), sets(count);
    for (std::size_t v = 0; v < count; ++v) order[postorder_places[v]] = static_cast<int>(v);
    std::iota(sets.begin(), sets.end(), 0);
    const auto enter = [&](int row, int v) {
      ++marks[v];
      int meeting = std::exchange(last_entries[row], v);
      if (meeting == none) return;
      while (sets[meeting] != meeting) meeting = sets[meeting] = sets[sets[meeting]];
      --marks[meeting];
    };
    for (const int v : order) {
      enter(v, v);
      for (auto k = G_.rows[v]; k < G_.rows[v + 1]; ++k) {
        if (postorder_places[G_.columns[k]] > postorder_places[v]) enter(G_.columns[k], v);
      }
      const double below = marks[v] - 1;
      entries += 2 * below + 1;
      operations += 2 * below * below + below;
      if (parents_[v] == none) continue;
      marks[parents_[v]] += marks[v] - 1;
      sets[v] = parents_[v];
    }
  }

  graph_view G_;
  std::vector<int> parents_;
};

CUSP_NAMESPACE_END
