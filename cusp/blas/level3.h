/// \file
/// BLAS level 3, on dense matrices of either orientation and any pitch. Include `cusp/blas.h`.
///
/// These call cuBLAS on the GPU and CBLAS on the CPU, so a program that uses them links `-lcublas`
/// or `-lblas`. Outputs are never resized and may be inputs too. With beta = 0 the old output is
/// not read. Shapes that do not fit throw invalid_input_exception.
#pragma once

#include <cusp/array2d.h>
#include <cusp/blas/detail/dense_calls.h>
#include <cusp/detail/backend/hooks.h>

CUSP_DECLARE_HOOK(gemm)
CUSP_DECLARE_HOOK(symm)
CUSP_DECLARE_HOOK(syrk)
CUSP_DECLARE_HOOK(syr2k)
CUSP_DECLARE_HOOK(trmm)
CUSP_DECLARE_HOOK(trsm)

CUSP_NAMESPACE_BEGIN_IN(blas)

/// C = alpha A B + beta C. On the CPU, as in CUSP, it links no library unless
/// `CUSP_HOST_BLAS_SYSTEM` is defined as `CUSP_HOST_BLAS_CBLAS`, which is much faster for large
/// ones.
template <class Policy, class MatrixA, class MatrixB, class MatrixC>
void gemm(const any_policy<Policy>& exec, const MatrixA& A, const MatrixB& B, MatrixC&& C,
          const detail::value_t<MatrixC>& alpha = 1, const detail::value_t<MatrixC>& beta = 0) {
  CUSP_UNLESS_REPLACED(gemm, exec, A, B, C, alpha, beta) {
    const auto context = detail::context_for<MatrixA, MatrixB, MatrixC>("cusp::blas::gemm", exec);
    if constexpr (std::is_same_v<decltype(context), const detail::cpu_context> &&
                  !detail::host_gemm_uses_cblas) {
      detail::plain_gemm("cusp::blas::gemm", context, A, B, C, alpha, beta);
    } else {
      detail::dense_call("cusp::blas::gemm", exec, C, A, B).general(A, B, alpha, beta);
    }
  }
}

/// `gemm` with no policy: it runs where the operands are.
template <class MatrixA, class MatrixB, class MatrixC,
          std::enable_if_t<!detail::is_policy<MatrixA>, int> = 0>
void gemm(const MatrixA& A, const MatrixB& B, MatrixC&& C,
          const detail::value_t<MatrixC>& alpha = 1, const detail::value_t<MatrixC>& beta = 0) {
  blas::gemm(detail::default_policy<MatrixA, MatrixB, MatrixC>{}, A, B, C, alpha, beta);
}

/// C = alpha A B + beta C, for the symmetric A whose upper triangle is given.
template <class Policy, class MatrixA, class MatrixB, class MatrixC>
void symm(const any_policy<Policy>& exec, const MatrixA& A, const MatrixB& B, MatrixC&& C,
          const detail::value_t<MatrixC>& alpha = 1, const detail::value_t<MatrixC>& beta = 0) {
  CUSP_UNLESS_REPLACED(symm, exec, A, B, C, alpha, beta) {
    detail::dense_call("cusp::blas::symm", exec, C, A, B).symmetric(A, B, alpha, beta);
  }
}

/// `symm` with no policy: it runs where the operands are.
template <class MatrixA, class MatrixB, class MatrixC,
          std::enable_if_t<!detail::is_policy<MatrixA>, int> = 0>
void symm(const MatrixA& A, const MatrixB& B, MatrixC&& C,
          const detail::value_t<MatrixC>& alpha = 1, const detail::value_t<MatrixC>& beta = 0) {
  blas::symm(detail::default_policy<MatrixA, MatrixB, MatrixC>{}, A, B, C, alpha, beta);
}

/// The upper triangle of B = alpha A A^T + beta B.
template <class Policy, class MatrixA, class MatrixB>
void syrk(const any_policy<Policy>& exec, const MatrixA& A, MatrixB&& B,
          const detail::value_t<MatrixB>& alpha = 1, const detail::value_t<MatrixB>& beta = 0) {
  CUSP_UNLESS_REPLACED(syrk, exec, A, B, alpha, beta) {
    detail::dense_call("cusp::blas::syrk", exec, B, A).rank_k(A, alpha, beta);
  }
}

/// `syrk` with no policy: it runs where the operands are.
template <class MatrixA, class MatrixB, std::enable_if_t<!detail::is_policy<MatrixA>, int> = 0>
void syrk(const MatrixA& A, MatrixB&& B, const detail::value_t<MatrixB>& alpha = 1,
          const detail::value_t<MatrixB>& beta = 0) {
  blas::syrk(detail::default_policy<MatrixA, MatrixB>{}, A, B, alpha, beta);
}

/// The upper triangle of C = alpha (A B^T + B A^T) + beta C.
template <class Policy, class MatrixA, class MatrixB, class MatrixC>
void syr2k(const any_policy<Policy>& exec, const MatrixA& A, const MatrixB& B, MatrixC&& C,
           const detail::value_t<MatrixC>& alpha = 1, const detail::value_t<MatrixC>& beta = 0) {
  CUSP_UNLESS_REPLACED(syr2k, exec, A, B, C, alpha, beta) {
    detail::dense_call("cusp::blas::syr2k", exec, C, A, B).rank_2k(A, B, alpha, beta);
  }
}

/// `syr2k` with no policy: it runs where the operands are.
template <class MatrixA, class MatrixB, class MatrixC,
          std::enable_if_t<!detail::is_policy<MatrixA>, int> = 0>
void syr2k(const MatrixA& A, const MatrixB& B, MatrixC&& C,
           const detail::value_t<MatrixC>& alpha = 1, const detail::value_t<MatrixC>& beta = 0) {
  blas::syr2k(detail::default_policy<MatrixA, MatrixB, MatrixC>{}, A, B, C, alpha, beta);
}

/// B = alpha U B, where U is the upper triangle of A.
template <class Policy, class MatrixA, class MatrixB>
void trmm(const any_policy<Policy>& exec, const MatrixA& A, MatrixB&& B,
          const detail::value_t<MatrixB>& alpha = 1) {
  CUSP_UNLESS_REPLACED(trmm, exec, A, B, alpha) {
    detail::dense_call("cusp::blas::trmm", exec, B, A).template triangular<false>(A, alpha);
  }
}

/// `trmm` with no policy: it runs where the operands are.
template <class MatrixA, class MatrixB, std::enable_if_t<!detail::is_policy<MatrixA>, int> = 0>
void trmm(const MatrixA& A, MatrixB&& B, const detail::value_t<MatrixB>& alpha = 1) {
  blas::trmm(detail::default_policy<MatrixA, MatrixB>{}, A, B, alpha);
}

/// Solves U B = alpha times the old B, where U is the upper triangle of A.
template <class Policy, class MatrixA, class MatrixB>
void trsm(const any_policy<Policy>& exec, const MatrixA& A, MatrixB&& B,
          const detail::value_t<MatrixB>& alpha = 1) {
  CUSP_UNLESS_REPLACED(trsm, exec, A, B, alpha) {
    detail::dense_call("cusp::blas::trsm", exec, B, A).template triangular<true>(A, alpha);
  }
}

/// `trsm` with no policy: it runs where the operands are.
template <class MatrixA, class MatrixB, std::enable_if_t<!detail::is_policy<MatrixA>, int> = 0>
void trsm(const MatrixA& A, MatrixB&& B, const detail::value_t<MatrixB>& alpha = 1) {
  blas::trsm(detail::default_policy<MatrixA, MatrixB>{}, A, B, alpha);
}

CUSP_NAMESPACE_END
