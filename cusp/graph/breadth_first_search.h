/// \file
/// Breadth-first search.
#pragma once

#include <cusp/graph/detail/search.h>

CUSP_DECLARE_HOOK(breadth_first_search)

CUSP_NAMESPACE_BEGIN_IN(detail)

struct choose_parent {
  const int *neighbours, *levels;
  unsigned* parents;  // Unsigned, so that -1 is the largest.

  CUSP_HOST_DEVICE void operator()(std::size_t v, std::size_t k) const {
    const int u = neighbours[k];
    if (levels[v] >= 0 && levels[u] == levels[v] + 1)
      shared_integer(parents[u]).lower_to(static_cast<unsigned>(v));
  }
};

struct parent_step {
  CUSP_HOST_DEVICE void operator()(unsigned parent, int& level) const {
    level = level == 0 ? -2 : static_cast<int>(parent);
  }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(graph)

/// Follows the edges from rows to columns, starting at `source`. `labels` has an element for each
/// vertex, and gets its distance, or -1 if it is not reached. Without `mark_levels` it gets the
/// vertex's lowest parent instead, and -2 at the source.
/// \throws invalid_input_exception if G is not square, or a size or the source does not fit it.
template <class Policy, class Matrix, class Labels>
void breadth_first_search(const any_policy<Policy>& exec, const Matrix& G, std::size_t source,
                          Labels&& labels, bool mark_levels = true) {
  CUSP_UNLESS_REPLACED(breadth_first_search, exec, G, source, labels, mark_levels) {
    using namespace detail;
    const char* const function = "cusp::graph::breadth_first_search";
    const auto context = context_for<Matrix, Labels>(function, exec);
    require_one_for_each_vertex(function, G, labels);
    if (source >= G.num_rows) fail(function, "there is no vertex ", source, " among ", G.num_rows);
    const auto edges = directed_graph(function, context, G);
    const auto levels =
        search_levels(context, edges, constant_array<int>(1, static_cast<int>(source)));
    if (!mark_levels) {
      const auto parents = filled(context, G.num_rows, ~0U);
      for_each_entry(context, edges.offsets, edges.neighbours.size(),
                     choose_parent{edges.neighbours.data(), levels.data(), parents.data()});
      for_each_element(context, parent_step{}, reads(parents), updates(levels));
    }
    copy_elements(context, levels, labels);
  }
}

/// `breadth_first_search` with no policy: it runs where the operands are.
template <class Matrix, class Labels, std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void breadth_first_search(const Matrix& G, std::size_t source, Labels&& labels,
                          bool mark_levels = true) {
  return graph::breadth_first_search(detail::default_policy<Matrix, Labels>{}, G, source, labels,
                                     mark_levels);
}

CUSP_NAMESPACE_END

#include <cusp/legacy/breadth_first_search.h>
