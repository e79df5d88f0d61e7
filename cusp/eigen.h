/// \file
/// Eigenvalues anywhere in the spectrum, and singular values, by a method chosen at run time.
#pragma once

#include <cusp/eigen/detail/choice/front.h>
#include <cusp/eigen/parse.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Policy, class Matrix, class Vectors>
using eigen_hints_for = eigen::hints<eigen_value_t<Matrix>, space_under<Policy, Vectors>>;

template <class Matrix, class Vectors>
using default_eigen_hints = eigen::hints<eigen_value_t<Matrix>, default_policy<Vectors>>;

template <class Values>
using if_values = std::enable_if_t<is_array<std::decay_t<Values>>, int>;

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(eigen)

/// Finds eigenpairs of K x = lambda M x, and reports each one's true residual.
///
/// It chooses by cost between LOBPCG with multigrid, Lanczos and shift-invert on direct_solver, and
/// takes Krylov-Schur for a complex spectrum. Where it has factors of a Hermitian problem, it
/// counts the eigenvalues by inertia and finds any that it has skipped. It computes in double
/// precision, and gives the same bits on every run.
///
/// It takes distributed matrices too; see distributed/eigen.h. A program that links libcusp
/// compiles none of the methods.
/// \param exec Where to run.
/// \param K A square matrix of any format and space, an operator that has a shape, or a
///        matrix_free_operator. It gives the problem its value type.
/// \param M Another. For real values it is semidefinite, or else K is definite, as in buckling.
/// \param values An array1d in any space, which is resized. If it is real, the problem must be
///        Hermitian, and the values rise. If it is complex, the most wanted come first. There
///        are fewer than were asked for if no more exist.
/// \param vectors An array2d, which is resized to hold the vectors as columns. The work is done in
///        its space. Those of a Hermitian problem are orthonormal in M's inner product, or in K's
///        if M is indefinite. Others have unit length.
/// \param wanted An eigen::options, or a text such as `"count=10 shift=2.5"`.
/// \param given What the matrices do not show.
/// \returns How it ended. A search that fails throws nothing, and gives the best pairs that it has.
/// \throws invalid_input_exception for an unusable option, a wrong shape, or real values of a
///         problem that may have none.
/// \throws runtime_exception if an interval needs factors that would pass a limit.
/// \snippet vibration_modes.cpp modes
template <class Policy, class Stiffness, class Mass, class Values, class Vectors,
          detail::if_values<Values> = 0>
report solve(const any_policy<Policy>& exec, const Stiffness& K, const Mass& M, Values&& values,
             Vectors&& vectors, const given_options& wanted = {},
             const detail::eigen_hints_for<Policy, Stiffness, Vectors>& given = {}) {
  using namespace detail;
  using Space = space_under<Policy, Vectors>;
  static_assert(is_complex<value_t<Vectors>> ||
                    !(is_complex<value_t<Values>> || is_complex<eigen_value_t<Stiffness>>),
                "complex values and complex matrices need complex vectors");
  static_assert(
      is_complex<eigen_value_t<Stiffness>> ||
          !is_complex<
              eigen_value_t<std::conditional_t<std::is_same_v<Mass, no_mass>, Stiffness, Mass>>>,
      "a complex M needs a complex K");
  eigen_result result =
      eigen_route<Stiffness>::template solve<Space>(exec, kind_for<Values>, K, M, wanted, given);
  store_columns<Space>(exec, result.vectors, result.values.size(), vectors);
  store_values(exec, result, values);
  return std::move(result.report);
}

/// `solve` with no policy: it runs where the vectors are.
template <class Stiffness, class Mass, class Values, class Vectors, detail::if_values<Values> = 0,
          std::enable_if_t<!detail::is_policy<Stiffness>, int> = 0>
report solve(const Stiffness& K, const Mass& M, Values&& values, Vectors&& vectors,
             const given_options& wanted = {},
             const detail::default_eigen_hints<Stiffness, Vectors>& given = {}) {
  return eigen::solve(detail::default_policy<Vectors>{}, K, M, values, vectors, wanted, given);
}

/// Finds eigenpairs of A x = lambda x, in the same way.
template <class Policy, class Matrix, class Values, class Vectors, detail::if_values<Values> = 0>
report solve(const any_policy<Policy>& exec, const Matrix& A, Values&& values, Vectors&& vectors,
             const given_options& wanted = {},
             const detail::eigen_hints_for<Policy, Matrix, Vectors>& given = {}) {
  return eigen::solve(exec, A, detail::no_mass{}, values, vectors, wanted, given);
}

/// The same with no policy.
template <class Matrix, class Values, class Vectors, detail::if_values<Values> = 0>
report solve(const Matrix& A, Values&& values, Vectors&& vectors, const given_options& wanted = {},
             const detail::default_eigen_hints<Matrix, Vectors>& given = {}) {
  return eigen::solve(detail::default_policy<Vectors>{}, A, values, vectors, wanted, given);
}

/// Finds the largest or the smallest singular values of a matrix of any shape, with A V = U S. They
/// rise. A residual of 200 roundings of A's norm passes whatever the tolerance.
/// \param exec Where to run.
/// \param A A matrix, or a matrix_free_operator that has its adjoint.
/// \param values An array1d of real numbers, which is resized.
/// \param U An array2d, which is resized to hold the left vectors as orthonormal columns.
/// \param V The same for the right vectors.
/// \param wanted As for `solve`. Its `which` is `largest`, the default, or `smallest`.
/// \param given Only the guess counts, which is for the shorter of the two kinds of vector.
/// \snippet vibration_modes.cpp singular
template <class Policy, class Matrix, class Values, class Vectors>
report singular_values(const any_policy<Policy>& exec, const Matrix& A, Values&& values, Vectors& U,
                       Vectors& V, const given_options& wanted = {},
                       const detail::eigen_hints_for<Policy, Matrix, Vectors>& given = {}) {
  using namespace detail;
  using Space = space_under<Policy, Vectors>;
  static_assert(is_complex<value_t<Vectors>> || !is_complex<eigen_value_t<Matrix>>,
                "a complex matrix needs complex vectors");
  eigen_result result =
      solve_eigenproblem<Space>(exec, spectrum_kind::singular, A, no_mass{}, wanted, given);
  store_columns<Space>(exec, result.left_vectors, result.values.size(), U);
  store_columns<Space>(exec, result.vectors, result.values.size(), V);
  store_values(exec, result, values);
  return std::move(result.report);
}

/// `singular_values` with no policy: it runs where the vectors are.
template <class Matrix, class Values, class Vectors, detail::if_values<Values> = 0>
report singular_values(const Matrix& A, Values&& values, Vectors& U, Vectors& V,
                       const given_options& wanted = {},
                       const detail::default_eigen_hints<Matrix, Vectors>& given = {}) {
  return eigen::singular_values(detail::default_policy<Vectors>{}, A, values, U, V, wanted, given);
}

CUSP_NAMESPACE_END

// A program that has MPI gets the eigensolver of distributed matrices with this one.
#ifdef MPI_VERSION
#  include <cusp/distributed/eigen.h>
#endif
