// A few lines for each solver and preconditioner. The manual quotes them.
#include <cusp/eigen/lanczos.h>
#include <cusp/gallery/poisson.h>
#include <cusp/krylov/bicg.h>
#include <cusp/krylov/bicgstab_m.h>
#include <cusp/krylov/cg_m.h>
#include <cusp/krylov/cr.h>
#include <cusp/krylov/fgmres.h>
#include <cusp/krylov/gmres.h>
#include <cusp/krylov/lsqr.h>
#include <cusp/krylov/minres.h>
#include <cusp/precond/aggregation/smoothed_aggregation.h>
#include <cusp/precond/ainv.h>
#include <cusp/precond/block_jacobi.h>
#include <cusp/precond/chebyshev.h>
#include <cusp/precond/ic0.h>
#include <cusp/precond/ilu0.h>
#include <cusp/relaxation/jacobi.h>

using space = cusp::device_memory;
using matrix = cusp::csr_matrix<int, double, space>;
using vector = cusp::array1d<double, space>;

// Reports a solve, and starts afresh.
void report(const char* name, vector& x, const vector& b, cusp::monitor<double>& monitor) {
  std::cout << name << ": " << monitor.status() << "\n";
  cusp::blas::fill(x, 0);
  monitor.reset(b);
}

void solvers(const matrix& A, vector& x, const vector& b) {
  //! [cg]
  cusp::monitor<double> monitor(b, 1000, 1e-8);
  //! [diagonal]
  const cusp::precond::diagonal<double, space> M(A);
  cusp::krylov::cg(A, x, b, monitor, M);
  //! [diagonal]
  //! [cg]
  report("CG", x, b, monitor);
  //! [cr]
  cusp::krylov::cr(A, x, b, monitor);
  //! [cr]
  report("CR", x, b, monitor);
  //! [minres]
  cusp::krylov::minres(A, x, b, monitor);
  //! [minres]
  report("MINRES", x, b, monitor);
  //! [bicg]
  matrix At;
  cusp::adjoint(A, At);
  cusp::krylov::bicg(A, At, x, b, monitor);
  //! [bicg]
  report("BiCG", x, b, monitor);
  //! [gmres]
  cusp::krylov::gmres(A, x, b, 30, monitor, M);
  //! [gmres]
  report("GMRES", x, b, monitor);
  //! [fgmres]
  cusp::krylov::fgmres(A, x, b, 30, monitor, M);  // M may differ from call to call.
  //! [fgmres]
  report("flexible GMRES", x, b, monitor);
  //! [lsqr]
  cusp::krylov::lsqr(A, x, b, monitor);
  //! [lsqr]
  report("LSQR", x, b, monitor);
}

void several_systems(const matrix& A, const vector& b) {
  cusp::monitor<double> monitor(b, 1000, 1e-8);
  //! [cg_m]
  const vector sigma{0.1, 1, 10};
  vector x(A.num_rows * sigma.size());
  cusp::krylov::cg_m(A, x, b, sigma, monitor);
  //! [cg_m]
  report("shifted CG", x, b, monitor);
  //! [bicgstab_m]
  cusp::krylov::bicgstab_m(A, x, b, sigma, monitor);
  //! [bicgstab_m]
  report("shifted BiCGStab", x, b, monitor);

  //! [block_monitor]
  cusp::array2d<double, space, cusp::column_major> X(A.num_rows, 2), B(A.num_rows, 2, 1.0);
  cusp::block_monitor<double> monitors(B, 1000, 1e-8);
  cusp::krylov::cg(A, X, B, monitors);
  for (const auto& column : monitors) std::cout << "a column: " << column.status() << "\n";
  //! [block_monitor]
}

void preconditioners(const matrix& A, vector& x, const vector& b) {
  cusp::monitor<double> monitor(b, 1000, 1e-8);
  const auto solve_with = [&](const char* name, const auto& M) {
    //! [bicgstab]
    cusp::krylov::bicgstab(A, x, b, monitor, M);
    //! [bicgstab]
    report(name, x, b, monitor);
  };
  //! [ilu0]
  const cusp::precond::ilu0<double, space> ilu(A);
  //! [ilu0]
  solve_with("ILU(0)", ilu);
  //! [ic0]
  const cusp::precond::ic0<double, space> cholesky(A, 0.01);
  //! [ic0]
  solve_with("IC(0)", cholesky);
  //! [ainv]
  const cusp::precond::scaled_bridson_ainv<double, space> inverse(A, 0.05);
  //! [ainv]
  solve_with("AINV", inverse);
  //! [chebyshev]
  const cusp::precond::chebyshev<double, space> polynomial(A, 5);
  //! [chebyshev]
  solve_with("Chebyshev", polynomial);
  //! [block_jacobi]
  const cusp::precond::block_jacobi<double, space> blocks(A, 3);
  //! [block_jacobi]
  solve_with("block Jacobi", blocks);
  //! [smoothed_aggregation]
  const cusp::precond::aggregation::smoothed_aggregation<int, double, space> M(A);
  cusp::krylov::cg(A, x, b, monitor, M);
  //! [smoothed_aggregation]
  report("multigrid", x, b, monitor);
}

void others(const matrix& A, vector& x, const vector& b) {
  //! [jacobi]
  cusp::relaxation::jacobi<double, space> sweep(A, 2.0 / 3);
  sweep(A, b, x);
  //! [jacobi]
  std::cout << "after a sweep x begins with " << x[0] << "\n";

  //! [triangular_solve]
  const cusp::triangular_solver<double, space> solve(A, cusp::triangle::lower);
  solve(b, x);
  //! [triangular_solve]
  std::cout << "substitution begins with " << x[0] << " and " << x[1] << "\n";

  //! [lanczos]
  cusp::array1d<double, cusp::host_memory> largest(1);
  cusp::eigen::lanczos(A, largest);
  //! [lanczos]
  std::cout << "the largest eigenvalue is " << std::setprecision(4) << largest[0] << "\n";
}

int main() {
  matrix A;
  cusp::gallery::poisson5pt(A, 9, 9);
  vector x(A.num_rows), b(A.num_rows, 1.0);
  solvers(A, x, b);
  several_systems(A, b);
  preconditioners(A, x, b);
  others(A, x, b);
}
