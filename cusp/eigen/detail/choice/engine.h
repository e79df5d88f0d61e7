// The engine of an eigenproblem on one device.
#pragma once

#include <cusp/eigen/detail/choice/general.h>
#include <cusp/eigen/detail/choice/singular.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Whether the Hermitian methods serve a problem whose values were asked for as complex ones.
template <class V, class Context>
bool has_real_spectrum(const pencil<V, Context>& problem, const eigen::options& o) {
  const bool is_one_sided = o.which == eigen::part::above || o.which == eigen::part::below;
  if (is_one_sided || is_by_imaginary_part(o.which) || o.imaginary_shift != 0 ||
      o.method == eigen::method_kind::krylov_schur)
    return false;
  const double asymmetry = larger(problem.asymmetry(problem.K), problem.asymmetry(problem.M));
  return asymmetry < larger(100 * problem.epsilon, *o.tolerance / 1e4) &&
         !has_negative_curvature(problem, problem.M, 200, problem.epsilon);
}

template <class I, class V, class Space>
struct eigen_engine {
  using Context = context_in<Space>;
  using operand = eigen_operand<I, V, Space>;

  static eigen_result run(const eigen_request& request) {
    const stopwatch clock;
    const Context context = typed<Space>(request.context);
    const engine_matrix& K = request.K;
    check_shapes(request);
    const eigen::options options = checked_options(request.options, request.kind,
                                                   smaller(K.rows, K.columns), request.was_single);
    [[maybe_unused]] const auto pooled = pool_arrays(context);
    const auto show_progress = [&](std::size_t iterations, double residual) {
      [[maybe_unused]] const auto unpooled = stop_pooling(context);
      if (options.solver.on_progress) options.solver.on_progress(iterations, residual);
    };
    eigen_progress progress{*options.max_iterations, show_progress};
    eigen_result result;
    if (K.rows == 0 || (options.count == 0 && options.which != eigen::part::interval)) {
      result.report.status = solver_status::converged;
      result.vectors.rows = K.columns;
      result.left_vectors.rows = K.rows;
    } else if (request.kind == spectrum_kind::singular) {
      singular_choice<I, V, Space>(context, request, options, progress, result).run();
    } else {
      eigenproblem<I, V, Space> problem(
          context, K.rows, {context, K}, request.M ? operand(context, *request.M) : operand(),
          options, request.hints, request.was_single, progress, result.report);
      solve(problem, request.kind, result);
    }
    context.wait();
    result.report.iterations = progress.iterations;
    result.report.products = progress.products;
    result.report.seconds = clock.seconds();
    return result;
  }

 private:
  static void check_shapes(const eigen_request& request) {
    const engine_matrix& K = request.K;
    if (request.kind == spectrum_kind::singular) {
      if (request.M != nullptr) fail(eigen_name, "singular values take no mass matrix");
      return;
    }
    if (K.rows != K.columns)
      fail(eigen_name, "the matrix is ", K.rows, " x ", K.columns, ", but must be square");
    if (request.M != nullptr && (request.M->rows != K.rows || request.M->columns != K.rows)) {
      fail(eigen_name, "the matrix has order ", K.rows, ", but the mass matrix is ",
           request.M->rows, " x ", request.M->columns);
    }
    check_hints(request.hints, K.rows);
  }

  static void solve(eigenproblem<I, V, Space>& problem, spectrum_kind kind, eigen_result& result) {
    const Context& context = problem.context;
    const auto& operators = problem.operators;
    if (!operators.is_finite()) {
      const std::size_t count =
          problem.options.which == eigen::part::interval ? 0 : problem.options.count;
      eigenpairs<V, Context>::not_finite(context, problem.order(), count).store_in(context, result);
      result.report.status = solver_status::not_finite;
      result.report.reason = "a matrix holds a NaN or an infinity";
    } else if (kind == spectrum_kind::general && !has_real_spectrum(operators, problem.options)) {
      general_choice<I, V, Space>(problem).run().store_in(context, result);
    } else {
      if (kind == spectrum_kind::hermitian) require_hermitian(operators);
      const bool is_indefinite = kind == spectrum_kind::hermitian && is_mass_indefinite(operators);
      hermitian_choice<I, V, Space>(problem, is_indefinite)
          .run(kind == spectrum_kind::hermitian)
          .store_in(context, result);
    }
  }
};

CUSP_NAMESPACE_END
