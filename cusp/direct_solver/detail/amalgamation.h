// Gathers the vertices of an elimination tree into fronts. A few stored zeros cost less than many
// small fronts do.
#pragma once

#include <cusp/direct_solver/detail/elimination_tree.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

class amalgamation {
 public:
  // The fronts are in postorder.
  std::vector<int> front_of;  // For each vertex.
  std::vector<int> parents;

  amalgamation(const weighted_graph& G, const elimination_tree& tree) : nodes_(G.size()) {
    for (int v = 0; v < G.size(); ++v)
      nodes_[v] = {v, tree.parents[v], G.weights[v], tree.rows_below[v]};
    grouping children(tree.parents, G.size());
    for (const int v : tree.postorder) {
      const auto first = children.items.begin() + children.offsets[v];
      const auto last = children.items.begin() + children.offsets[v + 1];
      std::sort(first, last, [&](int a, int b) {
        return std::pair(nodes_[a].below, b) > std::pair(nodes_[b].below, a);
      });
      for (auto child = first; child != last; ++child) merge_if_cheap(*child, v);
    }
    limit_children(live_children());
    number_in_postorder(G.size());
  }

 private:
  struct node {
    int owner;  // Itself, or a node that it is merged with.
    int parent;
    int own, below;
    double zeros = 0;
  };

  int owner_of(int v) {
    while (nodes_[v].owner != v) v = nodes_[v].owner = nodes_[nodes_[v].owner].owner;
    return v;
  }

  void merge(int from, int to) {
    nodes_[from].owner = to;
    nodes_[to].own += nodes_[from].own;
  }

  void merge_if_cheap(int child, int parent) {
    const node& lower = nodes_[child];
    node& upper = nodes_[parent];
    const double added = 1.0 * lower.own * (upper.own + upper.below - lower.below);
    const double zeros = added + lower.zeros + upper.zeros;
    const double entries = trapezoid_entries(lower.own + upper.own, upper.below);
    const double saved = trapezoid_entries(lower.below, 0);  // The child's update matrix.
    if (added != 0 && (added > 30 + saved / 8 || zeros > 30 + entries / 20)) return;
    upper.zeros = zeros;
    merge(child, parent);
  }

  // The roots are the children of one more node.
  grouping live_children() {
    const auto count = static_cast<int>(nodes_.size());
    std::vector<int> labels(count, no_vertex);
    for (int v = 0; v < count; ++v) {
      if (nodes_[v].owner != v) continue;
      labels[v] = nodes_[v].parent == no_vertex ? count : owner_of(nodes_[v].parent);
    }
    return {labels, count + 1};
  }

  // Dense rows give a front very many children, whose update matrices are each about as large as
  // it is. They are merged with each other, and then summed in a tree of fronts with no pivots.
  // Small roots, such as identity rows, are merged too.
  void limit_children(const grouping& children) {
    constexpr std::size_t most = 32;
    for (int v = 0; v < children.size(); ++v) {
      if (children[v].size() <= most) continue;
      const bool has_roots = v + 1 == children.size();
      const int order = has_roots ? 0 : nodes_[v].own + nodes_[v].below;
      std::vector<int> kept;
      for (const int child : children[v]) {
        if (order > 2 * nodes_[child].below + 32) continue;
        const bool fits =
            !kept.empty() && nodes_[kept.back()].own + nodes_[child].own <= larger(8, order / 4);
        fits ? merge(child, kept.back()) : kept.push_back(child);
      }
      for (std::size_t first = 0; !has_roots && kept.size() - first > most; first += most) {
        const auto sum = static_cast<int>(nodes_.size());
        nodes_.push_back({sum, v, 0, order});
        for (std::size_t k = first; k < first + most; ++k) nodes_[kept[k]].parent = sum;
        kept.push_back(sum);
      }
    }
  }

  void number_in_postorder(int vertices) {
    const grouping children = live_children();
    std::vector<int> numbers(nodes_.size());
    auto next = static_cast<int>(children.items.size());
    parents.resize(next);
    const auto roots = children[children.size() - 1];
    for (std::vector<int> waiting(roots.begin(), roots.end()); !waiting.empty();) {
      const int v = waiting.back();
      waiting.pop_back();
      const int parent = nodes_[v].parent;
      numbers[v] = --next;
      parents[next] = parent == no_vertex ? no_vertex : numbers[owner_of(parent)];
      waiting.insert(waiting.end(), children[v].begin(), children[v].end());
    }
    front_of.resize(vertices);
    for (int v = 0; v < vertices; ++v) front_of[v] = numbers[owner_of(v)];
  }

  std::vector<node> nodes_;
};

CUSP_NAMESPACE_END
