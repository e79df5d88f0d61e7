/// \file
/// The outer eigenpairs of a Hermitian matrix, by Lanczos's method.
#pragma once

#include <cusp/eigen/detail/accuracy.h>
#include <cusp/eigen/lanczos_options.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// One start vector sees each eigenvalue once, however often it occurs. So searches are repeated,
// each orthogonal to the eigenvectors so far, until one finds nothing that is wanted.
template <class Policy, class Matrix, class Options>
class lanczos_searches {
  using V = typename subspace<Policy, Matrix>::V;
  static constexpr double epsilon = std::numeric_limits<real_t<V>>::epsilon();

  struct ritz_pairs {
    std::vector<double> values;
    std::vector<std::vector<double>> vectors;
    bool have_converged = true;
  };

 public:
  lanczos_searches(const char* function, Policy& exec, const Matrix& A, std::size_t wanted,
                   const Options& options)
      : basis(function, exec, A, smaller(A.num_rows, 2 * wanted + 32)),
        from_bottom(options.eigPart == eigen::SA   ? wanted
                    : options.eigPart == eigen::BE ? wanted / 2
                                                   : 0),
        from_top(wanted - from_bottom),
        exec_(exec),
        A_(A),
        options_(options) {}

  solver_status run() {
    solver_status status = solver_status::converged;
    const std::size_t wanted = from_bottom + from_top;
    for (std::size_t before = SIZE_MAX; found.size() != before && found.size() < A_.num_rows;) {
      const bool may_have_copies =
          larger(from_bottom, from_top) > 1 && status == solver_status::converged;
      if (found.size() >= wanted && !may_have_copies) break;
      before = found.size();
      const solver_status ending = search();
      if (ending == solver_status::not_finite) return ending;
      if (ending != solver_status::converged) status = ending;
    }
    return status;
  }

  // Pair k of those that are wanted, rising: its value and its vector's place in the basis.
  const std::pair<double, std::size_t>& chosen(std::size_t k) const {
    return found[k < from_bottom ? k : found.size() - from_bottom - from_top + k];
  }

  // The searches judge by a recurrence, which knows nothing of rounding or of asymmetry.
  bool have_small_residuals(const char* function) const {
    using Real = real_t<V>;
    constexpr Real far_above = 10;
    rounding_floor<Policy, Matrix> floor(function, exec_, A_);
    auto x = basis.make_vector();
    auto r = basis.make_vector();
    for (std::size_t k = 0; k < from_bottom + from_top; ++k) {
      const auto value = static_cast<Real>(chosen(k).first);
      basis.copy(basis[chosen(k).second], x);
      cusp::multiply(exec_, A_, x, r);
      blas::axpy(exec_, x, r, -value);
      const auto allowed =
          static_cast<Real>(allowed_residual(value, options_.tol, floor.normwise(x), epsilon));
      if (!(blas::nrm2(exec_, r) <=
            larger<Real>(allowed, far_above * options_.tol * std::abs(value))))
        return false;
    }
    return true;
  }

  subspace<Policy, Matrix> basis;
  std::size_t from_bottom, from_top;
  // The eigenvalues found, rising, each with its place in the basis.
  std::vector<std::pair<double, std::size_t>> found;

 private:
  solver_status search() {
    const std::size_t locked = basis.size();
    auto v = basis.make_vector(), w = basis.make_vector();
    basis.randomise(w, locked);
    basis.orthonormalise(w);
    tridiagonal_matrix T;
    ritz_pairs pairs;
    std::size_t test_at = larger<std::size_t>(options_.minIter, 1);
    for (bool has_passed = false;;) {
      v.swap(w);
      basis.push_back(v);
      cusp::multiply(exec_, A_, v, w);
      const auto parts = basis.orthonormalise(w);
      T.diagonal.push_back(real_part(parts[parts.size() - 2]));
      T.beside.push_back(real_part(parts.back()));
      if (!is_finite(T.diagonal.back()) || !is_finite(T.beside.back()))
        return solver_status::not_finite;
      norm_ = larger(norm_, std::abs(T.diagonal.back()) + T.beside.back());
      const std::size_t steps = T.diagonal.size();
      const bool is_last = steps == options_.maxIter || T.beside.back() <= epsilon * norm_;
      if (steps < test_at && !is_last) continue;
      pairs = wanted_pairs(T, is_last);
      if (options_.verbose)
        std::cout << "Lanczos step " << steps << ", with " << locked << " pairs found before: "
                  << (pairs.have_converged ? "converged" : "not converged") << std::endl;
      if (is_last || (pairs.have_converged && has_passed)) break;
      has_passed = pairs.have_converged;
      test_at = steps + (has_passed ? options_.extraIter : larger(options_.stride, steps / 20));
    }

    std::vector<decltype(v)> vectors;
    vectors.reserve(pairs.vectors.size());  // Growing would copy the vectors on the default stream.
    for (const auto& y : pairs.vectors)
      basis.combine(locked, {y.begin(), y.end()},
                    raw_begin(vectors.emplace_back(basis.make_vector())));
    basis.keep_first(locked);
    for (std::size_t k = 0; k < vectors.size(); ++k) {
      found.emplace_back(pairs.values[k], basis.size());
      basis.push_back(vectors[k]);
    }
    std::sort(found.begin(), found.end());
    return pairs.have_converged ? solver_status::converged : solver_status::iteration_limit;
  }

  // Walks in from each end for as long as the values beat those that were found before.
  ritz_pairs wanted_pairs(const tridiagonal_matrix& T, bool is_last) const {
    ritz_pairs pairs;
    std::size_t low = 0, high = T.diagonal.size();
    for (const bool is_top : {false, true}) {
      const std::size_t wanted = is_top ? from_top : from_bottom;
      for (std::size_t taken = 0; taken < wanted; ++taken) {
        if (low == high) {
          pairs.have_converged &= is_last;
          break;
        }
        const double value = T.eigenvalue(is_top ? high - 1 : low);
        auto y = T.eigenvector(value, pairs.vectors);
        const double allowed = larger<double>(options_.tol * std::abs(value), epsilon * norm_);
        pairs.have_converged &= std::abs(T.beside.back() * y.back()) <= allowed;
        if (found.size() >= from_bottom + from_top) {
          const double rival =
              found[is_top ? found.size() - wanted + taken : wanted - 1 - taken].first;
          if ((is_top ? value - rival : rival - value) <=
              larger(allowed / 100, 16 * epsilon * norm_))
            break;
        }
        is_top ? --high : ++low;
        pairs.values.push_back(value);
        pairs.vectors.push_back(std::move(y));
      }
    }
    return pairs;
  }

  Policy& exec_;
  const Matrix& A_;
  const Options& options_;
  double norm_ = 0;
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(eigen)

/// Finds eigenvalues at the ends of the spectrum of a Hermitian matrix or operator, each as often
/// as it occurs. It keeps a vector for each step, so lobpcg suits slow cases better.
///
/// \param exec Where to run.
/// \param A The matrix.
/// \param values Its size says how many are wanted. They come out rising.
/// \param vectors An array2d, which is resized to hold them as columns if the options ask for that.
/// \param options See lanczos_options.
/// \returns `converged`, which the true residuals have confirmed; `precision_limit` if rounding
///          keeps them far above the tolerance, as beside a penalty's rows; `iteration_limit`, with
///          the best pairs so far; or `not_finite`, with NaN.
/// \throws invalid_input_exception if more are wanted than A has, or A is not Hermitian.
/// \snippet tour_of_solvers.cpp lanczos
template <class Policy, class Matrix, class Values, class Vectors, class Options>
solver_status lanczos(const any_policy<Policy>& exec, const Matrix& A, Values&& values,
                      Vectors&& vectors, const Options& options) {
  using namespace detail;
  const char* const function = "cusp::eigen::lanczos";
  const std::size_t wanted = values.size();
  if (wanted > A.num_rows)
    fail(function, wanted, " eigenvalues are wanted of a matrix of order ", A.num_rows);
  if (!(options.tol >= 0)) fail(function, "tol cannot be ", options.tol);
  if (is_finite(options.eigLowCut) || is_finite(options.eigHighCut))
    fail<not_implemented_exception>(function, "eigLowCut and eigHighCut are not offered");
  require_hermitian(function, derived(exec), A);
  lanczos_searches<Policy, Matrix, Options> searches(function, derived(exec), A, wanted, options);
  solver_status status = searches.run();
  if (status == solver_status::converged && !searches.have_small_residuals(function))
    status = solver_status::precision_limit;
  using V = typename decltype(searches.basis)::V;
  array1d<real_t<V>, host_memory> chosen(wanted, std::numeric_limits<real_t<V>>::quiet_NaN());
  if (status != solver_status::not_finite) {
    array2d<V, space_under<Policy, Matrix>, column_major> columns;
    resize_unfilled(columns.values, options.computeEigVecs ? A.num_rows * wanted : 0);
    if (options.computeEigVecs) columns.resize(A.num_rows, wanted);
    for (std::size_t k = 0; k < wanted; ++k) {
      const auto& [value, place] = searches.chosen(k);
      chosen[k] = static_cast<real_t<V>>(value);
      if (options.computeEigVecs) searches.basis.copy(searches.basis[place], columns.column(k));
    }
    if (options.computeEigVecs) cusp::convert(exec, columns, vectors);
  }
  cusp::copy(exec, chosen, values);
  return status;
}

/// `lanczos` with no policy: it runs where A is.
template <class Matrix, class Values, class Vectors, class Options>
solver_status lanczos(const Matrix& A, Values&& values, Vectors&& vectors, const Options& options) {
  return eigen::lanczos(detail::default_policy<Matrix>{}, A, values, vectors, options);
}

/// The largest eigenvalues, and their vectors if `vectors` has any columns.
template <class Matrix, class Values, class Vectors>
solver_status lanczos(const Matrix& A, Values&& values, Vectors&& vectors) {
  lanczos_options<detail::promoted_t<detail::value_t<Matrix>, float>> options;
  options.computeEigVecs = vectors.num_cols != 0;
  return eigen::lanczos(A, values, vectors, options);
}

/// The largest eigenvalues.
template <class Matrix, class Values>
solver_status lanczos(const Matrix& A, Values&& values) {
  return eigen::lanczos(A, values,
                        detail::small_matrix<detail::promoted_t<detail::value_t<Matrix>, float>>());
}

CUSP_NAMESPACE_END
