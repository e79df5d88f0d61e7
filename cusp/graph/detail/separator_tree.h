// Nested dissection where the graph is, with all the parts of a depth in one set of launches.
#pragma once

#include <cusp/detail/backend/plan_array.h>
#include <cusp/graph/detail/level_cuts.h>
#include <cusp/graph/detail/projections.h>
#include <cusp/graph/detail/separator_shifts.h>
#include <cusp/graph/detail/weighted_graph.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Each vertex goes to the node that its part has for its side.
struct move_to_node {
  open_parts parts;
  const cut_sizes* nodes;
  int first_open;
  landmark_distance* distances;

  CUSP_HOST_DEVICE void operator()(std::size_t v) const {
    if (parts.of(v) >= 0) parts.labels[v] = nodes[parts.of(v)].of[parts.sides[v]];
    if (parts.sides[v] == in_separator) {
      for (int k = 0; k < landmark_count; ++k) distances[v * landmark_count + k] = 0;
    }
    if (parts.labels[v] < first_open) parts.sides[v] = closed;
  }
};

struct count_label {
  const int* labels;
  int* counts;

  CUSP_HOST_DEVICE void operator()(std::size_t v) const {
    shared_integer(counts[labels[v]]).add(1);
  }
};

template <class Context>
std::vector<int> count_labels(const Context& context, const scratch<int, Context>& labels,
                              std::size_t count) {
  const auto counts = zeroed<int>(context, count);
  for_each_index(context, labels.size(), count_label{labels.data(), counts.data()});
  return fetch_all(context, counts.data(), count);
}

// A node is a separator, which may be empty, or a leaf. An edge joins a node only with itself or
// with an ancestor.
template <class Context>
class separator_tree {
 public:
  scratch<int, Context> labels;  // For each vertex, its node.
  std::vector<int> parents;      // Each comes before its children.

  // The graph has each edge in both directions. It may repeat them, and have loops. There may be
  // no points.
  separator_tree(const Context& context, const graph_view& G,
                 const std::vector<std::array<double, 3>>& points, int largest_leaf)
      : largest_leaf_(largest_leaf) {
    const std::size_t vertices = G.num_rows;
    const auto pieces = find_components(context, G);
    const int landmarks = landmark_count - (points.empty() ? 0 : plane_directions);
    const auto distances = landmark_distances(context, G, pieces, landmarks);
    if (!points.empty()) project_points(context, points, distances);
    const auto sides = filled(context, vertices, closed);
    plant(context, pieces);
    for (int depth = 0; depth < deepest && !open_sizes_.empty(); ++depth) {
      const std::size_t count = open_sizes_.size();
      const auto sizes = send_all(context, open_sizes_);
      const open_parts parts{G, labels.data(), first_open(), count, sizes.data(), sides.data()};
      cut_along_levels(context, parts, distances.data());
      shift_separators(context, parts);
      const auto nodes = send_all(context, branch(fetch_all(context, sizes.data(), count)));
      for_each_index(context, vertices,
                     move_to_node{parts, nodes.data(), first_open(), distances.data()});
    }
  }

 private:
  static constexpr int deepest = 64;  // A graph that needs more has no good separators.

  int first_open() const { return static_cast<int>(parents.size() - open_sizes_.size()); }

  int add_node(int parent, int size) {
    parents.push_back(parent);
    if (size > largest_leaf_) open_sizes_.push_back({{size, 0, 0}});
    return static_cast<int>(parents.size()) - 1;
  }

  // Each large component is a root. The small ones share leaves.
  void plant(const Context& context, const components<Context>& pieces) {
    const std::vector<int> sizes = count_labels(context, pieces.labels, pieces.count);
    std::vector<int> nodes(sizes.size());
    int room = 0;
    for (const bool is_open : {false, true}) {
      for (std::size_t c = 0; c < sizes.size(); ++c) {
        if ((sizes[c] > largest_leaf_) != is_open) continue;
        if (sizes[c] > room) {
          add_node(no_vertex, sizes[c]);
          room = largest_leaf_;
        }
        room -= sizes[c];
        nodes[c] = static_cast<int>(parents.size()) - 1;
      }
    }
    labels = scratch_copy<int>(context, gathered(send_all(context, nodes), pieces.labels));
  }

  // Turns each part's sizes into its nodes. The parts that stay open get the last numbers.
  std::vector<cut_sizes> branch(const std::vector<cut_sizes>& cuts) {
    const int first = first_open();
    std::vector<cut_sizes> nodes(cuts.size());
    open_sizes_.clear();
    for (const bool is_open : {false, true}) {
      for (std::size_t part = 0; part < cuts.size(); ++part) {
        const int own = first + static_cast<int>(part);
        if (!is_open) nodes[part] = {{own, own, own}};
        if (cuts[part].cost() == HUGE_VAL) continue;
        for (const int side : {0, 1}) {
          const int size = cuts[part].of[side];
          if ((size > largest_leaf_) == is_open) nodes[part].of[side] = add_node(own, size);
        }
      }
    }
    return nodes;
  }

  int largest_leaf_;
  std::vector<cut_sizes> open_sizes_;  // Of the last nodes, which are yet to be cut.
};

CUSP_NAMESPACE_END
