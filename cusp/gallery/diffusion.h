/// \file
/// Rotated anisotropic diffusion in two dimensions.
#pragma once

#include <cusp/gallery/stencil.h>

#include <cmath>

CUSP_NAMESPACE_BEGIN_IN(gallery)

struct disc_type {};       ///< The base of the discretisations.
struct FE : disc_type {};  ///< Bilinear finite elements.
struct FD : disc_type {};  ///< Finite differences.

/// A 9-point stencil on an m x n grid, for diffusion that is `eps` times as strong along one
/// direction, at angle `theta`, as across it.
/// \throws invalid_input_exception unless `Method` is FE or FD.
template <class Method, class Matrix>
void diffusion(Matrix& A, std::size_t m, std::size_t n, double eps = 1e-5,
               double theta = 0.78539816339744831) {
  const char* const function = "cusp::gallery::diffusion";
  if (!detail::is_one_of<Method, FE, FD>) detail::fail(function, "the method must be FE or FD");
  constexpr bool is_fe = std::is_same_v<Method, FE>;
  const double cc = std::cos(theta) * std::cos(theta), ss = std::sin(theta) * std::sin(theta);
  const auto along = [&](double own, double other) {
    return is_fe ? ((1 - 2 * eps) * own + (eps - 2) * other) / 3 : -(eps * own + other);
  };
  const double corner = is_fe ? -(eps + 1) / 6 : 0,
               skew = (eps - 1) * std::cos(theta) * std::sin(theta) / 2;

  using V = detail::value_t<Matrix>;
  std::vector<detail::stencil_point<V, 2>> points;
  for (const int dy : {-1, 0, 1}) {
    for (const int dx : {-1, 0, 1}) {
      const double weight = dx != 0 && dy != 0 ? corner + dx * dy * skew
                            : dx != 0          ? along(cc, ss)
                            : dy != 0          ? along(ss, cc)
                                               : (is_fe ? 4.0 / 3 : 2) * (eps + 1);
      points.push_back({{dx, dy}, static_cast<V>(static_cast<detail::real_t<V>>(weight))});
    }
  }
  detail::build_stencil_matrix(function, A, std::move(points), std::array{m, n});
}

CUSP_NAMESPACE_END
