/// \file
/// Convection and diffusion in two dimensions.
#pragma once

#include <cusp/gallery/detail/conductances.h>

CUSP_NAMESPACE_BEGIN_IN(gallery)

/// The double-glazing problem on m x m upwind finite volumes: a wind that circles in a square, one
/// of whose walls is hot. The Peclet number is 4 / `diffusivity`. A is unsymmetric, and b is any
/// array1d.
/// \throws invalid_input_exception if m is under 2, or the diffusivity is not positive.
template <class Matrix, class Array>
void convection(Matrix& A, Array& b, std::size_t m, double diffusivity = 1e-5) {
  using namespace detail;
  const char* const function = "cusp::gallery::convection";
  require_cells(function, m, 2);
  require_positive(function, "the diffusivity", diffusivity);
  conductances<typename Matrix::index_type> system(function, checked_product(function, m, m), 2);
  // The stream function is the product of two of these, at a cell's corner.
  const auto arch = [&](std::size_t line) {
    return 1 - std::pow(2 * static_cast<double>(line) / static_cast<double>(m) - 1, 2);
  };
  const auto add_face = [&](std::size_t from, std::size_t to, double flux) {
    system.draw(from, to, diffusivity + larger(-flux, 0.0));
    system.draw(to, from, diffusivity + larger(flux, 0.0));
  };
  for (std::size_t cell = 0; cell < m * m; ++cell) {
    const std::size_t x = cell % m;
    const std::size_t y = cell / m;
    if (x + 1 < m) add_face(cell, cell + 1, arch(x + 1) * (arch(y) - arch(y + 1)));
    if (y + 1 < m) add_face(cell, cell + m, arch(y + 1) * (arch(x + 1) - arch(x)));
    if (x == 0 || x + 1 == m) system.hold(cell, 2 * diffusivity, x == 0 ? 0 : 1);
    if (y == 0 || y + 1 == m) system.hold(cell, 2 * diffusivity);
  }
  system.deliver(A, b);
}

CUSP_NAMESPACE_END
