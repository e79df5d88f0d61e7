// The solve itself, the same for the GPU and the CPU.
#pragma once

#include <cusp/krylov/bicg.h>
#include <cusp/krylov/bicgstab.h>
#include <cusp/krylov/cg.h>
#include <cusp/krylov/cr.h>
#include <cusp/krylov/gmres.h>
#include <cusp/krylov/lsqr.h>
#include <cusp/krylov/minres.h>

#include "preconditioner.h"
#include "stopwatch.h"

// Rounding can leave the true residual a little above the one that a solver updates. Starting again
// from x mends that, unless precision has run out.
template <class Monitor, class Solve>
static void solve_until_true(Monitor& monitor, Solve solve) {
  double before = std::numeric_limits<double>::infinity();
  for (solve(); monitor.residual_norm() <= monitor.tolerance() &&
                monitor.true_residual_norm() > monitor.tolerance() &&
                monitor.true_residual_norm() < before / 2;
       solve()) {
    before = monitor.true_residual_norm();
  }
}

// GMRES never loses ground, so once it stands still for many cycles it will not recover.
struct stagnation {};

static inline void watch_for_stagnation(const std::vector<check_point>& history,
                                        std::size_t restart) {
  const std::size_t span = 20 * std::max<std::size_t>(restart, 50);
  if (history.size() > span && history.back().relative_residual >
                                   0.999 * history[history.size() - 1 - span].relative_residual) {
    throw stagnation{};
  }
}

template <class T>
static std::shared_ptr<const T> shared(T object) {
  return std::make_shared<const T>(std::move(object));
}

template <class Matrix, class Vector, class Monitor>
static std::function<void()> prepare_solver(const Matrix& A, Vector& x, const Vector& b,
                                            Monitor& monitor, const settings& wanted) {
  namespace krylov = cusp::krylov;
  using V = typename Matrix::value_type;
  using Space = typename Matrix::memory_space;
  const method how = wanted.how;
  if (how.solver == "cg" && how.precond == "jacobi") {  // Which the solver fuses into its steps.
    return [&, M = cusp::precond::diagonal<V, Space>(A)] { krylov::cg(A, x, b, monitor, M); };
  }
  const auto M = shared(preconditioner_for(A, wanted));
  if (how.solver == "cg") return [&, M] { krylov::cg(A, x, b, monitor, *M); };
  if (how.solver == "cr") return [&, M] { krylov::cr(A, x, b, monitor, *M); };
  if (how.solver == "minres") return [&, M] { krylov::minres(A, x, b, monitor, *M); };
  if (how.solver == "bicgstab") return [&, M] { krylov::bicgstab(A, x, b, monitor, *M); };
  if constexpr (std::is_same_v<typename Matrix::format, cusp::csr_format>) {
    if (needs_adjoint(how.solver)) {
      const auto At = std::make_shared<Matrix>();
      cusp::adjoint(A, *At);
      const auto Mt = shared(preconditioner_for(*At, wanted));
      if (how.solver == "bicg")
        return [&, At, M, Mt] { krylov::bicg(A, *At, x, b, monitor, *M, *Mt); };
      return [&, At, M, Mt] { krylov::lsqr(A, *At, x, b, monitor, *M, *Mt); };
    }
  }
  return [&, M] { krylov::gmres(A, x, b, wanted.restart, monitor, *M); };
}

// r is a work vector. The clock has run since the set-up began.
template <class Matrix, class Vector>
static outcome solve_and_measure(const Matrix& A, Vector& x, const Vector& b, Vector r,
                                 const settings& wanted, stopwatch clock) {
  outcome result;
  result.how = wanted.how;
  const double b_norm = cusp::blas::nrm2(b), unit = b_norm == 0 ? 1 : b_norm;
  // The relative tolerance also says when LSQR takes a matrix for singular, and a loose one would
  // call a solvable system's residual the least there is.
  const bool tests_singularity = wanted.how.solver == "lsqr" && A.num_rows == A.num_cols;
  const double relative = tests_singularity ? std::min(wanted.tolerance, 1e-8) : wanted.tolerance,
               absolute = std::isfinite(b_norm) ? (wanted.tolerance - relative) * b_norm : 0;
  cusp::monitor<typename Vector::value_type> monitor(b, wanted.iteration_limit, relative, absolute);
  monitor.on_progress([&](std::size_t iteration, double norm) {
    result.history.push_back({iteration, norm / unit});
    if (wanted.progress) wanted.progress(iteration, norm / unit);
    if (wanted.how.solver == "gmres") watch_for_stagnation(result.history, wanted.restart);
  });
  const auto solve = prepare_solver(A, x, b, monitor, wanted);
  result.setup_seconds = clock.lap();

  try {
    solve_until_true(monitor, solve);
    const bool met_tolerance = monitor.status() == cusp::solver_status::converged;
    result.status =
        to_string(met_tolerance ? cusp::solver_status::precision_limit : monitor.status());
  } catch (stagnation) {
    result.status = "stagnation";
  }
  cusp::multiply(A, x, r);
  cusp::blas::axpy(b, r, -1);
  result.relative_residual = cusp::blas::nrm2(r) / unit;
  result.solve_seconds = clock.lap();

  result.is_solved = result.relative_residual <= wanted.tolerance;
  if (result.is_solved) result.status = to_string(cusp::solver_status::converged);
  result.iterations = monitor.iteration_count();
  return result;
}

template <class Space, class V>
static outcome solve_with(const linear_system& system, const settings& wanted) {
  const auto view = [](auto* first, std::size_t size) {
    return cusp::make_array1d_view(first, first + size);
  };
  const stopwatch clock;
  const auto rows = cusp::make_csr_matrix_view(
      system.rows, system.columns, system.entries, view(system.row_offsets, system.rows + 1),
      view(system.column_indices, system.entries),
      view(static_cast<const V*>(system.values), system.entries));
  const auto right = view(static_cast<const V*>(system.b), system.rows);
#ifdef CUSP_SOLVE_HAS_MPI
  if (system.is_distributed) {
    using vector = cusp::distributed::array1d<V, Space>;
    const cusp::distributed::csr_matrix<int, V, Space> A(MPI_COMM_WORLD, rows);
    vector x(A.layout()), b(A.layout());
    cusp::blas::copy(right, b);
    outcome result = solve_and_measure(A, x, b, vector(A.layout()), wanted, clock);
    cusp::blas::copy(x, view(static_cast<V*>(system.x), system.rows));
    return result;
  }
#endif
  using vector = cusp::array1d<V, Space>;
  const cusp::csr_matrix<int, V, Space> A = rows;
  vector x(system.columns);
  outcome result = solve_and_measure(A, x, vector(right), vector(system.rows), wanted, clock);
  cusp::copy(x, view(static_cast<V*>(system.x), system.columns));
  return result;
}

template <class Space>
static outcome solve_in(const linear_system& system, const settings& wanted) {
  return system.is_complex ? solve_with<Space, cusp::complex<double>>(system, wanted)
                           : solve_with<Space, double>(system, wanted);
}
