// The elimination tree of an ordered graph, and its fill, in nearly linear time (Gilbert, Ng and
// Peyton).
#pragma once

#include <cusp/graph/detail/weighted_graph.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The entries of a lower trapezoid, with its diagonal.
inline double trapezoid_entries(double columns, double rows_below) {
  return columns * (rows_below + (columns + 1) / 2);
}

// The additions and multiplications that eliminate those columns from a symmetric matrix.
inline double trapezoid_operations(double columns, double rows_below) {
  const auto squares_up_to = [](double n) { return n * (n + 1) * (2 * n + 1) / 6; };
  return squares_up_to(columns + rows_below) - squares_up_to(rows_below);
}

class elimination_tree {
 public:
  std::vector<int> postorder;  // An order with the same fill, in which each subtree is adjacent.
  std::vector<int> parents;
  std::vector<int> rows_below;  // In L, under a vertex's own.
  double entries = 0;           // Of L.
  double operations = 0;
  int height = 0;

  elimination_tree() = default;

  elimination_tree(const weighted_graph& G, const std::vector<int>& order)
      : parents(order.size(), no_vertex) {
    find_parents(G, order);
    count_columns(G, number_in_postorder(order));
  }

 private:
  void find_parents(const weighted_graph& G, const std::vector<int>& order) {
    std::vector<int> shortcuts = parents;  // An eliminated root has itself.
    for (const int v : order) {
      shortcuts[v] = v;
      for (int u : G.around(v)) {
        if (shortcuts[u] == no_vertex) continue;
        while (shortcuts[u] != v) {
          if (shortcuts[u] == u) parents[u] = v;
          u = std::exchange(shortcuts[u], v);
        }
      }
    }
  }

  // Returns each vertex's place.
  std::vector<int> number_in_postorder(const std::vector<int>& order) {
    std::vector<int> depths(order.size());
    for (auto v = order.rbegin(); v != order.rend(); ++v) {
      depths[*v] = parents[*v] == no_vertex ? 1 : depths[parents[*v]] + 1;
      height = larger(height, depths[*v]);
    }
    std::vector<int> places = places_in_postorder(order, parents);
    postorder = inverse_order(places);
    return places;
  }

  // A row of L is the union of the paths from its entries up to it. Marking where those begin, meet
  // and end makes a column's count the sum of the marks in its subtree.
  void count_columns(const weighted_graph& G, const std::vector<int>& places) {
    std::vector<std::int64_t> marks(places.size());
    std::vector<int> last_entries(places.size(), no_vertex);
    std::vector<int> sets = identity_order(places.size());
    const auto enter = [&](int row, int v) {
      marks[v] += G.weights[row];
      int meeting = std::exchange(last_entries[row], v);
      if (meeting == no_vertex) return;
      while (sets[meeting] != meeting) meeting = sets[meeting] = sets[sets[meeting]];
      marks[meeting] -= G.weights[row];
    };
    rows_below.resize(places.size());
    for (const int v : postorder) {
      enter(v, v);
      for (const int u : G.around(v)) {
        if (places[u] > places[v]) enter(u, v);
      }
      rows_below[v] = static_cast<int>(marks[v] - G.weights[v]);
      entries += trapezoid_entries(G.weights[v], rows_below[v]);
      operations += trapezoid_operations(G.weights[v], rows_below[v]);
      if (parents[v] == no_vertex) continue;
      marks[parents[v]] += rows_below[v];
      sets[v] = parents[v];
    }
  }
};

CUSP_NAMESPACE_END
