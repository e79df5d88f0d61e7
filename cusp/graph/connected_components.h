/// \file
/// Connected components.
#pragma once

#include <cusp/graph/detail/search.h>

CUSP_DECLARE_HOOK(connected_components)

/// Algorithms on the pattern of a square sparse matrix. They wait for their stream.
CUSP_NAMESPACE_BEGIN_IN(graph)

/// Returns the number of components, whatever the edges' directions. `labels` has an element for
/// each vertex, and gets its component. They are numbered from 0 in the order of their lowest
/// vertices.
template <class Policy, class Matrix, class Labels>
std::size_t connected_components(const any_policy<Policy>& exec, const Matrix& G, Labels&& labels) {
  CUSP_UNLESS_REPLACED(connected_components, exec, G, labels) {
    using namespace detail;
    const char* const function = "cusp::graph::connected_components";
    const auto context = context_for<Matrix, Labels>(function, exec);
    require_one_for_each_vertex(function, G, labels);
    const auto parts = find_components(context, directed_graph(function, context, G).arrays());
    copy_elements(context, parts.labels, labels);
    return parts.count;
  }
}

/// `connected_components` with no policy: it runs where the operands are.
template <class Matrix, class Labels, std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
std::size_t connected_components(const Matrix& G, Labels&& labels) {
  return graph::connected_components(detail::default_policy<Matrix, Labels>{}, G, labels);
}

CUSP_NAMESPACE_END
