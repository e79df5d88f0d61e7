// An undirected graph on the host, for the orderings that reduce fill.
#pragma once

#include <cusp/detail/backend/bits.h>
#include <cusp/detail/backend/range.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr int no_vertex = -1;

// Each edge is there in both directions and once, and there are no loops.
struct weighted_graph {
  std::vector<std::int64_t> offsets{0};
  std::vector<int> neighbours;
  std::vector<int> weights;  // The unknowns that each vertex stands for.

  int size() const { return static_cast<int>(weights.size()); }
  int degree(int v) const { return static_cast<int>(offsets[v + 1] - offsets[v]); }
  int total_weight() const { return std::accumulate(weights.begin(), weights.end(), 0); }

  range<const int*> around(int v) const {
    return {neighbours.data() + offsets[v], static_cast<std::size_t>(degree(v))};
  }

  // Adds the vertex whose neighbours have just been appended.
  void close_vertex(int weight) {
    offsets.push_back(static_cast<std::int64_t>(neighbours.size()));
    weights.push_back(weight);
  }
};

inline std::vector<int> identity_order(std::size_t size) {
  std::vector<int> order(size);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

inline std::vector<int> inverse_order(const std::vector<int>& order) {
  std::vector<int> places(order.size());
  for (std::size_t k = 0; k < order.size(); ++k) places[order[k]] = static_cast<int>(k);
  return places;
}

// For each node of a forest, its place in a postorder. `nodes` has each before its parent.
inline std::vector<int> places_in_postorder(const std::vector<int>& nodes,
                                            const std::vector<int>& parents) {
  std::vector<int> sizes(parents.size(), 1);
  for (const int v : nodes) {
    if (parents[v] != no_vertex) sizes[parents[v]] += sizes[v];
  }
  std::vector<int> places(parents.size());
  std::vector<int> ends(parents.size());  // Of the places that are left for a node's children.
  auto end_of_roots = static_cast<int>(nodes.size());
  for (auto v = nodes.rbegin(); v != nodes.rend(); ++v) {
    int& end = parents[*v] == no_vertex ? end_of_roots : ends[parents[*v]];
    places[*v] = ends[*v] = end - 1;
    end -= sizes[*v];
  }
  return places;
}

// A vertex with more neighbours comes last in any good order, and would slow the search for one.
inline double dense_degree(double mean_degree, int vertices) {
  return larger(10 * mean_degree, 5 * std::sqrt(vertices));
}

// The items that have each label, in rising order. An item whose label is negative is left out.
class grouping {
 public:
  grouping() = default;
  grouping(const std::vector<int>& labels, int count) : offsets(count + std::size_t{2}) {
    for (const int label : labels) offsets[larger(label, -1) + 2] += label >= 0;
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    items.resize(offsets.back());
    for (std::size_t i = 0; i < labels.size(); ++i) {
      if (labels[i] >= 0) items[offsets[labels[i] + 1]++] = static_cast<int>(i);
    }
    offsets.pop_back();
  }

  int size() const { return static_cast<int>(offsets.size()) - 1; }

  range<const int*> operator[](int label) const {
    return {items.data() + offsets[label],
            static_cast<std::size_t>(offsets[label + 1] - offsets[label])};
  }

  std::vector<int> offsets, items;
};

// The quotient graph, in which the vertices of each label are one. Those with no label vanish.
inline weighted_graph contracted(const weighted_graph& G, const std::vector<int>& labels,
                                 const grouping& groups) {
  weighted_graph result;
  std::vector<int> seen_from(groups.size(), no_vertex);
  for (int group = 0; group < groups.size(); ++group) {
    int weight = 0;
    seen_from[group] = group;
    for (const int v : groups[group]) {
      weight += G.weights[v];
      for (const int u : G.around(v)) {
        if (labels[u] >= 0 && std::exchange(seen_from[labels[u]], group) != group)
          result.neighbours.push_back(labels[u]);
      }
    }
    result.close_vertex(weight);
  }
  return result;
}

CUSP_NAMESPACE_END
