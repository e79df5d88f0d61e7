// Solves problems of several kinds with amg; docs/multigrid.md walks through it.
#include <cusp/gallery/convection.h>
#include <cusp/gallery/diffusion.h>
#include <cusp/gallery/elasticity.h>
#include <cusp/gallery/porous_media.h>
#include <cusp/gallery/unstructured.h>
#include <cusp/krylov/bicgstab.h>
#include <cusp/krylov/cg.h>
#include <cusp/precond/aggregation/rigid_body_modes.h>
#include <cusp/precond/amg.h>

int main() {
  using space = cusp::device_memory;
  using amg = cusp::precond::amg<int, double, space>;
  cusp::csr_matrix<int, double, space> A;
  cusp::array1d<double, space> b;

  const auto solve = [&](const char* name, const auto& M, bool is_symmetric = true) {
    if (b.size() != A.num_rows) b.assign(A.num_rows, 1);
    cusp::array1d<double, space> x(A.num_rows, 0);
    cusp::monitor<double> monitor(b, 2000, 1e-6);
    if (is_symmetric) {
      cusp::krylov::cg(A, x, b, monitor, M);
    } else {
      cusp::krylov::bicgstab(A, x, b, monitor, M);
    }
    std::cout << name << ": " << monitor.status() << " after " << monitor.iteration_count()
              << " iterations\n";
  };

  cusp::gallery::reservoir(A, b, 20, 60, 24);
  //! [amg]
  amg M(A);
  M.print();
  //! [amg]
  solve("reservoir", M);

  cusp::gallery::reservoir(A, b, 20, 60, 24, 2);
  M.update_values(A);
  solve("another reservoir", M);

  cusp::gallery::diffusion<cusp::gallery::FE>(A, 150, 150, 1e-3);
  solve("rotated anisotropy", amg(A));

  cusp::gallery::convection(A, b, 150);
  solve("convection", amg(A), false);

  cusp::gallery::power_law_laplacian(A, 20000);
  solve("graph", amg(A));

  cusp::array2d<double, space> coordinates, modes;
  cusp::gallery::elasticity(A, coordinates, 80, 10, 10);
  solve("beam", amg(A));
  //! [modes]
  cusp::precond::aggregation::rigid_body_modes(coordinates, modes);
  solve("beam with its modes", amg(A, modes));
  //! [modes]
}
