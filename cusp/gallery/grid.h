/// \file
/// The adjacency matrices of regular grids.
#pragma once

#include <cusp/gallery/stencil.h>

CUSP_NAMESPACE_BEGIN_IN(gallery)

/// On an m x n grid: 1 for each of the 4 nearest neighbours, and no diagonal.
template <class Matrix>
void grid2d(Matrix& A, std::size_t m, std::size_t n) {
  detail::build_box_stencil("cusp::gallery::grid2d", A, 0, 1, 1, std::array{m, n});
}

/// On an m x n x k grid: 1 for each of all 26 neighbours, and no diagonal.
template <class Matrix>
void grid3d(Matrix& A, std::size_t m, std::size_t n, std::size_t k) {
  detail::build_box_stencil("cusp::gallery::grid3d", A, 0, 1, 3, std::array{m, n, k});
}

CUSP_NAMESPACE_END
