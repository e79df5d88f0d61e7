#include <cusp/graph/breadth_first_search.h>
#include <cusp/graph/connected_components.h>
#include <cusp/graph/hilbert_curve.h>
#include <cusp/graph/maximal_independent_set.h>
#include <cusp/graph/partition.h>
#include <cusp/graph/pseudo_peripheral.h>
#include <cusp/graph/symmetric_rcm.h>
#include <cusp/graph/vertex_coloring.h>

#include <set>

#include "support/brief.h"
#include "support/formats.h"

namespace {

using adjacency = std::vector<std::set<int>>;

adjacency random_graph(random_engine& random, int vertices, int edges) {
  adjacency G(vertices);
  for (int e = 0; e < edges; ++e) {
    const int a = static_cast<int>(below(random, vertices)),
              b = static_cast<int>(below(random, vertices));
    G[a].insert(b);
    G[b].insert(a);
  }
  return G;
}

int path_length() {
  return is_brief() ? 200 : 3000;
}

// Empty, without edges, disconnected, with wide levels, complete, and long and thin.
std::vector<adjacency> assorted_graphs() {
  random_engine random(13);
  adjacency path(path_length());
  for (int k = 1; k < path_length(); ++k) {
    const int from = (k - 1) * 7 % path_length(), to = k * 7 % path_length();
    path[from].insert(to);
    path[to].insert(from);
  }
  return {{},
          adjacency(4),
          random_graph(random, 300, 200),
          random_graph(random, 6000, 15000),
          random_graph(random, 70, 30000),
          path};
}

host_coo matrix_of(const adjacency& G) {
  std::vector<std::tuple<int, int, double>> entries;
  for (std::size_t v = 0; v < G.size(); ++v) {
    for (const int u : G[v]) entries.emplace_back(v, u, 1);
  }
  return from_triplets(G.size(), G.size(), entries);
}

std::vector<int> distances(const adjacency& G, std::vector<int> queue) {
  std::vector<int> levels(G.size(), -1);
  for (const int source : queue) levels[source] = 0;
  for (std::size_t next = 0; next < queue.size(); ++next) {
    for (const int u : G[queue[next]]) {
      if (levels[u] < 0) {
        levels[u] = levels[queue[next]] + 1;
        queue.push_back(u);
      }
    }
  }
  return levels;
}

std::size_t degree(const adjacency& G, int v) {
  return G[v].size() - G[v].count(v);
}

// Whether the reversed numbering is the one that Cuthill and McKee's queue gives from its roots.
bool is_cuthill_mckee(const adjacency& G, const std::vector<int>& permutation) {
  std::vector<int> order(G.size(), -1), queue;
  for (std::size_t v = 0; v < G.size(); ++v)
    order.at(G.size() - 1 - permutation[v]) = static_cast<int>(v);
  std::vector<bool> is_queued(G.size());
  for (std::size_t next = 0; next < G.size(); ++next) {
    if (next == queue.size()) {
      queue.push_back(order[next]);
      is_queued.at(order[next]) = true;
    }
    std::set<std::pair<std::size_t, int>> children;
    for (const int u : G[queue[next]]) {
      if (!is_queued[u]) {
        children.emplace(degree(G, u), u);
        is_queued[u] = true;
      }
    }
    for (const auto& child : children) queue.push_back(child.second);
  }
  return queue == order;
}

}  // namespace

TEST_CASE_TEMPLATE("searches, components, colours and orderings match serial ones", M,
                   BOTH_SPACES) {
  for (const adjacency& graph : assorted_graphs()) {
    const cusp::csr_matrix<int, double, M> G = matrix_of(graph);
    const int order = static_cast<int>(graph.size());
    cusp::array1d<int, M> found(order);

    std::vector<int> components(order, -1), colours(order), parents(order, -1);
    int count = 0;
    for (int v = 0; v < order; ++v) {
      std::set<int> taken;
      for (const int u : graph[v]) taken.insert(u < v ? colours[u] : -1);
      while (taken.count(colours[v]) != 0) ++colours[v];
      if (components[v] >= 0) continue;
      const auto reached = distances(graph, {v});
      for (int u = 0; u < order; ++u) components[u] = reached[u] >= 0 ? count : components[u];
      ++count;
    }
    CHECK(cusp::graph::connected_components(G, found) == count);
    CHECK(holds(found, components));
    CHECK(cusp::graph::vertex_coloring(G, found) ==
          std::set<int>(colours.begin(), colours.end()).size());
    CHECK(holds(found, colours));
    cusp::permutation_matrix<int, M> P;
    cusp::graph::symmetric_rcm(G, P);
    CHECK(is_cuthill_mckee(graph, to_vector(P.permutation)));
    CHECK_INVALID("no vertex", cusp::graph::breadth_first_search(G, order, found));
    if (order == 0) continue;

    const auto levels = distances(graph, {1});
    cusp::graph::breadth_first_search(G, 1, found);
    CHECK(holds(found, levels));
    for (int v = order - 1; v >= 0; --v) {
      for (const int u : graph[v])
        parents[u] = levels[v] >= 0 && levels[u] == levels[v] + 1 ? v : parents[u];
    }
    parents[1] = -2;
    cusp::graph::breadth_first_search<true>(G, 1, found);
    CHECK(holds(found, parents));
    const int far = cusp::graph::pseudo_peripheral_vertex(G, found);
    CHECK(holds(found, distances(graph, {far})));
    if (order == path_length()) CHECK(degree(graph, far) == 1);
  }
}

TEST_CASE_TEMPLATE("independent sets are independent and maximal", M, BOTH_SPACES) {
  for (const adjacency& graph : assorted_graphs()) {
    const cusp::coo_matrix<int, double, M> G = matrix_of(graph);
    for (const int k : {0, 1, 2}) {
      cusp::array1d<int, M> stencil;
      const std::size_t size = cusp::graph::maximal_independent_set(G, stencil, k);
      const auto flags = to_vector(stencil);
      std::vector<int> members;
      int clashes = 0;
      for (int v = 0; v < static_cast<int>(graph.size()); ++v) {
        if (flags.at(v) == 1) members.push_back(v);
        int nearby = 0;
        for (const int u : graph[v]) nearby += u == v ? 0 : flags[u];
        clashes += (k >= 1 && flags[v] == 1 && nearby > 0) || (k == 2 && nearby > 1) ? 1 : 0;
      }
      const auto levels = distances(graph, members);
      CHECK((size == members.size() && clashes == 0));
      CHECK(std::all_of(levels.begin(), levels.end(),
                        [&](int level) { return level >= 0 && level <= k; }));
    }
  }
}

TEST_CASE_TEMPLATE("the Hilbert curve steps between neighbouring cells", M, BOTH_SPACES) {
  for (const int axes : {2, 3}) {
    const int cells = 1 << (3 * axes);
    cusp::array2d<double, host> centres(cells, axes);
    for (int i = 0; i < cells * axes; ++i)
      centres(i / axes, i % axes) = ((i / axes >> 3 * (i % axes) & 7) + 0.5) / 8;
    cusp::array1d<int, M> parts(cells);
    cusp::graph::hilbert_curve(cusp::array2d<double, M>(centres), cells, parts);
    const auto ranks = to_vector(parts);
    std::vector<int> along(cells);
    for (int i = 0; i < cells; ++i) along.at(ranks[i]) = i;
    double length = 0;
    for (int i = axes; i < cells * axes; ++i)
      length +=
          std::abs(centres(along[i / axes], i % axes) - centres(along[i / axes - 1], i % axes));
    CHECK(length * 8 == cells - 1);
    centres(5, 1) = 1.5;
    CHECK_INVALID("point 5",
                  cusp::graph::hilbert_curve(cusp::array2d<double, M>(centres), 2, parts));
  }
}

TEST_CASE("a partition has equal parts, and is the same in both spaces") {
  for (const adjacency& G : assorted_graphs()) {
    const host_coo A = matrix_of(G);
    const std::size_t count = G.size() == 4 ? 9 : 2 + G.size() % 7;
    device_array<int> parts(G.size());
    cusp::graph::partition(cusp::csr_matrix<int, double, device>(A), count, parts);
    std::vector<std::size_t> sizes(count);
    for (const int part : to_vector(parts)) ++sizes.at(part);
    const auto [least, most] = std::minmax_element(sizes.begin(), sizes.end());
    CHECK(*most - *least <= 1);
    if constexpr (CUSP_HAS_KERNELS) {
      host_array<int> on_host(G.size());
      cusp::graph::partition(A, count, on_host);
      CHECK(to_vector(parts) == to_vector(on_host));
    }
  }
  host_array<int> parts(4);
  CHECK_INVALID("at least one part", cusp::graph::partition(matrix_of(adjacency(4)), 0, parts));
  CHECK_INVALID("has 4 elements", cusp::graph::partition(matrix_of(adjacency(5)), 2, parts));
}

TEST_CASE("a scrambled grid is cut nearly as well as into squares") {
  constexpr int side = 48;
  const auto vertex = [](int x, int y) { return (x * side + y) * 371 % (side * side); };
  adjacency G(side * side);
  for (int x = 0; x < side; ++x) {
    for (int y = 1; y < side; ++y) {
      G[vertex(x, y)].insert(vertex(x, y - 1));
      G[vertex(y, x)].insert(vertex(y - 1, x));
    }
  }
  device_array<int> found(G.size());
  cusp::graph::partition(cusp::csr_matrix<int, double, device>(matrix_of(G)), 16, found);
  const std::vector<int> parts = to_vector(found);
  int border = 0;
  for (std::size_t v = 0; v < G.size(); ++v)
    border += std::any_of(G[v].begin(), G[v].end(), [&](int u) { return parts[u] != parts[v]; });
  CHECK(border < 1.5 * 6 * side);
}
