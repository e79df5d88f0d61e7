/// \file
/// Vertex colouring.
#pragma once

#include <cusp/convert/detail/row_statistics.h>
#include <cusp/graph/detail/pattern.h>

#include <cuda/std/bit>

CUSP_DECLARE_HOOK(vertex_coloring)

CUSP_NAMESPACE_BEGIN_IN(detail)

// A vertex is coloured once all its lower neighbours are, which gives the serial result.
struct colour_visit {
  graph_view G;
  int *waiting, *colours;

  CUSP_HOST_DEVICE void vertex(int v) const {
    constexpr int window = 64;
    for (int base = 0;; base += window) {
      std::uint64_t taken = 0;
      for (auto k = G.rows[v]; k < G.rows[v + 1] && G.columns[k] < v; ++k) {
        const int bit = colours[G.columns[k]] - base;
        if (bit >= 0 && bit < window) taken |= std::uint64_t{1} << bit;
      }
      colours[v] = base + ::cuda::std::countr_one(taken);
      if (taken != UINT64_MAX) return;
    }
  }
  CUSP_HOST_DEVICE bool edge(int v, int u) const {
    return u > v && shared_integer(waiting[u]).add(-1) == 0;
  }
};

struct lower_neighbours {
  graph_view G;
  CUSP_HOST_DEVICE int operator()(std::ptrdiff_t v) const {
    return static_cast<int>(
        bisect(G.rows[v], G.rows[v + 1], [&](std::int64_t k) { return G.columns[k] < v; }) -
        G.rows[v]);
  }
};

struct is_zero_at {
  const int* values;
  CUSP_HOST_DEVICE bool operator()(std::size_t v) const { return values[v] == 0; }
};

struct colour_count_step {
  CUSP_HOST_DEVICE longest operator()(int colour) const {
    return {static_cast<std::size_t>(colour) + 1};
  }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(graph)

/// Gives each vertex, in index order, the lowest colour from 0 that no neighbour has, and returns
/// the number of colours. `colors` has an element for each vertex. An entry joins its row and
/// column in both directions. The GPU's time grows with the longest path of rising indices.
template <class Policy, class Matrix, class Colors>
std::size_t vertex_coloring(const any_policy<Policy>& exec, const Matrix& G, Colors&& colors) {
  CUSP_UNLESS_REPLACED(vertex_coloring, exec, G, colors) {
    using namespace detail;
    const char* const function = "cusp::graph::vertex_coloring";
    const auto context = context_for<Matrix, Colors>(function, exec);
    require_one_for_each_vertex(function, G, colors);
    const auto edges = undirected_graph(function, context, G);
    const auto waiting =
        scratch_copy<int>(context, tabulated(G.num_rows, lower_neighbours{edges.arrays()}));
    const auto ready = select_positions<int>(context, G.num_rows, is_zero_at{waiting.data()});
    const auto queue = make_scratch<int>(context, G.num_rows + 1),
               found = make_scratch<int>(context, G.num_rows);
    copy_elements(context, ready, queue);
    run_worklist(context, edges.arrays(), queue.data(), static_cast<int>(ready.size() - 1),
                 colour_visit{edges.arrays(), waiting.data(), found.data()});
    copy_elements(context, found, colors);
    return sum_elements(context, colour_count_step{}, reads(found)).length;
  }
}

/// `vertex_coloring` with no policy: it runs where the operands are.
template <class Matrix, class Colors, std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
std::size_t vertex_coloring(const Matrix& G, Colors&& colors) {
  return graph::vertex_coloring(detail::default_policy<Matrix, Colors>{}, G, colors);
}

CUSP_NAMESPACE_END
