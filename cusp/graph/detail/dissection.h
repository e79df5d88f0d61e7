// Nested dissection: a separator comes after its two sides, and each side is ordered in the same
// way. A small part is ordered by minimum degree, which sees the separators around it.
#pragma once

#include <cusp/detail/backend/cpu/tasks.h>
#include <cusp/graph/detail/minimum_degree.h>
#include <cusp/graph/detail/separator.h>

#include <memory>

CUSP_NAMESPACE_BEGIN_IN(detail)

class nested_dissection {
 public:
  // `order` has an element for each vertex, and is complete once the group's tasks are. A part
  // whose separator weighs over `hopeless` is not dissected further.
  static void start(task_group& tasks, const weighted_graph& G, int* order, int hopeless) {
    nested_dissection{tasks, G, order, hopeless}.dissect(G, identity_order(G.size()), 0);
  }

  task_group& tasks;
  const weighted_graph& whole;
  int* order;
  int hopeless;

 private:
  // Dissecting down to 100 vertices saves 6% of the work, and takes twice as long.
  static constexpr int largest_leaf = 1000;

  struct part {
    weighted_graph graph;
    std::vector<int> vertices;  // Their numbers in the whole graph.
  };

  void dissect(const weighted_graph& G, const std::vector<int>& vertices, int first) const {
    if (G.size() <= largest_leaf) return order_leaf(vertices, first);
    const separation cut = separator_search(G, mix_bits(first) + G.size()).result;
    if (cut.cost() == HUGE_VAL) return order_leaf(vertices, first);
    int place = first + G.size();
    for (const int v : cut.separator) order[--place] = vertices[v];
    for (const int side : {0, 1}) {
      const auto half = std::make_shared<const part>(side_of(G, vertices, cut, side));
      const auto work = [self = *this, half, first] {
        self.dissect(half->graph, half->vertices, first);
      };
      if (cut.weights[separation::middle] <= hopeless) {
        tasks.spawn(work);
      } else {
        std::copy(half->vertices.begin(), half->vertices.end(), order + first);
      }
      first += half->graph.size();
    }
  }

  static part side_of(const weighted_graph& G, const std::vector<int>& vertices,
                      const separation& cut, int side) {
    part result;
    weighted_graph& half = result.graph;
    std::vector<int> numbers(G.size(), no_vertex);
    std::size_t most_edges = 0;
    for (int v = 0; v < G.size(); ++v) {
      if (cut.sides[v] != side) continue;
      numbers[v] = static_cast<int>(result.vertices.size());
      result.vertices.push_back(vertices[v]);
      most_edges += G.degree(v);
    }
    half.neighbours.reserve(most_edges);
    for (int v = 0; v < G.size(); ++v) {
      if (numbers[v] == no_vertex) continue;
      for (const int u : G.around(v)) {
        if (numbers[u] != no_vertex) half.neighbours.push_back(numbers[u]);
      }
      half.close_vertex(G.weights[v]);
    }
    return result;
  }

  void order_leaf(const std::vector<int>& vertices, int first) const {
    const minimum_degree leaf(with_halo(vertices), static_cast<int>(vertices.size()));
    for (const int v : leaf.order) order[first++] = vertices[v];
  }

  // The part, followed by its neighbours in the whole graph with only their edges to the part.
  weighted_graph with_halo(std::vector<int> vertices) const {
    const auto count = static_cast<int>(vertices.size());
    std::size_t most = vertices.size();
    for (const int v : vertices) most += whole.degree(v);
    const int bits = 1 + bit_width(smaller<std::size_t>(most, whole.size()));
    std::vector<int> table(std::size_t{1} << bits, no_vertex);
    const auto number_of = [&](int v) -> int& {
      std::size_t slot = hash_to_bits(v, bits);
      while (table[slot] != no_vertex && vertices[table[slot]] != v)
        slot = (slot + 1) & (table.size() - 1);
      return table[slot];
    };
    for (int k = 0; k < count; ++k) number_of(vertices[k]) = k;

    weighted_graph G;
    std::vector<int> inner_ends, outer_ends;
    for (int k = 0; k < count; ++k) {
      for (const int u : whole.around(vertices[k])) {
        int& number = number_of(u);
        if (number == no_vertex) {
          number = static_cast<int>(vertices.size());
          vertices.push_back(u);
        }
        G.neighbours.push_back(number);
        if (number < count) continue;
        inner_ends.push_back(k);
        outer_ends.push_back(number - count);
      }
      G.close_vertex(whole.weights[vertices[k]]);
    }
    const grouping edges(outer_ends, static_cast<int>(vertices.size()) - count);
    for (int k = 0; k < edges.size(); ++k) {
      for (const int edge : edges[k]) G.neighbours.push_back(inner_ends[edge]);
      G.close_vertex(whole.weights[vertices[count + k]]);
    }
    return G;
  }
};

CUSP_NAMESPACE_END
