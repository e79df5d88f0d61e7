/// \file
/// The near-nullspace vectors of elasticity.
#pragma once

#include <cusp/array2d.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The rotations are about the first node, so that far-off coordinates lose no digits.
template <class Coordinates>
struct rigid_motion {
  using T = typename Coordinates::value_type;
  Coordinates points;

  CUSP_HOST_DEVICE T operator()(std::size_t row, std::size_t mode) const {
    const std::size_t dimensions = points.columns, node = row / dimensions, axis = row % dimensions;
    if (mode < dimensions) return T(mode == axis ? 1 : 0);
    const std::size_t from = mode - dimensions, to = (from + 1) % dimensions;
    if (axis == from) return points(0, to) - points(node, to);
    return axis == to ? points(node, from) - points(0, from) : T{};
  }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(precond::aggregation)

/// Makes B, an array2d, the translations and rotations of the nodes whose coordinates are the rows
/// of an array2d: 3 columns in two dimensions, and 6 in three. A node's unknowns are adjacent.
/// \snippet multigrid.cpp modes
template <class Policy, class Coordinates, class Modes>
void rigid_body_modes(const any_policy<Policy>& exec, const Coordinates& coordinates, Modes&& B) {
  const char* const function = "cusp::precond::aggregation::rigid_body_modes";
  const auto points = detail::elements_of(function, coordinates);
  if (points.columns != 2 && points.columns != 3)
    detail::fail(function, "a node has 2 or 3 coordinates, but there are ", points.columns,
                 " columns");
  detail::assign_dense(detail::context_for<Coordinates, Modes>(function, exec), B,
                       points.rows * points.columns, points.columns == 2 ? 3 : 6,
                       detail::rigid_motion<std::decay_t<decltype(points)>>{points}, false);
}

/// `rigid_body_modes` with no policy: it runs where the operands are.
template <class Coordinates, class Modes>
void rigid_body_modes(const Coordinates& coordinates, Modes&& B) {
  aggregation::rigid_body_modes(detail::default_policy<Coordinates, Modes>{}, coordinates, B);
}

CUSP_NAMESPACE_END
