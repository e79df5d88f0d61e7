// Takes an elastic beam from Jacobi to tuned multigrid; docs/multigrid.md walks through it.
#include <cusp/gallery/elasticity.h>
#include <cusp/krylov/cg.h>
#include <cusp/precond/aggregation/rigid_body_modes.h>
#include <cusp/precond/aggregation/smoothed_aggregation.h>

int main() {
  namespace aggregation = cusp::precond::aggregation;
  using space = cusp::device_memory;
  using multigrid = aggregation::smoothed_aggregation<int, double, space>;
  cusp::csr_matrix<int, double, space> A;
  cusp::array2d<double, space> coordinates, modes;
  cusp::gallery::elasticity(A, coordinates, 80, 10, 10);
  const cusp::array1d<double, space> load(A.num_rows, 1);

  const auto solve = [&](const char* name, const auto& M) {
    cusp::array1d<double, space> x(A.num_rows, 0);
    cusp::monitor<double> monitor(load, 2000, 1e-6);
    cusp::krylov::cg(A, x, load, monitor, M);
    std::cout << name << ": " << monitor.status() << " after " << monitor.iteration_count()
              << " iterations\n";
  };
  solve("Jacobi", cusp::precond::diagonal<double, space>(A));
  solve("multigrid", multigrid(A));

  //! [modes]
  aggregation::options options;
  options.block_size = 3;
  solve("by nodes", multigrid(A, options));

  aggregation::rigid_body_modes(coordinates, modes);
  solve("with rotations", multigrid(A, modes, options));
  //! [modes]

  options.sweeps = 4;
  const multigrid tuned(A, modes, options);
  solve("with more smoothing", tuned);
  tuned.print();
}
