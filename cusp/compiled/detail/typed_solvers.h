// The solver, the preconditioner and the eigensolver of the C interface, for one pair of types.
#pragma once

#include <cusp/compiled/detail/user_matrix.h>
#include <cusp/eigen/lobpcg.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V>
class typed_solver final : public cusp_solver {
  using csr = csr_matrix<I, V, unit_space>;

 public:
  typed_solver(std::shared_ptr<const csr> A, const solver_options& options, const cusp_hints& hints,
               bool is_short_lived)
      : rows_(A->num_rows),
        columns_(A->num_cols),
        is_short_lived_(is_short_lived),
        first_matrix_(std::move(A)),
        solver_(matrix_use::borrowed_and_checked, policy_of(thread_context()), *first_matrix_,
                options, copied_hints<V>(hints)) {}

  // It has used one stream only, so its memory can return in that stream's order.
  ~typed_solver() override {
    if (!is_short_lived_) return;
    [[maybe_unused]] const auto pooled = pool_arrays(thread_context());
    solver_ = {};
  }

  solver_report solve(std::size_t count, const void* b, void* x) override {
    return solve_for_user(solver_, rows_, columns_, count, b, x);
  }

  void update_values(const cusp_arrays& arrays) override {
    solver_.update_values(policy_of(thread_context()), *user_matrix<I, V>(arrays).container(true));
    first_matrix_.reset();
  }

 private:
  std::size_t rows_, columns_;
  bool is_short_lived_;
  std::shared_ptr<const csr> first_matrix_;  // The solver refers to it until its first update.
  solver<I, V, unit_space> solver_;
};

template <class I, class V>
chosen_preconditioner<I, V, unit_space> preconditioner_for(
    const csr_matrix<I, V, unit_space>& A, preconditioner_kind kind, const solver_options& options,
    const solver_hints<V, unit_space>& hints) {
  const unit_context context = thread_context();
  require_square(library_name, A);
  check_options(library_name, options, A.num_rows, A.num_cols);
  [[maybe_unused]] const auto pooled = pool_arrays(context);
  chosen_preconditioner<I, V, unit_space> M(policy_of(context), A, {method_kind::cg, kind, ""},
                                            options, modes_from(context, hints, A.num_cols));
  context.wait();
  return M;
}

template <class I, class V>
class typed_preconditioner final : public cusp_preconditioner {
 public:
  typed_preconditioner(const csr_matrix<I, V, unit_space>& A, const solver_options& options,
                       const cusp_hints& hints)
      : M_(preconditioner_for(A,
                              options.preconditioner == preconditioner_kind::automatic
                                  ? preconditioner_kind::amg
                                  : options.preconditioner,
                              options, copied_hints<V>(hints))) {}

  void apply(std::size_t count, const void* x, void* y) const override {
    const user_array<const V> input("x", x, M_.num_cols, count);
    const user_array<V> output("y", y, M_.num_rows, count, false);
    output.require_apart_from(input);
    for (std::size_t j = 0; j < count; ++j)
      M_(policy_of(thread_context()), input.column(j), output.column(j));
    output.write_back();
  }

 private:
  chosen_preconditioner<I, V, unit_space> M_;
};

// Multigrid stands for the inverse, which leads to the smallest pairs only of a definite matrix.
template <class I, class V>
bool suits_multigrid(const csr_matrix<I, V, unit_space>& K) {
  const matrix_census rows = row_survey<unit_space>(thread_context(), K).census;
  const double positive = rows.count(equation_kind::positive);
  return positive + rows.count(equation_kind::fixed) == static_cast<double>(K.num_rows) &&
         rows.deficient <= 0.75 * positive;
}

template <class I, class V>
solver_report find_eigenpairs(const csr_matrix<I, V, unit_space>& K,
                              const csr_matrix<I, V, unit_space>* mass,
                              const compiled::detail::eigenproblem& problem,
                              const solver_options& options, const cusp_hints& given_hints) {
  using with = preconditioner_kind;
  using Real = real_t<V>;
  const auto exec = policy_of(thread_context());
  stopwatch clock;
  require_square(library_name, K);
  solver_report report;
  report.tolerance = options.tolerance.value_or(sizeof(Real) == sizeof(float) ? 1e-4 : 1e-8);
  report.preconditioner = options.preconditioner != with::automatic ? options.preconditioner
                          : !problem.largest && suits_multigrid(K)  ? with::amg
                                                                    : with::none;
  report.reason = "LOBPCG finds the pairs at one end of the spectrum";
  const auto hints = copied_hints<V>(given_hints);
  const auto T = preconditioner_for(K, report.preconditioner, options, hints);
  report.setup_seconds = clock.lap();

  monitor<V> watch(exec, range<const V*>{}, options.max_iterations.value_or(2000),
                   static_cast<Real>(report.tolerance),
                   static_cast<Real>(options.absolute_tolerance));
  watch.on_progress([&](std::size_t iteration, double norm) {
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
  vectors.write_back();
  thread_context().wait();
  std::copy(values.begin(), values.end(), problem.values);
  report.iterations = watch.iteration_count();
  report.relative_residual = watch.true_residual_norm();
  report.solve_seconds = clock.lap();
  return report;
}

CUSP_NAMESPACE_END
