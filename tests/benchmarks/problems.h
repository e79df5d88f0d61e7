// The linear systems on which multigrid is timed.
#pragma once

#include <cusp/gallery/convection.h>
#include <cusp/gallery/diffusion.h>
#include <cusp/gallery/elasticity.h>
#include <cusp/gallery/porous_media.h>
#include <cusp/gallery/unstructured.h>
#include <cusp/krylov/bicgstab.h>
#include <cusp/krylov/cg.h>
#include <cusp/precond/aggregation/options.h>
#include <cusp/precond/aggregation/rigid_body_modes.h>

#include "matrices.h"

namespace bench {
inline namespace CUSP_BACK_END {

constexpr const char* problem_kinds[] = {"poisson7",     "varcoef27",
                                         "block3",       "mesh",
                                         "unstructured", "tetrahedra",
                                         "stretched",    "reservoir",
                                         "rotated",      "jumps",
                                         "convection",   "graph",
                                         "elasticity",   "elasticity with modes"};

template <class Space>
struct amg_problem {
  cusp::csr_matrix<int, double, Space> A;
  cusp::array1d<double, Space> b;
  cusp::array2d<double, Space> modes;  // It is empty if none are given.
  bool is_symmetric = true;
  static constexpr std::size_t most_iterations = 3000;

  amg_problem(const std::string& kind, const options& o) {
    namespace gallery = cusp::gallery;
    const auto side = [&](double full, int dimensions) {
      return static_cast<std::size_t>(
          std::max(4L, std::lround(full * std::pow(o.size, 1.0 / dimensions))));
    };
    if (kind == "unstructured") {
      gallery::unstructured_poisson(A, b, side(1048, 2), o.seed);
    } else if (kind == "tetrahedra") {
      gallery::tetrahedral_poisson(A, b, side(110, 3), o.seed);
    } else if (kind == "stretched") {
      gallery::diffusion<gallery::FE>(A, side(1414, 2), side(1414, 2), 1e-8, 0);
    } else if (kind == "reservoir") {
      gallery::reservoir(A, b, side(75, 3), side(277, 3), side(107, 3), o.seed);
    } else if (kind == "rotated") {
      gallery::diffusion<gallery::FE>(A, side(1414, 2), side(1414, 2), 1e-3);
    } else if (kind == "jumps") {
      gallery::inclusions(A, b, side(128, 3), 1e6, o.seed);
    } else if (kind == "convection") {
      gallery::convection(A, b, side(1200, 2));
      is_symmetric = false;
    } else if (kind == "graph") {
      gallery::power_law_laplacian(A, side(1.2e6, 1), 1e-3, o.seed);
    } else if (kind.rfind("elasticity", 0) == 0) {
      cusp::array2d<double, Space> coordinates;
      gallery::elasticity(A, coordinates, side(272, 3), side(35, 3), side(35, 3));
      if (kind != "elasticity") cusp::precond::aggregation::rigid_body_modes(coordinates, modes);
      cusp::array1d<double, cusp::host_memory> weight(A.num_rows);
      for (std::size_t row = 2; row < weight.size(); row += 3) weight[row] = -1;
      b = weight;
    } else {
      A = make_matrix(kind, o);
    }
    if (b.empty()) b = cusp::random_array<double>(A.num_rows, o.seed);
  }

  template <class Multigrid>
  Multigrid set_up() const {
    if (modes.num_rows == 0) return Multigrid(A);
    if constexpr (std::is_constructible_v<Multigrid, cusp::precond::aggregation::options>) {
      cusp::precond::aggregation::options by_nodes;  // Only amg finds them by itself.
      by_nodes.block_size = 3;
      return Multigrid(A, modes, by_nodes);
    } else {
      return Multigrid(A, modes);
    }
  }

  // From zero to a residual of 1e-8. It returns the iterations.
  template <class Preconditioner>
  std::size_t solve(const Preconditioner& M, cusp::array1d<double, Space>& x) const {
    cusp::blas::fill(x, 0);
    cusp::monitor<double> monitor(b, most_iterations, 1e-8);
    is_symmetric ? cusp::krylov::cg(A, x, b, monitor, M)
                 : cusp::krylov::bicgstab(A, x, b, monitor, M);
    return monitor.iteration_count();
  }
};

}  // namespace CUSP_BACK_END
}  // namespace bench
