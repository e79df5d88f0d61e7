// Finds the outer eigenpairs of a matrix by LOBPCG, with a preconditioner that it chooses.
#pragma once

#include <cusp/detail/stopwatch.h>
#include <cusp/eigen/lobpcg.h>
#include <cusp/solver/detail/checks.h>
#include <cusp/solver/detail/make_stage.h>
#include <cusp/solver/detail/survey.h>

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

template <class I, class V, class Space>
struct eigenpair_search {
  using view = csr_view<I, V, Space>;
  using Real = real_t<V>;
  static constexpr const char* name = "cusp::eigen::lobpcg";

  context_policy<context_in<Space>> exec;
  const view& K;     // It has sorted rows and no duplicates.
  const view* mass;  // Null for the identity.
  bool largest;
  const solver_options& options;
  const solver_aids<I, V, Space>& aids;

  // `vectors` hold the guesses.
  template <class Vectors>
  solver_report run(array1d<Real, host_memory>& values, Vectors vectors) {
    stopwatch clock;
    require_square(name, K);
    check_options(name, options, K.num_rows, K.num_cols);
    solver_report report;
    report.tolerance = options.tolerance.value_or(sizeof(Real) == sizeof(float) ? 1e-4 : 1e-8);
    report.reason = "LOBPCG finds the pairs at one end of the spectrum";
    const auto T = choose_preconditioner(report.preconditioner);
    report.block_size = T->block_size();
    report.setup_seconds = clock.lap();

    monitor<V> watch(exec, range<const V*>{}, options.max_iterations.value_or(2000),
                     static_cast<Real>(report.tolerance),
                     static_cast<Real>(options.absolute_tolerance));
    watch.on_progress([&](std::size_t iteration, double norm) {
      if (report.history.empty() || report.history.back().first != iteration)
        report.history.emplace_back(iteration, norm);
      if (options.on_progress) options.on_progress(iteration, norm);
    });
    const auto find = [&](const auto& M) {
      return eigen::lobpcg(exec, K, M, values, vectors, watch, *T, largest, aids.null_space);
    };
    report.status = mass != nullptr ? find(*mass) : find(identity_operator<V, any_memory>());
    // In `double` such a value is zero, as far as any model goes, but in `float` it is often not.
    if (sizeof(Real) == sizeof(float) && report.converged() &&
        has_value_below_rounding(values, vectors))
      report.status = solver_status::precision_limit;
    exec.context.wait();
    report.iterations = watch.iteration_count();
    report.relative_residual = watch.true_residual_norm();
    report.solve_seconds = clock.lap();
    return report;
  }

 private:
  stage_pointer<I, V, Space> choose_preconditioner(preconditioner_kind& kind) {
    using with = preconditioner_kind;
    const bool is_given = options.preconditioner != with::automatic;
    kind = is_given ? options.preconditioner : with::none;
    if (largest || options.preconditioner == with::none) return made_from(K, kind);
    const row_survey<Space> rows(exec.context, K);
    const matrix_census& census = rows.census;
    if (census.count(equation_kind::zero) + census.count(equation_kind::empty) != 0 ||
        census.not_finite)
      return made_from(K, kind);
    if (!is_given) kind = with::amg;
    return definite_preconditioner(rows, kind);
  }

  stage_pointer<I, V, Space> made_from(const view& A, preconditioner_kind kind) const {
    return make_preconditioner(exec.context, A, kind, options, aids);
  }

  // LOBPCG may skip the smallest pairs unless its preconditioner is positive definite, and that of
  // an indefinite K is not. It is then made from a definite matrix that is close to K.
  stage_pointer<I, V, Space> definite_preconditioner(const row_survey<Space>& rows,
                                                     preconditioner_kind kind) {
    if (!has_negative_curvature(name, exec, K, 20)) {
      auto T = made_from(K, kind);
      const auto* const multigrid = dynamic_cast<const amg_stage<I, V, Space>*>(T.get());
      if (multigrid == nullptr || has_definite_levels(multigrid->M)) return T;
    }
    csr_matrix<I, V, Space> dominant;
    cusp::copy(exec, K, dominant);
    for_each_element(exec.context, make_dominant_step<I, V>{rows_of(K), raw_begin(dominant.values)},
                     reads(positions(K.num_rows)), reads(rows.norms));
    return made_from(view_of(dominant), kind);
  }

  // Smooth modes with negative curvature show on the coarser levels.
  bool has_definite_levels(const precond::amg<I, V, Space>& M) {
    const std::size_t count = M.levels.size();
    for (std::size_t l = count == 1 ? 0 : 1; l < count; ++l) {
      const view A = l == 0 ? K : view_of(M.levels[l].A);
      if (has_negative_curvature(name, exec, A, l + 1 == count ? 500 : 20)) return false;
    }
    return true;
  }

  // Whether an eigenvalue is no larger than what rounding does to it, so that it has no digit.
  template <class Vectors>
  bool has_value_below_rounding(const array1d<Real, host_memory>& values, const Vectors& vectors) {
    rounding_floor<decltype(exec), view> floor(name, exec, K);
    for (std::size_t j = 0; j < values.size(); ++j) {
      // The vector has unit mass, so its value is x^H K x.
      if (std::abs(values[j]) < floor(vectors.column(j)) * blas::nrm2(exec, vectors.column(j)))
        return true;
    }
    return false;
  }
};

CUSP_NAMESPACE_END
