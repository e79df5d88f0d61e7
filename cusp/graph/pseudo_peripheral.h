/// \file
/// A vertex at the far end of a graph.
#pragma once

#include <cusp/blas/detail/steps.h>
#include <cusp/graph/detail/periphery.h>

CUSP_DECLARE_HOOK(pseudo_peripheral_vertex)

CUSP_NAMESPACE_BEGIN_IN(graph)

/// Returns a vertex that is about as far from some other as any is, in the component where that
/// distance is greatest; -1 if there is no vertex. `levels` has an element for each vertex, and
/// gets its distance from the result, or -1. An entry joins its row and column in both directions.
template <class Policy, class Matrix, class Levels>
typename Matrix::index_type pseudo_peripheral_vertex(const any_policy<Policy>& exec,
                                                     const Matrix& G, Levels&& levels) {
  CUSP_UNLESS_REPLACED(pseudo_peripheral_vertex, exec, G, levels) {
    using namespace detail;
    const char* const function = "cusp::graph::pseudo_peripheral_vertex";
    const auto context = context_for<Matrix, Levels>(function, exec);
    require_one_for_each_vertex(function, G, levels);
    const auto edges = undirected_graph(function, context, G);
    if (G.num_rows == 0) return static_cast<typename Matrix::index_type>(-1);
    const auto parts = find_components(context, edges.arrays());
    const auto ends = find_periphery(context, edges, parts);
    const auto deepest =
        sum_elements(context, largest_step{}, reads(positions(G.num_rows)), reads(ends.levels));
    const range root{ends.roots.data() + fetch_element(context, parts.labels, deepest.position), 1};
    copy_elements(context, search_levels(context, edges, root), levels);
    return static_cast<typename Matrix::index_type>(fetch_element(context, root, 0));
  }
}

/// `pseudo_peripheral_vertex` with no policy: it runs where the operands are.
template <class Matrix, class Levels, std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
typename Matrix::index_type pseudo_peripheral_vertex(const Matrix& G, Levels&& levels) {
  return graph::pseudo_peripheral_vertex(detail::default_policy<Matrix, Levels>{}, G, levels);
}

/// The vertex alone, under a policy.
template <class Policy, class Matrix>
typename Matrix::index_type pseudo_peripheral_vertex(const any_policy<Policy>& exec,
                                                     const Matrix& G) {
  CUSP_UNLESS_REPLACED(pseudo_peripheral_vertex, exec, G) {
    array1d<typename Matrix::index_type, detail::space_under<Policy, Matrix>> levels;
    detail::allocate_unfilled(levels, G.num_rows);
    return graph::pseudo_peripheral_vertex(exec, G, levels);
  }
}

/// The vertex alone.
template <class Matrix>
typename Matrix::index_type pseudo_peripheral_vertex(const Matrix& G) {
  return graph::pseudo_peripheral_vertex(detail::default_policy<Matrix>{}, G);
}

CUSP_NAMESPACE_END
