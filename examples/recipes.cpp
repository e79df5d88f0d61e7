// Short answers to common problems; docs/recipes.md explains them.
#include <cusp/batch_solver.h>
#include <cusp/dia_matrix.h>
#include <cusp/direct_solver.h>
#include <cusp/eigen.h>
#include <cusp/gallery/convection.h>
#include <cusp/gallery/elasticity.h>
#include <cusp/gallery/poisson.h>
#include <cusp/gallery/porous_media.h>
#include <cusp/gallery/stokes.h>
#include <cusp/gallery/waves.h>
#include <cusp/krylov/cg.h>
#include <cusp/krylov/gmres.h>
#include <cusp/krylov/minres.h>
#include <cusp/precond/amg.h>
#include <cusp/precond/cpr.h>
#include <cusp/precond/diagonal.h>
#include <cusp/precond/field_split.h>
#include <cusp/precond/ilut.h>
#include <cusp/precond/shifted_multigrid.h>
#include <cusp/solver.h>

namespace {

using space = cusp::device_memory;
using matrix = cusp::csr_matrix<int, double, space>;
using host_matrix = cusp::coo_matrix<int, double, cusp::host_memory>;
using vector = cusp::array1d<double, space>;

void show(const char* name, const cusp::solver_report& report) {
  std::cout << name << ": " << report.status << ", by " << report.description() << "\n";
}

// The 5-point Laplacian on a square, with diagonal(row, neighbours) on its diagonal.
template <class Diagonal>
matrix square(int side, Diagonal diagonal) {
  host_matrix A;
  cusp::gallery::poisson5pt(A, side, side);
  const auto walls = [&](int at) { return at == 0 || at == side - 1 ? 1 : 0; };
  for (std::size_t k = 0; k < A.num_entries; ++k) {
    const int row = A.row_indices[k];
    if (row == A.column_indices[k])
      A.values[k] = diagonal(row, 4 - walls(row % side) - walls(row / side));
  }
  return A;
}

void pressure() {
  const matrix A = square(100, [](int, int neighbours) { return neighbours; });
  vector x(A.num_rows, 0), b(A.num_rows, 0);
  b.front() = 1;
  b.back() = -0.9999;
  //! [pressure]
  const cusp::solver_report report = cusp::solve(A, x, b);
  if (report.status == cusp::solver_status::least_squares)
    std::cout << "the sources missed the sinks by " << report.removed_from_b << " of |b|\n";
  //! [pressure]
}

void elasticity() {
  matrix A;
  cusp::array2d<double, space> coordinates;
  cusp::gallery::elasticity(A, coordinates, 40, 6, 6);
  vector x(A.num_rows, 0), b(A.num_rows, 1);
  //! [elasticity]
  cusp::solver_hints<double, space> hints;
  hints.coordinates = coordinates;
  show("beam", cusp::solve(A, x, b, "tolerance=1e-6 method=cg", hints));
  //! [elasticity]
}

void convection() {
  matrix A;
  vector b;
  cusp::gallery::convection(A, b, 100);
  vector x(A.num_rows, 0);
  //! [convection]
  show("convection", cusp::solve(A, x, b, "method=bicgstab"));
  //! [convection]
}

void stokes() {
  matrix A;
  vector b;
  cusp::gallery::stokes(A, b, 40);
  vector x(A.num_rows, 0);
  //! [stokes]
  show("cavity", cusp::solve(A, x, b, "method=gmres"));
  //! [stokes]

  cusp::blas::fill(x, 0);
  //! [field_split]
  cusp::precond::field_split_options options;
  options.form = cusp::precond::split_form::diagonal;
  const auto for_pressure = [](const matrix& S) {
    return cusp::precond::diagonal<double, space>(S);
  };
  const cusp::precond::field_split<double, space> M(A, options, {nullptr, for_pressure});
  cusp::monitor<double> monitor(b, 500, 1e-8);
  cusp::krylov::minres(A, x, b, monitor, M);
  //! [field_split]
  std::cout << "cavity, by hand: " << monitor.status() << "\n";
}

void navier_stokes() {
  matrix A;
  vector b;
  cusp::gallery::oseen(A, b, 40, 100);
  vector x(A.num_rows, 0);
  //! [oseen]
  show("vortex", cusp::solve(A, x, b, "preconditioner=field_split field_split.schur=commutator"));
  //! [oseen]
}

void maxwell() {
  matrix A, gradient;
  cusp::array2d<double, space> vertices;
  cusp::gallery::maxwell(A, gradient, vertices, 10, 1e6);
  vector x(A.num_rows, 0), b(A.num_rows, 1);
  //! [maxwell]
  cusp::solver_hints<double, space> hints;
  hints.gradient = gradient;
  hints.coordinates = vertices;
  show("eddy currents", cusp::solve(A, x, b, "method=cg", hints));
  //! [maxwell]
}

void reservoir() {
  matrix A;
  vector b;
  cusp::gallery::two_phase_flow(A, b, 20, 20, 4);
  vector x(A.num_rows, 0);
  cusp::monitor<double> monitor(b, 100, 1e-8);
  //! [cpr]
  const cusp::precond::cpr<double, space> M(A);
  cusp::krylov::gmres(A, x, b, 50, monitor, M);
  //! [cpr]
  std::cout << "oil and water: " << monitor.status() << ", in cells of " << M.block_size() << "\n";
}

void helmholtz() {
  using complex = cusp::complex<double>;
  cusp::csr_matrix<int, complex, space> A;
  cusp::gallery::helmholtz(A, 16);
  cusp::array1d<complex, space> x(A.num_rows, 0), b(A.num_rows, 1);
  cusp::monitor<complex> monitor(b, 200, 1e-8);
  //! [helmholtz]
  const cusp::precond::shifted_multigrid<complex, space> M(A);
  cusp::krylov::gmres(A, x, b, 50, monitor, M);
  //! [helmholtz]
  std::cout << "sound: " << monitor.status() << "\n";
}

void time_steps() {
  const auto matrix_at = [](int step) {
    return square(100, [=](int, int neighbours) { return neighbours + 0.01 / (step + 1); });
  };
  vector u(10000, 0), b(10000, 1);
  //! [time_steps]
  cusp::solver<int, double, space> solver(matrix_at(0), "tolerance=1e-6 preconditioner=amg");
  for (int step = 0; step < 3; ++step) {
    if (step != 0) solver.update_values(matrix_at(step));
    show("step", solver.solve(b, u));  // The last step's u is the guess.
  }
  //! [time_steps]
}

// A free membrane whose second half is twice as heavy.
void vibration() {
  const matrix K = square(30, [](int, int neighbours) { return neighbours; });
  cusp::dia_matrix<int, double, space> M(900, 900, 900, 1);
  cusp::blas::fill(M.values.values, 1);
  cusp::blas::fill(M.values.values.subarray(450, 450), 2);
  //! [vibration]
  cusp::eigen::hints<double, space> hints;
  hints.null_space = vector(K.num_rows, 1);
  cusp::array1d<double, cusp::host_memory> squares;
  cusp::array2d<double, space, cusp::column_major> modes;
  const auto report = cusp::eigen::solve(K, M, squares, modes, "count=3", hints);
  //! [vibration]
  std::cout << "membrane: " << report.status << std::setprecision(4);
  for (const double value : squares) std::cout << " " << std::sqrt(value);
  std::cout << "\n";
}

void stalls() {
  const matrix A = square(60, [](int, int) { return 3.7; });
  vector x(A.num_rows, 0), b(A.num_rows, 1);
  //! [stalls]
  const auto report = cusp::solve(A, x, b, "method=gmres preconditioner=jacobi max_iterations=100");
  if (!report.converged()) show("waves", report);
  show("waves", cusp::solve(A, x, b, "preconditioner=ilut ilut.drop_tolerance=1e-6 ilut.fill=50"));
  //! [stalls]

  cusp::blas::fill(x, 0);
  cusp::monitor<double> monitor(b, 100, 1e-8);
  //! [ilut]
  const cusp::precond::ilut<double, space> M(A, {1e-6, 50});
  cusp::krylov::gmres(A, x, b, 50, monitor, M);
  //! [ilut]
  std::cout << "waves, by hand: " << monitor.status() << "\n";
}

void factors() {
  const matrix A = square(30, [](int, int) { return 3.9; });
  vector x(A.num_rows), b(A.num_rows, 1);
  //! [direct]
  const cusp::direct_solver<double, space> factors(A);
  factors.solve(b, x);
  std::cout << "modes below the shift: " << factors.inertia().negative << "\n";
  //! [direct]

  cusp::direct_solver<double, space> in_steps;
  in_steps.analyze(A);
  if (in_steps.statistics().bytes < 1e9) in_steps.update_values(A);
  in_steps.transpose().solve(b, x);
}

void penalty() {
  const matrix A = square(30, [](int row, int neighbours) { return row < 30 ? 1e30 : neighbours; });
  vector x(A.num_rows, 0), b(A.num_rows, 0);
  cusp::blas::fill(b.subarray(0, 30), 1e30);
  //! [scale_rows]
  cusp::monitor<double> monitor(b, 1000, 1e-8);
  monitor.scale_rows(A, b);
  cusp::krylov::cg(A, x, b, monitor, cusp::precond::diagonal<double, space>(A));
  //! [scale_rows]
  std::cout << "penalty: " << monitor.status() << ", with " << x.back() << " at the far side\n";
}

// Each cell of a reacting flow has a system of its own, here with a reaction that grows by cell.
void cells() {
  const host_matrix pattern = square(5, [](int, int neighbours) { return neighbours; });
  const std::size_t count = 1000;
  cusp::array2d<double, cusp::host_memory> of_cells(count, pattern.num_entries);
  for (std::size_t cell = 0; cell < count; ++cell) {
    for (std::size_t k = 0; k < pattern.num_entries; ++k) {
      const bool is_diagonal = pattern.row_indices[k] == pattern.column_indices[k];
      of_cells(cell, k) = pattern.values[k] + (is_diagonal ? static_cast<double>(cell + 1) : 0);
    }
  }
  const cusp::array2d<double, space> values = of_cells;
  const cusp::array2d<double, space> b(count, pattern.num_rows, 1);
  cusp::array2d<double, space> x(count, pattern.num_rows, 0);
  //! [batch]
  cusp::batch_solver<int, double, space> solver(pattern);
  const cusp::batch_report report = solver.solve(values, b, x);  // A row of each for each system.
  //! [batch]
  std::cout << "cells: " << report.failures() << " failed, and the last has " << x.values.back()
            << "\n";
}

}  // namespace

int main() {
  std::cout << std::setprecision(2);
  pressure();
  elasticity();
  convection();
  stokes();
  navier_stokes();
  maxwell();
  reservoir();
  helmholtz();
  time_steps();
  vibration();
  stalls();
  factors();
  penalty();
  cells();
}
