/// \file
/// The search of CUSP 0.4.
#pragma once

#include <cusp/graph/breadth_first_search.h>

CUSP_NAMESPACE_BEGIN_IN(graph)

/// Marks parents if `MarkParents`, and else levels.
template <bool MarkParents, class Matrix, class Labels>
void breadth_first_search(const Matrix& G, std::size_t source, Labels&& labels) {
  graph::breadth_first_search(G, source, labels, !MarkParents);
}

CUSP_NAMESPACE_END
