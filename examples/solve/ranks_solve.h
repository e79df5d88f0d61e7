// A solve over several ranks: Schwarz, around the preconditioner that cusp::solver would make.
#pragma once

#include <cusp/distributed/schwarz.h>
#include <cusp/solver.h>

#include "problem.h"

// Rounding can leave the true residual a little above the one that a solver updates. Starting again
// from x mends that, unless precision has run out.
template <class Monitor, class Solve>
static void solve_until_true(Monitor& monitor, Solve solve) {
  double before = HUGE_VAL;
  for (solve(); monitor.residual_norm() <= monitor.tolerance() &&
                monitor.true_residual_norm() > monitor.tolerance() &&
                monitor.true_residual_norm() < before / 2;
       solve()) {
    before = monitor.true_residual_norm();
  }
}

template <class V, class Space>
static cusp::solver_attempt attempt_on_ranks(const cusp::distributed::csr_matrix<int, V, Space>& A,
                                             cusp::distributed::array1d<V, Space>& x,
                                             const cusp::distributed::array1d<V, Space>& b,
                                             method how, const ranks_plan& plan,
                                             const cusp::solver_options& options) {
  using with = cusp::preconditioner_kind;
  cusp::detail::stopwatch clock;
  const cusp::detail::candidate choice{how.solver, how.precond, plan.reason};
  cusp::solver_attempt result = choice.begin_attempt();
  const double b_norm = cusp::blas::nrm2(b);
  const double unit = b_norm == 0 ? 1 : b_norm;
  cusp::monitor<V> monitor(b, cusp::detail::iteration_limit(options, A.num_rows),
                           *options.tolerance, options.absolute_tolerance);
  cusp::detail::progress_watch watch(choice, options.restart, monitor.tolerance());
  bool is_given_up = false;
  monitor.on_progress([&](std::size_t iteration, double norm) {
    result.history.emplace_back(iteration, norm / unit);
    is_given_up |= watch.is_hopeless(iteration, norm);
    if (is_given_up) monitor.stop();
  });
  const auto solve = [&](auto call) {
    result.setup_seconds = clock.lap();
    solve_until_true(monitor, call);
    result.solve_seconds = clock.lap();
  };
  if (how.solver == cusp::method_kind::cg && how.precond == with::jacobi) {  // Which CG fuses.
    const cusp::precond::diagonal<V, Space> M(A);
    solve([&] { cusp::krylov::cg(A, x, b, monitor, M); });
  } else {
    cusp::distributed::schwarz_options coarse;
    if (!plan.corrects_coarsely || how.precond == with::none || how.precond == with::jacobi)
      coarse.coarse_size = 0;
    const cusp::distributed::schwarz<cusp::detail::chosen_preconditioner<int, V, Space>> M(
        A, coarse, choice, options);
    solve(
        [&] { cusp::detail::iterate(Space{}, how.solver, options.restart, A, x, b, monitor, M); });
  }
  using status = cusp::solver_status;
  result.iterations = monitor.iteration_count();
  result.relative_residual = monitor.true_residual_norm() / unit;
  result.status = monitor.true_residual_norm() <= monitor.tolerance() ? status::converged
                  : monitor.status() == status::converged             ? status::precision_limit
                  : is_given_up                                       ? status::stagnation
                                                                      : monitor.status();
  return result;
}

// Tries the methods in turn, for as long as another might do better.
template <class Space, class Rows, class X, class B>
static cusp::solver_report solve_on_ranks(const Rows& rows, X own_x, const B& own_b,
                                          const ranks_plan& plan,
                                          const cusp::solver_options& options) {
  using V = typename X::value_type;
  using status = cusp::solver_status;
  const cusp::distributed::csr_matrix<int, V, Space> A(MPI_COMM_WORLD, rows);
  cusp::distributed::array1d<V, Space> x(A.layout()), b(A.layout());
  cusp::blas::copy(own_b, b);
  cusp::solver_report report;
  report.tolerance = *options.tolerance;
  cusp::solver_attempt& best = report;
  for (const method& how : plan.methods) {
    cusp::blas::copy(own_x, x);
    try {
      report.attempts.push_back(attempt_on_ranks(A, x, b, how, plan, options));
    } catch (const cusp::invalid_input_exception&) {
      if (options.preconditioner != cusp::preconditioner_kind::automatic ||
          plan.methods.size() == 1)
        throw;
      continue;
    }
    const cusp::solver_attempt& last = report.attempts.back();
    if (report.attempts.size() == 1 || cusp::detail::is_worse(best, last)) best = last;
    if (last.converged() || last.relative_residual < 1e-13 ||
        (last.status == status::iteration_limit && options.max_iterations))
      break;
  }
  if (report.converged()) cusp::blas::copy(x, own_x);
  report.columns = {best};
  return report;
}
