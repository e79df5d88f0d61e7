// The fronts of a nested dissection that runs where the matrix is. Only the tree visits the host.
#pragma once

#include <cusp/direct_solver/detail/large_pivots.h>
#include <cusp/direct_solver/detail/pivoting.h>
#include <cusp/graph/detail/separator_tree.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The lists of the graph of B + B^T. A dense vertex has none, and an edge to one becomes a loop.
struct adjacency_lists {
  permuted_pattern B;
  bool is_symmetric;
  std::int64_t longest;  // Of a vertex that is not dense.

  CUSP_HOST_DEVICE std::int64_t length(int v) const {
    return B.A.rows.length(B.row_of[v]) + (is_symmetric ? 0 : B.A.columns.length(v));
  }
  CUSP_HOST_DEVICE bool is_dense(int v) const { return length(v) > longest; }
  CUSP_HOST_DEVICE std::int64_t operator()(std::size_t v) const {
    return is_dense(static_cast<int>(v)) ? 0 : length(static_cast<int>(v));
  }
};

struct fill_adjacency {
  adjacency_lists lists;
  const std::int64_t* offsets;
  int* neighbours;

  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t vertex, Lanes lanes) const {
    const auto v = static_cast<int>(vertex);
    const auto& [A, row_of, place_of_row] = lists.B;
    const std::int64_t in_row = A.rows.length(row_of[v]);
    for (std::int64_t k = lanes.member; k < offsets[v + 1] - offsets[v]; k += lanes.size) {
      const int u = k < in_row ? A.rows.indices[A.rows.offsets[row_of[v]] + k]
                               : place_of_row[A.columns.indices[A.columns.offsets[v] + k - in_row]];
      neighbours[offsets[v] + k] = lists.is_dense(u) ? v : u;
    }
  }
};

struct is_longer_than {
  adjacency_lists lists;
  std::int64_t bound;

  CUSP_HOST_DEVICE bool operator()(std::size_t v) const { return lists(v) > bound; }
};

// Node 0 holds the dense vertices, above the separator tree's. A weak pivot waits for its partner.
struct node_of_unknown {
  adjacency_lists lists;
  const int *labels, *partners;

  CUSP_HOST_DEVICE int own_node(int v) const { return lists.is_dense(v) ? 0 : labels[v] + 1; }
  CUSP_HOST_DEVICE int operator()(std::ptrdiff_t vertex) const {
    const auto v = static_cast<int>(vertex);
    return smaller(own_node(v), own_node(partners[v]));
  }
};

// Within a front, weak pivots come last, each beside its partner if that is weak too. The others go
// by their first neighbouring front, so that a child's rows are mostly adjacent in its parent.
struct elimination_key {
  graph_view G;
  const int *fronts, *partners;

  CUSP_HOST_DEVICE std::uint64_t operator()(std::ptrdiff_t v) const {
    const std::uint64_t front = std::uint64_t{1} * fronts[v] << 32;
    if (partners[v] != v) return front | 1U << 31 | smaller<std::uint64_t>(v, partners[v]);
    int first = fronts[v];
    for (auto e = G.rows[v]; e < G.rows[v + 1]; ++e) first = smaller(first, fronts[G.columns[e]]);
    return front | first;
  }
};

template <class Context>
class dissected_fronts {
 public:
  std::vector<front_shape> shapes;  // In postorder, with only `first`, `own` and `parent`.
  scratch<int, Context> columns;    // In the order of elimination.
  scratch<int, Context> front_of;   // For each column.
  bool has_hubs = false;            // Rows far longer than the others, which a mesh has not.

  dissected_fronts(const Context& context, const permuted_pattern& B, const large_pivots& pivots,
                   const direct_options& options) {
    const std::size_t order = B.A.order;
    const bool is_symmetric = pivots.has_symmetric_pattern ? *pivots.has_symmetric_pattern
                                                           : count_mirrors(context, B).second == 0;
    const double mean = (is_symmetric ? 1.0 : 2.0) * static_cast<double>(B.A.entries) / B.A.order;
    const adjacency_lists lists{B, is_symmetric,
                                static_cast<std::int64_t>(dense_degree(mean, B.A.order))};
    has_hubs = bool{find_first(context, is_longer_than{lists, static_cast<std::int64_t>(16 * mean)},
                               positions(order))};
    const auto offsets = offsets_from_counts(context, order, lists);
    const auto neighbours = make_scratch<int>(context, offsets.total);
    for_each_line(context, B.A, {offsets.offsets.data()},
                  fill_adjacency{lists, offsets.offsets.data(), neighbours.data()});
    const graph_view G{offsets.offsets.data(), neighbours.data(), nullptr, B.A.order,
                       static_cast<std::int64_t>(offsets.total)};
    const separator_tree<Context> tree(context, G, options.coordinates, largest_leaf);

    const auto partners = send_all(context, pivots.partners_of_weak());
    const auto nodes = scratch_copy<int>(
        context, tabulated(order, node_of_unknown{lists, tree.labels.data(), partners.data()}));
    const auto fronts = send_all(
        context, gather_nodes(tree.parents, count_labels(context, nodes, tree.parents.size() + 1)));
    front_of = scratch_copy<int>(context, gathered(fronts, nodes));
    const sorted_keys sorted(context,
                             tabulated(order, elimination_key{G, front_of.data(), partners.data()}),
                             32 + bit_width(shapes.size()));
    columns = scratch_copy<int>(context, sorted.sources);
  }

 private:
  static constexpr int largest_leaf = widest_panel;

  // Returns each node's front. A node joins its parent if they fit in one panel of pivots.
  std::vector<int> gather_nodes(const std::vector<int>& tree_parents, std::vector<int> sizes) {
    const auto count = static_cast<int>(sizes.size());
    std::vector<int> owners(count, no_vertex);
    std::vector<int> parents(count, no_vertex);
    for (int node = 0; node < count; ++node) {
      const int parent = node == 0 ? no_vertex : owners[tree_parents[node - 1] + 1];
      const bool joins =
          sizes[node] == 0 || (parent != no_vertex && sizes[parent] + sizes[node] <= largest_leaf);
      owners[node] = joins ? parent : node;
      parents[node] = parent;
      if (joins && parent != no_vertex) sizes[parent] += sizes[node];
    }
    std::vector<int> kept;
    for (int node = count; node-- != 0;) {
      if (owners[node] == node) kept.push_back(node);
    }
    std::vector<int> numbers = places_in_postorder(kept, parents);
    shapes.resize(kept.size());
    for (const int node : kept) {
      shapes[numbers[node]].own = sizes[node];
      shapes[numbers[node]].parent =
          parents[node] == no_vertex ? no_vertex : numbers[parents[node]];
    }
    int first = 0;
    for (front_shape& shape : shapes) shape.first = std::exchange(first, first + shape.own);
    for (int node = 0; node < count; ++node) {
      if (owners[node] != no_vertex) numbers[node] = numbers[owners[node]];
    }
    return numbers;
  }
};

CUSP_NAMESPACE_END
