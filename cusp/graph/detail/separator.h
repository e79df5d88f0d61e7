// A small vertex separator by the multilevel method: coarsen the graph, split the coarsest, and
// refine on the way back.
#pragma once

#include <cusp/graph/detail/separator_refinement.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

class separator_search {
  static constexpr std::uint8_t middle = separation::middle;
  static constexpr int coarsest_size = 60;

 public:
  separator_search(const weighted_graph& G, std::uint64_t seed)
      : total_weight_(G.total_weight()),
        branching_size_(G.size() / 30),
        refiner_(G.size()),
        seed_(seed) {
    result = split(G, {}, G.size() > 10000);
  }

  separation result;

 private:
  struct coarse_level {
    weighted_graph graph;
    std::vector<int> edge_weights;
    std::vector<int> labels;  // For each finer vertex, its coarse one.
  };

  int random_below(int bound) { return static_cast<int>(mix_bits(seed_++) % bound); }

  // No edge weights stand for ones. Once the graph is small enough for that to cost little, the
  // search branches, and the best of several goes on.
  separation split(const weighted_graph& G, const std::vector<int>& edge_weights, bool branches) {
    if (branches && G.size() <= branching_size_)
      return best_of(4, [&] { return split(G, edge_weights, false); });
    if (G.size() > coarsest_size) {
      const coarse_level coarse = coarsen(G, edge_weights);
      if (coarse.graph.size() < 0.9 * G.size()) {
        separation cut = projected(split(coarse.graph, coarse.edge_weights, branches), coarse);
        refiner_.refine(G, cut);
        return cut;
      }
    }
    return best_of(2, [&] {
      separation cut = grown(G);
      refiner_.refine(G, cut);
      return cut;
    });
  }

  template <class Try>
  static separation best_of(int tries, Try attempt) {
    separation best = attempt();
    while (--tries != 0) {
      separation other = attempt();
      if (other.cost() < best.cost()) best = std::move(other);
    }
    return best;
  }

  // Heavy-edge matching: each vertex's partner, or itself. A light partner is preferred.
  std::vector<int> match(const weighted_graph& G, const std::vector<int>& edge_weights) {
    std::vector<int> partners(G.size(), no_vertex);
    const int heaviest = static_cast<int>(3.0 * total_weight_ / coarsest_size);
    const auto salt = static_cast<unsigned>(mix_bits(seed_++));
    const int start = random_below(G.size());
    int isolated = no_vertex;
    for (int turn = 0; turn < G.size(); ++turn) {
      const int v = turn < G.size() - start ? start + turn : turn - (G.size() - start);
      if (partners[v] != no_vertex) continue;
      int best = v;
      float best_score = 0;
      for (auto k = G.offsets[v]; k < G.offsets[v + 1]; ++k) {
        const int u = G.neighbours[k];
        const float noise = 1 + static_cast<float>(hash_to_bits(u * salt + v, 8)) * 4e-4F;
        const float edge = edge_weights.empty() ? 1 : static_cast<float>(edge_weights[k]);
        const bool is_free = partners[u] == no_vertex && G.weights[u] <= heaviest - G.weights[v];
        const float score = is_free ? noise * edge / static_cast<float>(G.weights[u]) : 0;
        best = score > best_score ? u : best;
        best_score = larger(best_score, score);
      }
      if (G.degree(v) == 0 && G.weights[v] <= heaviest / 2) {
        if (isolated != no_vertex) best = isolated;
        isolated = best == v ? v : no_vertex;
      }
      partners[v] = best;
      partners[best] = v;
    }
    return partners;
  }

  coarse_level coarsen(const weighted_graph& G, const std::vector<int>& edge_weights) {
    const std::vector<int> partners = match(G, edge_weights);
    coarse_level coarse;
    auto& [graph, sums, labels] = coarse;
    labels.resize(G.size());
    int count = 0;
    for (int v = 0; v < G.size(); ++v) labels[v] = partners[v] < v ? labels[partners[v]] : count++;
    graph.offsets.resize(count + std::size_t{1});
    graph.weights.resize(count);
    graph.neighbours.resize(G.neighbours.size() + 1);
    sums.resize(G.neighbours.size() + 1);
    std::vector<std::int64_t> places(count, -1);
    std::int64_t end = 0;
    for (int v = 0; v < G.size(); ++v) {
      if (partners[v] < v) continue;
      const int own = labels[v];
      const std::int64_t first = end;
      // The last element takes the edge within the pair.
      places[own] = static_cast<std::int64_t>(G.neighbours.size());
      for (int u = v;; u = partners[v]) {
        graph.weights[own] += G.weights[u];
        for (auto k = G.offsets[u]; k < G.offsets[u + 1]; ++k) {
          const int other = labels[G.neighbours[k]];
          const bool is_new = places[other] < first;
          const std::int64_t place = places[other] = is_new ? end : places[other];
          end += is_new;
          graph.neighbours[place] = other;
          sums[place] += edge_weights.empty() ? 1 : edge_weights[k];
        }
        if (u == partners[v]) break;
      }
      places[own] = -1;
      sums.back() = 0;
      graph.offsets[own + 1] = end;
    }
    graph.neighbours.resize(end);
    return coarse;
  }

  static separation projected(const separation& cut, const coarse_level& coarse) {
    separation fine{std::vector<std::uint8_t>(coarse.labels.size()), {}, cut.weights};
    for (std::size_t v = 0; v < fine.sides.size(); ++v) {
      fine.sides[v] = cut.sides[coarse.labels[v]];
      if (fine.sides[v] == middle) fine.separator.push_back(static_cast<int>(v));
    }
    return fine;
  }

  // A breadth-first search from a random vertex takes half of the weight. Its frontier separates.
  separation grown(const weighted_graph& G) {
    separation cut{std::vector<std::uint8_t>(G.size(), 1), {}, {0, total_weight_, 0}};
    auto& [sides, queue, weights] = cut;
    const auto reach = [&](int v) {
      cut.sides[v] = middle;
      cut.weights[1] -= G.weights[v];
      cut.weights[middle] += G.weights[v];
      cut.separator.push_back(v);
    };
    std::size_t taken = 0;
    for (int start = random_below(G.size()); weights[0] < weights[1]; ++taken) {
      if (taken == queue.size()) {
        while (sides[start] != 1) start = (start + 1) % G.size();
        reach(start);
      }
      const int v = queue[taken];
      sides[v] = 0;
      weights[middle] -= G.weights[v];
      weights[0] += G.weights[v];
      for (const int u : G.around(v)) {
        if (sides[u] == 1) reach(u);
      }
    }
    queue.erase(queue.begin(), queue.begin() + static_cast<std::ptrdiff_t>(taken));
    return cut;
  }

  int total_weight_;
  int branching_size_;
  separator_refiner refiner_;
  std::uint64_t seed_;
};

CUSP_NAMESPACE_END
