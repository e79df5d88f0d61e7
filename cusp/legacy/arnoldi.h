/// \file
/// The names that CUSP 0.4 had for Arnoldi's process.
#pragma once

#include <cusp/eigen/arnoldi.h>

CUSP_NAMESPACE_BEGIN_IN(krylov)

using eigen::arnoldi;

/// As eigen::arnoldi for a Hermitian A, with H exactly tridiagonal.
template <class Matrix, class Tridiagonal>
void lanczos(const Matrix& A, Tridiagonal& H, std::size_t k = 10) {
  detail::small_matrix<detail::value_t<Tridiagonal>> T;
  eigen::arnoldi(A, T, k);
  for (std::size_t j = 0; j < T.num_cols; ++j) {
    for (std::size_t i = 0; i < j; ++i) T(i, j) = T(j, i);
  }
  cusp::convert(T, H);
}

CUSP_NAMESPACE_END
