// Improves a vertex separator by the moves of Fiduccia and Mattheyses. A vertex leaves it for one
// side, and pulls in its neighbours from the other.
#pragma once

#include <cusp/graph/detail/weighted_graph.h>

#include <array>
#include <cmath>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct separation {
  static constexpr std::uint8_t middle = 2;
  std::vector<std::uint8_t> sides;  // For each vertex 0, 1 or `middle`.
  std::vector<int> separator;       // The vertices in the middle.
  std::array<int, 3> weights{};

  // The separator's weight, raised as the sides grow uneven.
  double cost() const {
    if (weights[0] == 0 || weights[1] == 0) return HUGE_VAL;
    const double both = 0.0 + weights[0] + weights[1];
    const double difference = 0.0 + weights[0] - weights[1];
    const double tilt = difference * difference / (both * both - difference * difference);
    return (weights[middle] + 0.1) * (1 + tilt);
  }
};

class separator_refiner {
  static constexpr std::uint8_t middle = separation::middle;

 public:
  explicit separator_refiner(int most_vertices) : pulled_(most_vertices) {}

  // A pass moves vertices to one side only, so that it can carry a whole layer over a hill.
  void refine(const weighted_graph& G, separation& cut) {
    int side = cut.weights[0] < cut.weights[1] ? 0 : 1;
    for (int pass = 0, in_vain = 0; pass < 20 && in_vain < 2; ++pass, side = 1 - side)
      in_vain = improve_towards(G, cut, static_cast<std::uint8_t>(side)) ? 0 : in_vain + 1;
  }

 private:
  bool improve_towards(const weighted_graph& G, separation& cut, std::uint8_t side) {
    const auto other = static_cast<std::uint8_t>(1 - side);
    auto& [sides, separator, weights] = cut;
    queue_.clear();
    moves_.clear();
    turn_ = 0;
    for (const int v : separator) {
      pulled_[v] = weight_around(G, cut, v, other);
      enqueue(G, v);
    }
    double least = cut.cost();
    auto best_weights = weights;
    std::size_t best_moves = 0;
    std::size_t best_size = separator.size();
    const std::size_t patience = std::clamp<std::size_t>(separator.size(), 10, 300);
    while (!queue_.empty() && moves_.size() <= best_moves + patience && weights[other] != 0) {
      std::pop_heap(queue_.begin(), queue_.end());
      const int v = queue_.back().vertex;
      queue_.pop_back();
      if (sides[v] != middle) continue;
      move(G, cut, v, side);
      const double cost = cut.cost();
      if (cost > 1.15 * least) break;
      if (cost >= least) continue;
      least = cost;
      best_weights = weights;
      best_moves = moves_.size();
      best_size = separator.size();
    }
    for (std::size_t k = best_moves; k < moves_.size(); ++k) sides[moves_[k]] = middle;
    for (; separator.size() > best_size; separator.pop_back()) sides[separator.back()] = other;
    const auto has_left = [&](int v) { return cut.sides[v] != middle; };
    separator.erase(std::remove_if(separator.begin(), separator.end(), has_left), separator.end());
    weights = best_weights;
    return best_moves != 0;
  }

  static int weight_around(const weighted_graph& G, const separation& cut, int v, int side) {
    int sum = 0;
    for (const int u : G.around(v)) sum += G.weights[u] & -int{cut.sides[u] == side};
    return sum;
  }

  void move(const weighted_graph& G, separation& cut, int v, std::uint8_t side) {
    const int other = 1 - side;
    const auto set_side = [&](int u, std::uint8_t to) {
      cut.weights[std::exchange(cut.sides[u], to)] -= G.weights[u];
      cut.weights[to] += G.weights[u];
    };
    set_side(v, side);
    moves_.push_back(v);
    if (pulled_[v] == 0) return;
    for (const int u : G.around(v)) {
      if (cut.sides[u] != other) continue;
      set_side(u, middle);
      cut.separator.push_back(u);
      int sum = 0;
      for (const int next : G.around(u)) {
        sum += G.weights[next] & -int{cut.sides[next] == other};
        if (cut.sides[next] != middle) continue;
        pulled_[next] -= G.weights[u];
        enqueue(G, next);
      }
      pulled_[u] = sum;
      enqueue(G, u);
    }
  }

  // A gain only rises within a pass, so a vertex's older entries come out after it has moved. Of
  // equal gains the latest comes first, which keeps the moves together.
  struct entry {
    std::int64_t priority;
    int vertex;
    bool operator<(const entry& other) const { return priority < other.priority; }
  };

  void enqueue(const weighted_graph& G, int v) {
    const std::int64_t gain = G.weights[v] - pulled_[v];
    queue_.push_back({gain * (std::int64_t{1} << 32) + turn_++, v});
    std::push_heap(queue_.begin(), queue_.end());
  }

  std::vector<int> pulled_;  // The weight that a vertex of the separator would pull in.
  std::vector<entry> queue_;
  std::vector<int> moves_;
  std::uint32_t turn_ = 0;
};

CUSP_NAMESPACE_END
