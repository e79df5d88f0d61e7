/// \file
/// The ordering of CUSP 0.4.
#pragma once

#include <cusp/graph/symmetric_rcm.h>

CUSP_NAMESPACE_BEGIN_IN(graph)

/// Reorders G itself.
template <class Matrix>
void symmetric_rcm(Matrix& G) {
  permutation_matrix<typename Matrix::index_type, typename Matrix::memory_space> P;
  graph::symmetric_rcm(G, P);
  P.symmetric_permute(G);
}

CUSP_NAMESPACE_END
