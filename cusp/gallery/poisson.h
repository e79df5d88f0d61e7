/// \file
/// Finite-difference Laplacians with Dirichlet boundaries. All are symmetric positive definite.
/// \snippet formats.cpp formats
#pragma once

#include <cusp/gallery/stencil.h>

CUSP_NAMESPACE_BEGIN_IN(gallery)

/// On an m x n grid: 4 at the centre and -1 at the 4 nearest neighbours.
template <class Matrix>
void poisson5pt(Matrix& A, std::size_t m, std::size_t n) {
  detail::build_box_stencil("cusp::gallery::poisson5pt", A, 4, -1, 1, std::array{m, n});
}

/// On an m x n grid: 8 at the centre and -1 at all 8 neighbours.
template <class Matrix>
void poisson9pt(Matrix& A, std::size_t m, std::size_t n) {
  detail::build_box_stencil("cusp::gallery::poisson9pt", A, 8, -1, 2, std::array{m, n});
}

/// On an m x n x k grid: 6 at the centre and -1 at the 6 nearest neighbours.
template <class Matrix>
void poisson7pt(Matrix& A, std::size_t m, std::size_t n, std::size_t k) {
  detail::build_box_stencil("cusp::gallery::poisson7pt", A, 6, -1, 1, std::array{m, n, k});
}

/// On an m x n x k grid: 26 at the centre and -1 at all 26 neighbours.
template <class Matrix>
void poisson27pt(Matrix& A, std::size_t m, std::size_t n, std::size_t k) {
  detail::build_box_stencil("cusp::gallery::poisson27pt", A, 26, -1, 3, std::array{m, n, k});
}

CUSP_NAMESPACE_END
