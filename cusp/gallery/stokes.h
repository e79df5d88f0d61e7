/// \file
/// Stokes flow in two dimensions.
#pragma once

#include <cusp/gallery/detail/conductances.h>

CUSP_NAMESPACE_BEGIN_IN(gallery)

/// The lid-driven cavity on a staggered grid of m x m cells. The unknowns are the 2 m (m - 1)
/// velocities on the inner faces, and then the m^2 pressures. A is symmetric with a zero pressure
/// block, and takes a constant pressure to zero. b is any array1d.
/// \throws invalid_input_exception if m is under 2.
template <class Matrix, class Array>
void stokes(Matrix& A, Array& b, std::size_t m) {
  using namespace detail;
  const char* const function = "cusp::gallery::stokes";
  require_cells(function, m, 2);
  const std::size_t faces = checked_product(function, m, m - 1);
  conductances<typename Matrix::index_type> system(function,
                                                   checked_product(function, m, 3 * m - 2), 3);
  const double width = 1 / static_cast<double>(m);
  for (std::size_t face = 0; face < 2 * faces; ++face) {
    const bool is_upright = face < faces;
    const std::size_t along = face % (m - 1);  // In the direction of its velocity.
    const std::size_t across = face % faces / (m - 1);
    if (along == 0) system.hold(face, 1);
    along + 2 < m ? system.connect(face, face + 1, 1) : system.hold(face, 1);
    if (across == 0) system.hold(face, 2);
    across + 1 < m ? system.connect(face, face + m - 1, 1)
                   : system.hold(face, 2, is_upright ? 1 : 0);
    const std::size_t behind = 2 * faces + (is_upright ? across * m + along : along * m + across);
    system.constrain(face, behind, -width);
    system.constrain(face, behind + (is_upright ? 1 : m), width);
  }
  system.deliver(A, b);
}

CUSP_NAMESPACE_END
