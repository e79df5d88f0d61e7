/// \file
/// BLAS level 2, on dense matrices of either orientation and any pitch. Include `cusp/blas.h`.
///
/// These call cuBLAS on the GPU and CBLAS on the CPU, so a program that uses them links `-lcublas`
/// or `-lblas`. Outputs are never resized and may be inputs too. With beta = 0 the old output is
/// not read. Shapes that do not fit throw invalid_input_exception.
#pragma once

#include <cusp/array2d.h>
#include <cusp/blas/detail/dense_calls.h>
#include <cusp/detail/backend/hooks.h>

CUSP_DECLARE_HOOK(gemv)
CUSP_DECLARE_HOOK(symv)
CUSP_DECLARE_HOOK(ger)
CUSP_DECLARE_HOOK(syr)
CUSP_DECLARE_HOOK(trmv)
CUSP_DECLARE_HOOK(trsv)

CUSP_NAMESPACE_BEGIN_IN(blas)

/// y = alpha A x + beta y.
template <class Policy, class MatrixA, class X, class Y>
void gemv(const any_policy<Policy>& exec, const MatrixA& A, const X& x, Y&& y,
          const detail::value_t<Y>& alpha = 1, const detail::value_t<Y>& beta = 0) {
  CUSP_UNLESS_REPLACED(gemv, exec, A, x, y, alpha, beta) {
    detail::dense_call("cusp::blas::gemv", exec, y, A, x).general(A, x, alpha, beta);
  }
}

/// `gemv` with no policy: it runs where the operands are.
template <class MatrixA, class X, class Y, std::enable_if_t<!detail::is_policy<MatrixA>, int> = 0>
void gemv(const MatrixA& A, const X& x, Y&& y, const detail::value_t<Y>& alpha = 1,
          const detail::value_t<Y>& beta = 0) {
  blas::gemv(detail::default_policy<MatrixA, X, Y>{}, A, x, y, alpha, beta);
}

/// y = alpha A x + beta y, for the symmetric A whose upper triangle is given.
template <class Policy, class MatrixA, class X, class Y>
void symv(const any_policy<Policy>& exec, const MatrixA& A, const X& x, Y&& y,
          const detail::value_t<Y>& alpha = 1, const detail::value_t<Y>& beta = 0) {
  CUSP_UNLESS_REPLACED(symv, exec, A, x, y, alpha, beta) {
    detail::dense_call("cusp::blas::symv", exec, y, A, x).symmetric(A, x, alpha, beta);
  }
}

/// `symv` with no policy: it runs where the operands are.
template <class MatrixA, class X, class Y, std::enable_if_t<!detail::is_policy<MatrixA>, int> = 0>
void symv(const MatrixA& A, const X& x, Y&& y, const detail::value_t<Y>& alpha = 1,
          const detail::value_t<Y>& beta = 0) {
  blas::symv(detail::default_policy<MatrixA, X, Y>{}, A, x, y, alpha, beta);
}

/// A += alpha x y^T, without conjugation.
template <class Policy, class X, class Y, class MatrixA>
void ger(const any_policy<Policy>& exec, const X& x, const Y& y, MatrixA&& A,
         const detail::value_t<MatrixA>& alpha = 1) {
  CUSP_UNLESS_REPLACED(ger, exec, x, y, A, alpha) {
    detail::dense_call("cusp::blas::ger", exec, A, x, y).general(x, y, alpha, 1, true);
  }
}

/// `ger` with no policy: it runs where the operands are.
template <class X, class Y, class MatrixA, std::enable_if_t<!detail::is_policy<X>, int> = 0>
void ger(const X& x, const Y& y, MatrixA&& A, const detail::value_t<MatrixA>& alpha = 1) {
  blas::ger(detail::default_policy<X, Y, MatrixA>{}, x, y, A, alpha);
}

/// The upper triangle of A += alpha x x^T.
template <class Policy, class X, class MatrixA>
void syr(const any_policy<Policy>& exec, const X& x, MatrixA&& A,
         const detail::value_t<MatrixA>& alpha = 1) {
  CUSP_UNLESS_REPLACED(syr, exec, x, A, alpha) {
    detail::dense_call("cusp::blas::syr", exec, A, x).rank_k(x, alpha, 1);
  }
}

/// `syr` with no policy: it runs where the operands are.
template <class X, class MatrixA, std::enable_if_t<!detail::is_policy<X>, int> = 0>
void syr(const X& x, MatrixA&& A, const detail::value_t<MatrixA>& alpha = 1) {
  blas::syr(detail::default_policy<X, MatrixA>{}, x, A, alpha);
}

/// x = U x, where U is the upper triangle of A.
template <class Policy, class MatrixA, class X>
void trmv(const any_policy<Policy>& exec, const MatrixA& A, X&& x) {
  CUSP_UNLESS_REPLACED(trmv, exec, A, x) {
    detail::dense_call("cusp::blas::trmv", exec, x, A).template triangular<false>(A, 1);
  }
}

/// `trmv` with no policy: it runs where the operands are.
template <class MatrixA, class X, std::enable_if_t<!detail::is_policy<MatrixA>, int> = 0>
void trmv(const MatrixA& A, X&& x) {
  blas::trmv(detail::default_policy<MatrixA, X>{}, A, x);
}

/// Solves U x = the old x, where U is the upper triangle of A.
template <class Policy, class MatrixA, class X>
void trsv(const any_policy<Policy>& exec, const MatrixA& A, X&& x) {
  CUSP_UNLESS_REPLACED(trsv, exec, A, x) {
    detail::dense_call("cusp::blas::trsv", exec, x, A).template triangular<true>(A, 1);
  }
}

/// `trsv` with no policy: it runs where the operands are.
template <class MatrixA, class X, std::enable_if_t<!detail::is_policy<MatrixA>, int> = 0>
void trsv(const MatrixA& A, X&& x) {
  blas::trsv(detail::default_policy<MatrixA, X>{}, A, x);
}

CUSP_NAMESPACE_END
