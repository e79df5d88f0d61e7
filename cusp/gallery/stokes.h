/// \file
/// Stokes and Oseen flow in two dimensions.
#pragma once

#include <cusp/gallery/detail/conductances.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Matrix, class Array>
void driven_cavity(const char* function, Matrix& A, Array& b, std::size_t m, double reynolds) {
  require_cells(function, m, 2);
  const std::size_t faces = checked_product(function, m, m - 1);
  conductances<typename Matrix::index_type> system(function,
                                                   checked_product(function, m, 3 * m - 2), 3);
  const double width = 1 / static_cast<double>(m);
  for (std::size_t face = 0; face < 2 * faces; ++face) {
    const bool is_upright = face < faces;
    const std::size_t along = face % (m - 1);  // In the direction of its velocity.
    const std::size_t across = face % faces / (m - 1);
    const double first = 2 * width * static_cast<double>(along + 1) - 1;
    const double second = width * static_cast<double>(2 * across + 1) - 1;
    // Central differences for the wind (y (1 - x^2), -x (1 - y^2)) on [-1, 1]^2.
    const double turn = (is_upright ? 0.5 : -0.5) * reynolds * width;
    const auto blow = [&](std::size_t place, std::size_t count, std::size_t step, double wind) {
      if (place != 0) system.add(face, face - step, -turn * wind);
      if (place + 1 != count) system.add(face, face + step, turn * wind);
    };
    blow(along, m - 1, 1, second * (1 - first * first));
    blow(across, m, m - 1, -first * (1 - second * second));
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

CUSP_NAMESPACE_BEGIN_IN(gallery)

/// The lid-driven cavity on a staggered grid of m x m cells. The unknowns are the 2 m (m - 1)
/// velocities on the inner faces, and then the m^2 pressures. A is symmetric with a zero pressure
/// block, and takes a constant pressure to zero. b is any array1d.
/// \throws invalid_input_exception if m is under 2.
template <class Matrix, class Array>
void stokes(Matrix& A, Array& b, std::size_t m) {
  detail::driven_cavity("cusp::gallery::stokes", A, b, m, 0);
}

/// The same with convection by a vortex of speed 1, as in a Picard step for Navier-Stokes flow.
/// \throws invalid_input_exception if m is under 2, or the Reynolds number is not positive.
template <class Matrix, class Array>
void oseen(Matrix& A, Array& b, std::size_t m, double reynolds = 100) {
  detail::require_positive("cusp::gallery::oseen", "the Reynolds number", reynolds);
  detail::driven_cavity("cusp::gallery::oseen", A, b, m, reynolds);
}

CUSP_NAMESPACE_END
