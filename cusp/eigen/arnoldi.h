/// \file
/// Arnoldi's process.
#pragma once

#include <cusp/eigen/detail/subspace.h>

/// Eigenvalues and eigenvectors of matrices and operators.
CUSP_NAMESPACE_BEGIN_IN(eigen)

/// Makes H, an array2d in any space, the Hessenberg matrix of `k` steps from a fixed random vector.
/// Its order is k, or less if the steps run out of new directions. Its outer eigenvalues
/// approximate those of the square matrix or operator A.
template <class Policy, class Matrix, class Hessenberg>
void arnoldi(const any_policy<Policy>& exec, const Matrix& A, Hessenberg&& H, std::size_t k = 10) {
  cusp::convert(
      exec,
      detail::hessenberg_of("cusp::eigen::arnoldi", detail::derived(exec), A, k,
                            [&](const auto& x, auto& y) { cusp::multiply(exec, A, x, y); }),
      H);
}

/// `arnoldi` with no policy: it runs where A is.
template <class Matrix, class Hessenberg, std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void arnoldi(const Matrix& A, Hessenberg&& H, std::size_t k = 10) {
  eigen::arnoldi(detail::default_policy<Matrix>{}, A, H, k);
}

CUSP_NAMESPACE_END
