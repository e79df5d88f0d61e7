// The solve itself, the same for the GPU and the CPU.
#pragma once

#include <cusp/csr_matrix.h>
#include <cusp/krylov/cg.h>
#include <cusp/precond/diagonal.h>

#include "problem.h"
#include "stopwatch.h"

// Rounding can leave the true residual a little above the one that CG updates. Starting again from
// x mends that, unless precision has run out.
template <class Monitor, class Solve>
static void solve_until_true(Monitor& monitor, Solve solve) {
  double before = std::numeric_limits<double>::infinity();
  for (solve(); monitor.converged() && monitor.true_residual_norm() > monitor.tolerance() &&
                monitor.true_residual_norm() < before / 2;
       solve()) {
    before = monitor.true_residual_norm();
  }
}

template <class Space, class V>
static outcome solve_with(const linear_system& system, const settings& wanted) {
  const auto view = [](auto* first, std::size_t size) {
    return cusp::make_array1d_view(first, first + size);
  };
  const auto given = cusp::make_csr_matrix_view(
      system.order, system.order, system.entries, view(system.row_offsets, system.order + 1),
      view(system.column_indices, system.entries),
      view(static_cast<const V*>(system.values), system.entries));

  outcome result;
  stopwatch clock;
  const std::conditional_t<std::is_same_v<Space, cusp::host_memory>, decltype(given),
                           cusp::csr_matrix<int, V, Space>>
      A = given;
  const cusp::array1d<V, Space> b = view(static_cast<const V*>(system.b), system.order);
  cusp::array1d<V, Space> x(system.order);
  cusp::precond::diagonal<V, Space> M;
  if (wanted.uses_jacobi) M = A;
  const double b_norm = cusp::blas::nrm2(b), unit = b_norm == 0 ? 1 : b_norm;
  cusp::monitor<V> monitor(b, wanted.iteration_limit, wanted.tolerance);
  if (wanted.progress) {
    monitor.on_progress(
        [&](std::size_t iteration, double norm) { wanted.progress(iteration, norm / unit); });
  }
  result.setup_seconds = clock.lap();

  solve_until_true(monitor, [&] {
    wanted.uses_jacobi ? cusp::krylov::cg(A, x, b, monitor, M) : cusp::krylov::cg(A, x, b, monitor);
  });
  cusp::copy(x, view(static_cast<V*>(system.x), system.order));
  result.solve_seconds = clock.lap();

  result.is_solved = std::isfinite(b_norm) && monitor.true_residual_norm() <= monitor.tolerance();
  result.status = to_string(result.is_solved      ? cusp::solver_status::converged
                            : monitor.converged() ? cusp::solver_status::precision_limit
                                                  : monitor.status());
  result.iterations = monitor.iteration_count();
  result.relative_residual = monitor.true_residual_norm() / unit;
  return result;
}

template <class Space>
static outcome solve_in(const linear_system& system, const settings& wanted) {
  return system.is_complex ? solve_with<Space, cusp::complex<double>>(system, wanted)
                           : solve_with<Space, double>(system, wanted);
}
