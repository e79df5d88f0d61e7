// The ends of a distributed pencil's spectrum, by LOBPCG. Every call is collective.
#pragma once

#include <cusp/distributed/detail/same_options.h>
#include <cusp/eigen/detail/choice/operands.h>
#include <cusp/eigen/detail/choice/results.h>
#include <cusp/eigen/detail/definiteness.h>
#include <cusp/eigen/detail/lobpcg_search.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

inline void check_distributed_options(const eigen::options& o) {
  using eigen::method_kind;
  if (o.which != eigen::part::smallest && o.which != eigen::part::largest)
    fail(eigen_name, "of a distributed matrix it finds only the smallest or the largest values");
  if (o.method != method_kind::automatic && o.method != method_kind::lobpcg)
    fail(eigen_name, "the method ", to_string(o.method), " takes no distributed matrix");
  if (o.skip_zero) fail(eigen_name, "a distributed matrix needs its zero modes in null_space");
  const preconditioner_kind kind = o.solver.preconditioner;
  if (kind > preconditioner_kind::none && kind != preconditioner_kind::amg &&
      kind != preconditioner_kind::user)
    fail(eigen_name, "over MPI the preconditioner is amg, none or your own, not ", to_string(kind));
}

// The request's operators act on this rank's rows. V is in double precision.
template <class V, class Space>
struct distributed_eigen_engine {
  using Context = context_in<Space>;

  mpi_ranks& ranks;
  const distributed::layout& layout;
  preconditioner_kind kind;  // Of the one in the hints.

  eigen_result operator()(const eigen_request& request) const {
    const stopwatch clock;
    const Context context = typed<Space>(request.context);
    const eigen::options& options = request.options;
    const std::size_t rows = layout.local_size();
    // A rank that has thrown waits at a sum of a fixed length, so each long one follows such a sum.
    const auto sum = [&](double* values, std::size_t count) {
      ranks.agree();
      ranks.sum_each(cpu_context{}, values, count);
    };
    pencil<V, Context> problem({eigen_name, context, rows, layout.size(), layout.first(), sum},
                               map_of<V>(context, request.K.apply, rows),
                               map_of<V>(context, request.M ? request.M->apply : nullptr, rows));
    if (request.was_single) problem.epsilon = FLT_EPSILON;
    require_definite_pencil(problem);
    found_pairs<V, Context> found(
        problem, {*options.tolerance, options.absolute_tolerance, problem.epsilon});
    found.exclude(own_rows_of("null_space", problem, request.hints.null_space));
    require_room(found, options.count);
    found.start_from(own_rows_of("the guess", problem, request.hints.guess));

    eigen_result result;
    eigen::report& report = result.report;
    eigen_progress progress{*options.max_iterations, options.solver.on_progress};
    lobpcg_search<V, Context> search{found, map_of<V>(context, request.hints.preconditioner, rows),
                                     progress};
    if (kind == preconditioner_kind::amg && !has_definite_multigrid(problem, search.preconditioner))
      search.preconditioner = {};
    const wanted_values wanted{options.which, options.count};
    report.status = wanted.count == 0 ? solver_status::converged : search.run(wanted);
    if (report.status == solver_status::not_finite) {
      eigenpairs<V, Context>::not_finite(context, rows, wanted.count).store_in(context, result);
    } else {
      if (!report.converged()) found.take_unsettled();
      chosen_pairs(found, {wanted}).store_in(context, result);
    }
    context.wait();
    report.tolerance = found.tolerance.held();
    report.method = eigen::method_kind::lobpcg;
    report.preconditioner = search.preconditioner ? kind : preconditioner_kind::none;
    report.reason = "the matrix is distributed";
    report.iterations = progress.iterations;
    report.products = progress.products;
    report.history = std::move(search.history);
    report.seconds = clock.seconds();
    return result;
  }

 private:
  // A rank with no rows may give an empty array.
  block_storage<V, Context> own_rows_of(const char* name, const pencil<V, Context>& problem,
                                        engine_dense given) const {
    const std::size_t count = ranks.sum(longest{problem.rows == 0 ? 0 : given.columns}).length;
    if (problem.rows == 0) given = {0, count};
    if (given.columns != count) fail(eigen_name, name, " has ", count, " columns on another rank");
    return columns_of(name, problem, given);
  }

  // LOBPCG may skip pairs unless its preconditioner is definite. A smooth mode with negative
  // curvature is among the largest of multigrid's, so few steps show it.
  static bool has_definite_multigrid(const pencil<V, Context>& problem, const block_map<V>& T) {
    return problem.is_finite() && problem.K.empty_rows == 0 &&
           !has_negative_curvature(problem, problem.K, 20, problem.epsilon) &&
           !has_negative_curvature(problem, problem.with_sizes(T), 10, FLT_EPSILON);
  }
};

CUSP_NAMESPACE_END
