/// \file
/// Dense factorisations and eigenproblems on the host, through LAPACKE. Link `-llapacke`.
///
/// Matrices may have either orientation, and a right-hand side may be a vector. Flags mean what
/// they do in LAPACK, and pivots count from 1. Outputs are resized. A failure throws
/// runtime_exception and leaves the arguments as they were.
#pragma once

#include <cusp/copy.h>
#include <cusp/lapack/detail/operands.h>

CUSP_DECLARE_HOOK(getrf)
CUSP_DECLARE_HOOK(potrf)
CUSP_DECLARE_HOOK(sytrf)
CUSP_DECLARE_HOOK(getrs)
CUSP_DECLARE_HOOK(potrs)
CUSP_DECLARE_HOOK(sytrs)
CUSP_DECLARE_HOOK(trtrs)
CUSP_DECLARE_HOOK(trtri)
CUSP_DECLARE_HOOK(gesv)
CUSP_DECLARE_HOOK(syev)
CUSP_DECLARE_HOOK(stev)
CUSP_DECLARE_HOOK(sygv)

/// Dense linear algebra on the host.
CUSP_NAMESPACE_BEGIN_IN(lapack)

/// Replaces A by its LU factors, with row exchanges in `pivots`.
template <class Policy, class Matrix, class Pivots>
void getrf(const any_policy<Policy>& exec, Matrix&& A, Pivots&& pivots) {
  CUSP_UNLESS_REPLACED(getrf, exec, A, pivots) {
    const char* const function = "cusp::lapack::getrf";
    using T = detail::value_t<Matrix>;
    const detail::lapack_matrix<T> a(function, A);
    detail::pivot_array found(detail::smaller(a.rows, a.columns));
    detail::check_lapack(function,
                         CUSP_LAPACK(getrf, getrf)(LAPACK_COL_MAJOR, a.rows, a.columns, a.native(),
                                                   a.leading, found.data()),
                         "the matrix is singular");
    cusp::copy(found, pivots);
    a.store(A);
  }
}

/// `getrf` with no policy: it runs where the operands are.
template <class Matrix, class Pivots, std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void getrf(Matrix&& A, Pivots&& pivots) {
  lapack::getrf(host_memory{}, A, pivots);
}

/// Replaces a triangle of the positive definite A by its Cholesky factor.
template <class Policy, class Matrix>
void potrf(const any_policy<Policy>& exec, Matrix&& A, char uplo = 'U') {
  CUSP_UNLESS_REPLACED(potrf, exec, A, uplo) {
    const char* const function = "cusp::lapack::potrf";
    using T = detail::value_t<Matrix>;
    detail::lapack_replace(function, A, "the matrix is not positive definite", [&](const auto& a) {
      return CUSP_LAPACK(potrf, potrf)(LAPACK_COL_MAJOR, uplo, a.rows, a.native(), a.leading);
    });
  }
}

/// `potrf` with no policy: it runs where the operands are.
template <class Matrix, std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void potrf(Matrix&& A, char uplo = 'U') {
  lapack::potrf(host_memory{}, A, uplo);
}

/// Replaces a triangle of the symmetric A by its Bunch-Kaufman factors.
template <class Policy, class Matrix, class Pivots>
void sytrf(const any_policy<Policy>& exec, Matrix&& A, Pivots&& pivots, char uplo = 'U') {
  CUSP_UNLESS_REPLACED(sytrf, exec, A, pivots, uplo) {
    const char* const function = "cusp::lapack::sytrf";
    using T = detail::value_t<Matrix>;
    detail::pivot_array found(A.num_rows);
    detail::lapack_replace(function, A, "the matrix is singular", [&](const auto& a) {
      return CUSP_LAPACK(sytrf, sytrf)(LAPACK_COL_MAJOR, uplo, a.rows, a.native(), a.leading,
                                       found.data());
    });
    cusp::copy(found, pivots);
  }
}

/// `sytrf` with no policy: it runs where the operands are.
template <class Matrix, class Pivots, std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void sytrf(Matrix&& A, Pivots&& pivots, char uplo = 'U') {
  lapack::sytrf(host_memory{}, A, pivots, uplo);
}

/// Replaces B by the solution, given getrf's factors.
template <class Policy, class Matrix, class Pivots, class Right>
void getrs(const any_policy<Policy>& exec, const Matrix& A, const Pivots& pivots, Right&& B,
           char trans = 'N') {
  CUSP_UNLESS_REPLACED(getrs, exec, A, pivots, B, trans) {
    const char* const function = "cusp::lapack::getrs";
    using T = detail::value_t<Right>;
    detail::lapack_solve(function, A, B, [&](const auto& a, const auto& b) {
      const auto given = detail::checked_pivots(function, pivots, A.num_rows, false);
      return CUSP_LAPACK(getrs, getrs)(LAPACK_COL_MAJOR, trans, a.rows, b.columns, a.native(),
                                       a.leading, given.data(), b.native(), b.leading);
    });
  }
}

/// `getrs` with no policy: it runs where the operands are.
template <class Matrix, class Pivots, class Right,
          std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void getrs(const Matrix& A, const Pivots& pivots, Right&& B, char trans = 'N') {
  lapack::getrs(host_memory{}, A, pivots, B, trans);
}

/// Replaces B by the solution, given potrf's factor.
template <class Policy, class Matrix, class Right>
void potrs(const any_policy<Policy>& exec, const Matrix& A, Right&& B, char uplo = 'U') {
  CUSP_UNLESS_REPLACED(potrs, exec, A, B, uplo) {
    const char* const function = "cusp::lapack::potrs";
    using T = detail::value_t<Right>;
    detail::lapack_solve(function, A, B, [&](const auto& a, const auto& b) {
      return CUSP_LAPACK(potrs, potrs)(LAPACK_COL_MAJOR, uplo, a.rows, b.columns, a.native(),
                                       a.leading, b.native(), b.leading);
    });
  }
}

/// `potrs` with no policy: it runs where the operands are.
template <class Matrix, class Right, std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void potrs(const Matrix& A, Right&& B, char uplo = 'U') {
  lapack::potrs(host_memory{}, A, B, uplo);
}

/// Replaces B by the solution, given sytrf's factors.
template <class Policy, class Matrix, class Pivots, class Right>
void sytrs(const any_policy<Policy>& exec, const Matrix& A, const Pivots& pivots, Right&& B,
           char uplo = 'U') {
  CUSP_UNLESS_REPLACED(sytrs, exec, A, pivots, B, uplo) {
    const char* const function = "cusp::lapack::sytrs";
    using T = detail::value_t<Right>;
    detail::lapack_solve(function, A, B, [&](const auto& a, const auto& b) {
      const auto given = detail::checked_pivots(function, pivots, A.num_rows, true);
      return CUSP_LAPACK(sytrs, sytrs)(LAPACK_COL_MAJOR, uplo, a.rows, b.columns, a.native(),
                                       a.leading, given.data(), b.native(), b.leading);
    });
  }
}

/// `sytrs` with no policy: it runs where the operands are.
template <class Matrix, class Pivots, class Right,
          std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void sytrs(const Matrix& A, const Pivots& pivots, Right&& B, char uplo = 'U') {
  lapack::sytrs(host_memory{}, A, pivots, B, uplo);
}

/// Replaces B by the solution of a triangular system.
template <class Policy, class Matrix, class Right>
void trtrs(const any_policy<Policy>& exec, const Matrix& A, Right&& B, char uplo = 'U',
           char trans = 'N', char diag = 'N') {
  CUSP_UNLESS_REPLACED(trtrs, exec, A, B, uplo, trans, diag) {
    const char* const function = "cusp::lapack::trtrs";
    using T = detail::value_t<Right>;
    detail::lapack_solve(function, A, B, [&](const auto& a, const auto& b) {
      return CUSP_LAPACK(trtrs, trtrs)(LAPACK_COL_MAJOR, uplo, trans, diag, a.rows, b.columns,
                                       a.native(), a.leading, b.native(), b.leading);
    });
  }
}

/// `trtrs` with no policy: it runs where the operands are.
template <class Matrix, class Right, std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void trtrs(const Matrix& A, Right&& B, char uplo = 'U', char trans = 'N', char diag = 'N') {
  lapack::trtrs(host_memory{}, A, B, uplo, trans, diag);
}

/// Replaces a triangle of A by its inverse.
template <class Policy, class Matrix>
void trtri(const any_policy<Policy>& exec, Matrix&& A, char uplo = 'U', char diag = 'N') {
  CUSP_UNLESS_REPLACED(trtri, exec, A, uplo, diag) {
    const char* const function = "cusp::lapack::trtri";
    using T = detail::value_t<Matrix>;
    detail::lapack_replace(function, A, "the matrix is singular", [&](const auto& a) {
      return CUSP_LAPACK(trtri, trtri)(LAPACK_COL_MAJOR, uplo, diag, a.rows, a.native(), a.leading);
    });
  }
}

/// `trtri` with no policy: it runs where the operands are.
template <class Matrix, std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void trtri(Matrix&& A, char uplo = 'U', char diag = 'N') {
  lapack::trtri(host_memory{}, A, uplo, diag);
}

/// Replaces B by the solution of A X = B. A is kept.
template <class Policy, class Matrix, class Right, class Pivots>
void gesv(const any_policy<Policy>& exec, const Matrix& A, Right&& B, Pivots&& pivots) {
  CUSP_UNLESS_REPLACED(gesv, exec, A, B, pivots) {
    const char* const function = "cusp::lapack::gesv";
    using T = detail::value_t<Right>;
    detail::pivot_array found(A.num_rows);
    detail::lapack_solve(function, A, B, [&](const auto& a, const auto& b) {
      return CUSP_LAPACK(gesv, gesv)(LAPACK_COL_MAJOR, a.rows, b.columns, a.native(), a.leading,
                                     found.data(), b.native(), b.leading);
    });
    cusp::copy(found, pivots);
  }
}

/// `gesv` with no policy: it runs where the operands are.
template <class Matrix, class Right, class Pivots,
          std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void gesv(const Matrix& A, Right&& B, Pivots&& pivots) {
  lapack::gesv(host_memory{}, A, B, pivots);
}

/// The ascending eigenvalues of the symmetric or Hermitian A, with eigenvectors as columns.
template <class Policy, class Matrix, class Values, class Vectors>
void syev(const any_policy<Policy>& exec, const Matrix& A, Values&& values, Vectors&& vectors,
          char uplo = 'U') {
  CUSP_UNLESS_REPLACED(syev, exec, A, values, vectors, uplo) {
    const char* const function = "cusp::lapack::syev";
    using T = detail::value_t<Matrix>;
    const detail::lapack_matrix<T> a(function, A);
    a.require_order(function, a.rows);
    array1d<detail::real_t<T>, host_memory> found(A.num_rows);
    detail::check_lapack(function,
                         CUSP_LAPACK(syev, heev)(LAPACK_COL_MAJOR, 'V', uplo, a.rows, a.native(),
                                                 a.leading, found.data()),
                         "the iteration did not converge");
    cusp::copy(found, values);
    a.store(vectors);
  }
}

/// `syev` with no policy: it runs where the operands are.
template <class Matrix, class Values, class Vectors,
          std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void syev(const Matrix& A, Values&& values, Vectors&& vectors, char uplo = 'U') {
  lapack::syev(host_memory{}, A, values, vectors, uplo);
}

/// The eigenvalues of a symmetric tridiagonal matrix, and its eigenvectors if `job` is 'V'.
template <class Policy, class Diagonal, class Beside, class Values, class Vectors>
void stev(const any_policy<Policy>& exec, const Diagonal& diagonal, const Beside& beside,
          Values&& values, Vectors&& vectors, char job = 'V') {
  CUSP_UNLESS_REPLACED(stev, exec, diagonal, beside, values, vectors, job) {
    const char* const function = "cusp::lapack::stev";
    using T = detail::value_t<Diagonal>;
    const std::size_t order = diagonal.size();
    if (beside.size() + 1 < order)
      detail::fail(function, "order ", order, " needs more than ", beside.size(),
                   " entries beside the diagonal");
    array1d<T, host_memory> found(diagonal), used_up(beside);
    const std::size_t wanted = job == 'V' || job == 'v' ? order : 0;
    const detail::lapack_matrix<T> z(function, array2d<T, host_memory>(wanted, wanted));
    const auto routine = detail::routine_for<T>(LAPACKE_sstev, LAPACKE_dstev);
    detail::check_lapack(function,
                         routine(LAPACK_COL_MAJOR, job, static_cast<lapack_int>(order),
                                 found.data(), used_up.data(), z.native(), z.leading),
                         "the iteration did not converge");
    cusp::copy(found, values);
    if (wanted != 0) z.store(vectors);
  }
}

/// `stev` with no policy: it runs where the operands are.
template <class Diagonal, class Beside, class Values, class Vectors,
          std::enable_if_t<!detail::is_policy<Diagonal>, int> = 0>
void stev(const Diagonal& diagonal, const Beside& beside, Values&& values, Vectors&& vectors,
          char job = 'V') {
  lapack::stev(host_memory{}, diagonal, beside, values, vectors, job);
}

/// Solves A x = lambda B x, for a symmetric or Hermitian A and a positive definite B.
template <class Policy, class Matrix, class Right, class Values, class Vectors>
void sygv(const any_policy<Policy>& exec, const Matrix& A, const Right& B, Values&& values,
          Vectors&& vectors) {
  CUSP_UNLESS_REPLACED(sygv, exec, A, B, values, vectors) {
    const char* const function = "cusp::lapack::sygv";
    using T = detail::value_t<Matrix>;
    const detail::lapack_matrix<T> a(function, A), b(function, B);
    a.require_order(function, a.rows);
    b.require_order(function, a.rows);
    array1d<detail::real_t<T>, host_memory> found(A.num_rows);
    detail::check_lapack(function,
                         CUSP_LAPACK(sygv, hegv)(LAPACK_COL_MAJOR, 1, 'V', 'U', a.rows, a.native(),
                                                 a.leading, b.native(), b.leading, found.data()),
                         "B is not positive definite, or the iteration did not converge");
    cusp::copy(found, values);
    a.store(vectors);
  }
}

/// `sygv` with no policy: it runs where the operands are.
template <class Matrix, class Right, class Values, class Vectors,
          std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void sygv(const Matrix& A, const Right& B, Values&& values, Vectors&& vectors) {
  lapack::sygv(host_memory{}, A, B, values, vectors);
}

CUSP_NAMESPACE_END
