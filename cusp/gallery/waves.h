/// \file
/// Maxwell's and Helmholtz's equations in a cube.
#pragma once

#include <cusp/array2d.h>
#include <cusp/complex.h>
#include <cusp/gallery/detail/box_of_cells.h>

CUSP_NAMESPACE_BEGIN_IN(gallery)

/// curl curl E + sigma E on the edges of a grid of m x m x m vertices in the unit cube. Sigma is
/// `conductivity` within a quarter of the centre along each axis, and 1 elsewhere. `gradient` and
/// `coordinates`, an array2d, get what precond::auxiliary_space needs. Each may be in any space.
/// \throws invalid_input_exception if m is under 4, or the conductivity is not positive.
template <class Matrix, class Gradient, class Coordinates>
void maxwell(Matrix& A, Gradient& gradient, Coordinates& coordinates, std::size_t m,
             double conductivity = 1) {
  using namespace detail;
  using I = typename Matrix::index_type;
  const char* const function = "cusp::gallery::maxwell";
  require_positive(function, "the conductivity", conductivity);
  const box_of_cells grid(function, {m, m, m});
  const std::size_t edges = checked_product(function, grid.count - m * m, 3);
  conductances<I> system(function, edges, 8);
  const double width = 1 / static_cast<double>(m - 1);
  array2d<double, host_memory> points(grid.count, 3);
  csr_matrix<I, double, host_memory> G(edges, grid.count, 2 * edges);
  array2d<std::size_t, host_memory> edge_from(grid.count, 3);
  std::size_t edge = 0;
  for (std::size_t v = 0; v < grid.count; ++v) {
    bool is_central = true;
    for (int axis = 0; axis < 3; ++axis) {
      points(v, axis) = width * static_cast<double>(grid.place(v, axis));
      is_central &= std::abs(points(v, axis) - 0.5) < 0.25;
    }
    for (int axis = 0; axis < 3; ++axis) {
      if (grid.place(v, axis) + 1 == m) continue;
      system.hold(edge, width * width * (is_central ? conductivity : 1));
      for (const std::size_t end : {0, 1}) {
        G.column_indices[2 * edge + end] = static_cast<I>(v + end * grid.stride(axis));
        G.values[2 * edge + end] = end == 0 ? -1 : 1;
      }
      edge_from(v, axis) = edge++;
      G.row_offsets[edge] = static_cast<I>(2 * edge);
    }
  }
  for (int first = 0; first < 3; ++first) {
    const int second = (first + 1) % 3;
    grid.for_each_face(first, [&](std::size_t v, std::size_t next) {
      if (grid.place(v, second) + 1 == m) return;
      // The first two edges run with the face's boundary, and the others against it.
      const std::size_t around[] = {edge_from(v, first), edge_from(next, second),
                                    edge_from(v + grid.stride(second), first),
                                    edge_from(v, second)};
      for (int k = 0; k < 16; ++k)
        system.add(around[k / 4], around[k % 4], (k / 4 < 2) == (k % 4 < 2) ? 1 : -1);
    });
  }
  system.deliver(A);
  cusp::convert(G, gradient);
  cusp::convert(points, coordinates);
}

/// The 7-point Helmholtz operator on m x m x m points, with absorbing walls. A is complex
/// symmetric.
/// \throws invalid_input_exception if m is under 4, or the points per wavelength are not positive.
template <class Matrix>
void helmholtz(Matrix& A, std::size_t m, double points_per_wavelength = 10) {
  using namespace detail;
  using I = typename Matrix::index_type;
  const char* const function = "cusp::gallery::helmholtz";
  require_positive(function, "the number of points per wavelength", points_per_wavelength);
  const box_of_cells grid(function, {m, m, m});
  conductances<I> system(function, grid.count, 3);
  grid.add_fluxes(system, [](std::size_t, int) { return 1.0; });
  csr_matrix<I, complex<double>, host_memory> built;
  system.deliver(built);
  const double phase = 4 * std::acos(0.0) / points_per_wavelength;
  for (std::size_t row = 0; row < grid.count; ++row) {
    const auto walls =
        static_cast<double>(7 - (built.row_offsets[row + 1] - built.row_offsets[row]));
    for (I k = built.row_offsets[row]; k < built.row_offsets[row + 1]; ++k) {
      if (built.column_indices[k] == static_cast<I>(row))
        built.values[k] -= phase * complex<double>(phase, walls);
    }
  }
  cusp::convert(built, A);
}

CUSP_NAMESPACE_END
