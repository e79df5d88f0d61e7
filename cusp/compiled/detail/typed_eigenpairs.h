// The eigensolver of the C interface, for one pair of types.
#pragma once

#include <cusp/compiled/detail/typed_solvers.h>
#include <cusp/eigen/lobpcg.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Mirrors a diagonal entry at the sum of the row's other moduli, if it is below that.
template <class I, class V>
struct make_dominant_step {
  raw_rows<I, V> A;
  V* values;

  CUSP_HOST_DEVICE void operator()(std::size_t row, double norm) const {
    V& diagonal = values[place_of(A, row, row)];
    const double others = norm - cusp::abs(diagonal);
    diagonal = V(others + cusp::abs(real_part(diagonal) - others));
  }
};

// LOBPCG may skip the smallest pairs unless its preconditioner is positive definite, and that of an
// indefinite K is not. It is then made from a definite matrix that is close to K.
template <class I, class V>
chosen_preconditioner<I, V, unit_space> definite_preconditioner(
    const csr_matrix<I, V, unit_space>& K, const row_survey<unit_space>& rows,
    preconditioner_kind kind, const solver_options& options,
    const solver_hints<V, unit_space>& hints) {
  auto exec = policy_of(thread_context());
  const auto is_indefinite = [&](const auto& A, std::size_t steps) {
    return has_negative_curvature(library_name, exec, A, steps);
  };
  if (!is_indefinite(K, 20)) {
    auto T = preconditioner_for(K, kind, options, hints);
    if (T.hierarchy() == nullptr) return T;
    // Smooth modes with negative curvature show on the coarser levels.
    const auto& levels = T.hierarchy()->levels;
    bool is_definite = levels.size() > 1 || !is_indefinite(K, 500);
    for (std::size_t l = 1; is_definite && l < levels.size(); ++l)
      is_definite = !is_indefinite(levels[l].A, l + 1 == levels.size() ? 500 : 20);
    if (is_definite) return T;
  }
  csr_matrix<I, V, unit_space> dominant;
  cusp::copy(exec, K, dominant);
  for_each_element(exec.context, make_dominant_step<I, V>{rows_of(K), raw_begin(dominant.values)},
                   reads(positions(K.num_rows)), reads(rows.norms));
  return preconditioner_for(dominant, kind, options, hints);
}

// Sets report.preconditioner too.
template <class I, class V>
chosen_preconditioner<I, V, unit_space> preconditioner_for_pairs(
    const csr_matrix<I, V, unit_space>& K, bool largest, const solver_options& options,
    const solver_hints<V, unit_space>& hints, solver_report& report) {
  using with = preconditioner_kind;
  const bool is_given = options.preconditioner != with::automatic;
  report.preconditioner = is_given ? options.preconditioner : with::none;
  if (!largest && options.preconditioner != with::none) {
    const row_survey<unit_space> rows(thread_context(), K);
    const matrix_census& census = rows.census;
    if (census.count(equation_kind::zero) + census.count(equation_kind::empty) == 0 &&
        !census.not_finite) {
      if (!is_given) report.preconditioner = with::amg;
      return definite_preconditioner(K, rows, report.preconditioner, options, hints);
    }
  }
  return preconditioner_for(K, report.preconditioner, options, hints);
}

// Whether an eigenvalue is no larger than what rounding does to it, so that it has no digit.
template <class I, class V, class Values, class Vectors>
bool has_value_below_rounding(const csr_matrix<I, V, unit_space>& K, const Values& values,
                              const Vectors& vectors) {
  auto exec = policy_of(thread_context());
  rounding_floor<decltype(exec), csr_matrix<I, V, unit_space>> floor(library_name, exec, K);
  for (std::size_t j = 0; j < values.size(); ++j) {
    // The vector has unit mass, so its value is x^H K x.
    if (std::abs(values[j]) < floor(vectors.column(j)) * blas::nrm2(exec, vectors.column(j)))
      return true;
  }
  return false;
}

template <class I, class V>
solver_report find_eigenpairs(const csr_matrix<I, V, unit_space>& K,
                              const csr_matrix<I, V, unit_space>* mass,
                              const compiled::detail::eigenproblem& problem,
                              const solver_options& options, const cusp_hints& given_hints) {
  using Real = real_t<V>;
  const auto exec = policy_of(thread_context());
  stopwatch clock;
  require_square(library_name, K);
  solver_report report;
  report.tolerance = options.tolerance.value_or(sizeof(Real) == sizeof(float) ? 1e-4 : 1e-8);
  report.reason = "LOBPCG finds the pairs at one end of the spectrum";
  const auto hints = copied_hints<V>(given_hints);
  const auto T = preconditioner_for_pairs(K, problem.largest, options, hints, report);
  report.setup_seconds = clock.lap();

  monitor<V> watch(exec, range<const V*>{}, options.max_iterations.value_or(2000),
                   static_cast<Real>(report.tolerance),
                   static_cast<Real>(options.absolute_tolerance));
  watch.on_progress([&](std::size_t iteration, double norm) {
    if (report.history.empty() || report.history.back().first != iteration)
      report.history.emplace_back(iteration, norm);
    options.on_progress(iteration, norm);
  });
  const user_array<V> vectors("vectors", problem.vectors, K.num_rows, problem.count);
  array1d<Real, host_memory> values(problem.count);
  const auto find = [&](const auto& M) {
    return eigen::lobpcg(exec, K, M, values, vectors.columns(), watch, T, problem.largest,
                         hints.null_space);
  };
  report.status = mass != nullptr ? find(*mass) : find(identity_operator<V, any_memory>());
  // In `double` such a value is zero, as far as any model goes, but in `float` it is often not.
  if (sizeof(Real) == sizeof(float) && report.converged() &&
      has_value_below_rounding(K, values, vectors))
    report.status = solver_status::precision_limit;
  vectors.write_back();
  thread_context().wait();
  std::copy(values.begin(), values.end(), problem.values);
  report.iterations = watch.iteration_count();
  report.relative_residual = watch.true_residual_norm();
  report.solve_seconds = clock.lap();
  return report;
}

CUSP_NAMESPACE_END
