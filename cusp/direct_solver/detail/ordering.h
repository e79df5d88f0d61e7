// Chooses the order of elimination.
#pragma once

#include <cusp/direct_solver/detail/elimination_tree.h>
#include <cusp/direct_solver/options.h>
#include <cusp/graph/detail/dissection.h>
#include <cusp/graph/detail/indistinguishable.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A graph whose vertices stand for sets of unknowns that are eliminated together.
struct quotient_graph {
  weighted_graph graph;
  std::vector<int> vertex_of;  // For each unknown.

  explicit quotient_graph(weighted_graph G)
      : graph(std::move(G)), vertex_of(identity_order(graph.size())) {}

  // Merges each vertex v with firsts[v], which is not after it, if that leaves at most `share` of
  // the vertices.
  void merge(std::vector<int> firsts, double share) {
    int count = 0;
    for (int v = 0; v < graph.size(); ++v) firsts[v] = firsts[v] == v ? count++ : firsts[firsts[v]];
    if (count > share * graph.size()) return;
    graph = contracted(graph, firsts, grouping(firsts, count));
    for (int& vertex : vertex_of) vertex = firsts[vertex];
  }
};

class fill_reducing_order {
 public:
  elimination_tree tree;
  ordering_kind kind;

  // On the GPU each pivot on the tree's longest path costs as much as many operations. No time is
  // spent on an order once it has a front of over `hopeless` rows.
  fill_reducing_order(const cpu_context& context, const weighted_graph& G, ordering_kind wanted,
                      bool is_for_gpu, int hopeless = INT_MAX)
      : kind(wanted), whole_(G) {
    set_dense_vertices_aside();
    const weighted_graph& sparse = dense_.empty() ? G : without_dense_;
    const auto edges = static_cast<double>(sparse.neighbours.size());
    const bool chooses = wanted == ordering_kind::automatic;
    const auto by_degree = [&] {
      tree = tree_of(minimum_degree(sparse, sparse.size(), hopeless).order);
    };
    // A large mesh needs both orders, so they are found side by side.
    const bool is_large_mesh = sparse.size() > 50000 && edges > 5.0 * sparse.size();
    if (wanted == ordering_kind::minimum_degree || (chooses && !is_large_mesh)) {
      by_degree();
      kind = ordering_kind::minimum_degree;
      // A dissection takes as long as about 8,000 operations for each edge. A large matrix is
      // likely to be factored often.
      const double per_edge = G.total_weight() > 30000 ? 1000 : 5000;
      const bool may_pay =
          tree.operations > per_edge * (edges + G.size()) || (is_for_gpu && tree.height > 1000);
      if (!chooses || !may_pay) return;
    }
    std::vector<int> order(sparse.size());
    task_group::run(context, [&](task_group& tasks) {
      if (chooses && is_large_mesh) tasks.spawn(by_degree);
      nested_dissection::start(tasks, sparse, order.data(), hopeless);
    });
    elimination_tree dissected = tree_of(std::move(order));
    const auto cost = [&](const elimination_tree& one) {
      return one.operations + (is_for_gpu ? 1e7 * one.height : 0);
    };
    const bool is_better = !chooses || cost(dissected) <= cost(tree);
    kind = is_better ? ordering_kind::nested_dissection : ordering_kind::minimum_degree;
    if (is_better) tree = std::move(dissected);
  }

 private:
  void set_dense_vertices_aside() {
    const double mean = static_cast<double>(whole_.neighbours.size()) / whole_.size();
    const double most = dense_degree(mean, whole_.size());
    std::vector<int> labels(whole_.size(), no_vertex);
    for (int v = 0; v < whole_.size(); ++v) {
      if (whole_.degree(v) <= most) labels[v] = static_cast<int>(others_.size());
      (labels[v] == no_vertex ? dense_ : others_).push_back(v);
    }
    if (dense_.empty()) return;
    without_dense_ = contracted(whole_, labels, grouping(labels, static_cast<int>(others_.size())));
  }

  elimination_tree tree_of(std::vector<int> order) const {
    for (int& v : order) v = others_[v];
    order.insert(order.end(), dense_.begin(), dense_.end());
    return {whole_, order};
  }

  const weighted_graph& whole_;
  std::vector<int> dense_, others_;
  weighted_graph without_dense_;
};

CUSP_NAMESPACE_END
