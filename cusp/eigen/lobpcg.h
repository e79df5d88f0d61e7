/// \file
/// The outer eigenpairs of a Hermitian matrix or pencil, by Knyazev's LOBPCG.
#pragma once

#include <cusp/eigen/detail/definiteness.h>
#include <cusp/eigen/detail/lobpcg_space.h>
#include <cusp/eigen/detail/subspace.h>
#include <cusp/krylov/detail/solver_checks.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// An operator may take nothing but an array1d, so the vectors pass through x and y.
template <class Policy, class Context, class Operator, class Array, class V = value_t<Array>>
block_map<V> map_through(Policy& exec, const Context& context, const Operator& A, Array& x,
                         Array& y) {
  if constexpr (is_identity<Operator>) {
    return {};
  } else {
    return by_columns<V>([&](const V* from, V* to) {
      copy_elements(context, range{from, x.size()}, x);
      cusp::multiply(exec, A, x, y);
      copy_elements(context, y, range{to, x.size()});
    });
  }
}

// A x = lambda B x, orthogonally to the columns of Y, with the preconditioner M.
template <class Policy, class Matrix, class Mass, class Values, class Vectors, class Monitor,
          class Preconditioner, class Known>
solver_status find_pairs(Policy& exec, const Matrix& A, const Mass& B, Values& values, Vectors& X,
                         Monitor& monitor, const Preconditioner& M, bool largest, const Known& Y) {
  using V = typename subspace<Policy, Matrix>::V;
  const char* const function = "cusp::eigen::lobpcg";
  const auto shape = elements_of(function, X);
  const auto fixed = elements_of(function, Y);
  if (shape.rows != A.num_rows || shape.columns > A.num_rows) {
    fail(function, "the matrix has order ", A.num_rows, " but X is ", shape.rows, " x ",
         shape.columns);
  }
  const std::size_t known = fixed.rows == 0 ? 0 : fixed.columns;
  if (known != 0 && (fixed.rows != A.num_rows || shape.columns + known > A.num_rows)) {
    fail(function, "the matrix has order ", A.num_rows, ", and ", shape.columns,
         " pairs are sought, but Y is ", fixed.rows, " x ", known);
  }
  if (values.size() < shape.columns) values.resize(shape.columns);
  constexpr bool reports = is_derived_monitor<Monitor>;
  const auto context = context_for<Matrix, Vectors>(function, exec);
  using Context = std::decay_t<decltype(context)>;
  const subspace<Policy, Matrix> none(function, exec, A, 0);
  require_safe_indices(function, context, A);
  if constexpr (!is_identity<Mass>) {
    require_shape(function, "the mass matrix", B, A.num_rows, A.num_rows);
    require_safe_indices(function, context, B);
  }
  auto x = none.make_vector();
  auto y = none.make_vector();
  const pencil<V, Context> problem({function, context, A.num_rows},
                                   or_copy(context, map_through(exec, context, A, x, y)),
                                   map_through(exec, context, B, x, y));
  require_definite_pencil(problem);
  real_t<V> relative = 0;
  real_t<V> absolute = 0;
  std::size_t most_steps = 0;
  if constexpr (reports) {
    auto& own = *as_monitor(&monitor);
    monitor_access::use_unit_norm(own);
    relative = own.relative_tolerance();
    absolute = own.absolute_tolerance();
    most_steps = 10 * std::clamp<std::size_t>(own.iteration_limit(), 100, 1000000);
  }
  const auto staged = [&](const auto& vectors, std::size_t count) {
    auto block = problem.make_block(count);
    for (std::size_t j = 0; j < count; ++j) copy_elements(context, column_of(vectors, j), block[j]);
    return block;
  };
  metric_basis<V, Context> basis(problem, problem.M.apply);
  copy_block<Context, V>(context, staged(Y, known), basis.next(known));
  basis.append(known);
  lobpcg_space<V, Context> space(problem, basis, map_through(exec, context, M, x, y),
                                 {shape.columns, 0, largest, relative, absolute},
                                 staged(X, shape.columns));
  const auto passes = [&] { return space.worst() <= relative + absolute; };
  solver_status status = solver_status::not_finite;
  for (; space.choose_best(); ++monitor) {
    space.measure(false);
    if (passes()) space.measure(true);
    [[maybe_unused]] const auto worst = static_cast<real_t<V>>(space.worst());
    const auto show_progress = [&] {
      if constexpr (reports) monitor_access::show_progress(monitor, worst);
    };
    if (reports && passes() && !space.find_missed_pairs(most_steps, show_progress)) {
      status = solver_status::iteration_limit;
      break;
    }
    const bool is_finished = is_finished_at<V>(monitor, static_cast<real_t<V>>(space.worst()));
    if (!is_finished && space.add_residuals()) continue;
    status = is_finished ? solver_status::running : solver_status::precision_limit;
    break;
  }
  array1d<real_t<V>, host_memory> found(shape.columns, std::numeric_limits<real_t<V>>::quiet_NaN());
  for (std::size_t j = 0; j < shape.columns && status != solver_status::not_finite; ++j) {
    const std::size_t place = largest ? shape.columns - 1 - j : j;
    found[place] = static_cast<real_t<V>>(space.values[j]);
    copy_elements(context, space.vectors()[j], column_of(X, place));
  }
  cusp::copy(exec, found, make_array1d_view(values.begin(), values.begin() + shape.columns));
  if constexpr (reports) {
    if (status != solver_status::not_finite) space.measure(true);
    monitor_access::conclude(
        monitor,
        status == solver_status::not_finite ? found[0] : static_cast<real_t<V>>(space.worst()),
        status);
    status = as_monitor(&monitor)->status();
  }
  return status;
}

template <class Vectors>
using no_vectors = range<const value_t<Vectors>*>;

template <class T>
using unless_flag = std::enable_if_t<!std::is_arithmetic_v<std::decay_t<T>>, int>;

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(eigen)

/// Finds the largest or smallest eigenpairs of a Hermitian matrix or operator.
///
/// \param exec Where to run.
/// \param A The matrix.
/// \param values Gets the eigenvalues, rising, in its first elements. It grows if it has too few.
/// \param X One vector, or an array2d with a column for each pair. It holds guesses, which may be
///          zero, and then orthonormal eigenvectors.
/// \param monitor It sees the largest norm of A x - lambda x, as a host array of one element. The
///          library's monitors see it over |lambda|, so their relative tolerance does not depend on
///          the scale of A. An eigenvalue that is zero to within rounding needs a residual as
///          small.
/// \param M For the smallest pairs, an approximate inverse of A. It must be positive definite
///          even if A is not, or pairs may be missed.
/// \param largest Which end of the spectrum.
/// \returns The monitor's status, or `running` where a monitor of your own ended the iterations.
/// \throws invalid_input_exception if A is not Hermitian.
///
/// A guess might converge to an inner pair. So unless all are zero, a further search from a random
/// vector confirms the result before it counts as `converged`. The monitor does not count its
/// steps.
/// \snippet vibration_modes.cpp lobpcg
template <class Policy, class Matrix, class Values, class Vectors, class Monitor,
          class Preconditioner, detail::unless_flag<Preconditioner> = 0>
solver_status lobpcg(const any_policy<Policy>& exec, const Matrix& A, Values&& values, Vectors&& X,
                     Monitor& monitor, Preconditioner&& M, bool largest = true) {
  return detail::find_pairs(detail::derived(exec), A, detail::no_preconditioner<Matrix>(), values,
                            X, monitor, M, largest, detail::no_vectors<Vectors>{});
}

/// Finds the largest or smallest pairs of K x = lambda M x, as in vibration analysis.
///
/// \param exec Where to run.
/// \param K A Hermitian matrix or operator, such as the stiffness.
/// \param M A Hermitian positive definite one, such as the mass; or an identity_operator.
/// \param values Gets the eigenvalues, rising, in its first elements. It grows if it has too few.
/// \param X Holds guesses, which may be zero, and then eigenvectors with X^H M X = I.
/// \param monitor As above, but it sees the norm of K x - lambda M x over that of M x.
/// \param T For the smallest pairs, a positive definite approximate inverse of K; or an
/// identity_operator.
/// \param largest Which end of the spectrum.
/// \param Y A vector or an array2d of them, to which X stays orthogonal in M's inner product: the
///          rigid-body modes of a free structure, or the pairs of an earlier call.
/// \returns The monitor's status, or `running` where a monitor of your own ended the iterations.
/// \throws invalid_input_exception if K or M is not Hermitian, or up to 200 steps of
///         conjugate gradients show that M is indefinite.
template <class Policy, class Stiffness, class Mass, class Values, class Vectors, class Monitor,
          class Preconditioner, class Known = detail::no_vectors<Vectors>>
solver_status lobpcg(const any_policy<Policy>& exec, const Stiffness& K, const Mass& M,
                     Values&& values, Vectors&& X, Monitor& monitor, Preconditioner&& T,
                     bool largest, const Known& Y = {}) {
  return detail::find_pairs(detail::derived(exec), K, M, values, X, monitor, T, largest, Y);
}

/// The generalized `lobpcg` with no policy: it runs where K is.
template <class Stiffness, class Mass, class Values, class Vectors, class Monitor,
          class Preconditioner, class Known = detail::no_vectors<Vectors>,
          std::enable_if_t<!detail::is_policy<Stiffness>, int> = 0>
solver_status lobpcg(const Stiffness& K, const Mass& M, Values&& values, Vectors&& X,
                     Monitor& monitor, Preconditioner&& T, bool largest, const Known& Y = {}) {
  return eigen::lobpcg(detail::default_policy<Stiffness>{}, K, M, values, X, monitor, T, largest,
                       Y);
}

/// `lobpcg` with no policy: it runs where A is.
template <class Matrix, class Values, class Vectors, class Monitor, class Preconditioner,
          detail::unless_flag<Preconditioner> = 0,
          std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
solver_status lobpcg(const Matrix& A, Values&& values, Vectors&& X, Monitor& monitor,
                     Preconditioner&& M, bool largest = true) {
  return eigen::lobpcg(detail::default_policy<Matrix>{}, A, values, X, monitor, M, largest);
}

/// `lobpcg` with no preconditioner.
template <class Matrix, class Values, class Vectors, class Monitor,
          detail::unless_flag<Monitor> = 0>
solver_status lobpcg(const Matrix& A, Values&& values, Vectors&& X, Monitor& monitor,
                     bool largest = true) {
  return eigen::lobpcg(A, values, X, monitor,
                       identity_operator<detail::value_t<Matrix>, any_memory>(), largest);
}

/// `lobpcg` to a relative residual of 1e-5 in at most 500 iterations.
template <class Matrix, class Values, class Vectors>
solver_status lobpcg(const Matrix& A, Values&& values, Vectors&& X, bool largest = true) {
  cusp::monitor<detail::value_t<Vectors>> monitor(array1d<detail::value_t<Vectors>, host_memory>{});
  return eigen::lobpcg(A, values, X, monitor, largest);
}

CUSP_NAMESPACE_END
