/// \file
/// The near-nullspace vectors of elasticity.
#pragma once

#include <cusp/array2d.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class T>
struct centre_of_rotation {
  bool is_given = false;
  T point[3] = {};
};

// By default the rotations are about the first node, so that far-off coordinates lose no digits.
template <class Coordinates>
struct rigid_motion {
  using T = typename Coordinates::value_type;
  Coordinates points;
  centre_of_rotation<T> centre = {};

  CUSP_HOST_DEVICE T arm(std::size_t node, std::size_t axis) const {
    return points(node, axis) - (centre.is_given ? centre.point[axis] : points(0, axis));
  }

  CUSP_HOST_DEVICE T operator()(std::size_t row, std::size_t mode) const {
    const std::size_t dimensions = points.columns, node = row / dimensions, axis = row % dimensions;
    if (mode < dimensions) return T(mode == axis ? 1 : 0);
    const std::size_t from = mode - dimensions, to = (from + 1) % dimensions;
    if (axis == from) return T{} - arm(node, to);
    return axis == to ? arm(node, from) : T{};
  }
};

template <class Context, class Coordinates, class Modes>
void assign_motions(const char* function, const Context& context,
                    const rigid_motion<Coordinates>& motion, Modes& B) {
  const std::size_t dimensions = motion.points.columns;
  if (dimensions != 2 && dimensions != 3)
    fail(function, "a node has 2 or 3 coordinates, but there are ", dimensions, " columns");
  assign_dense(context, B, motion.points.rows * dimensions, dimensions == 2 ? 3 : 6, motion, false);
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(precond::aggregation)

/// Makes B, an array2d, the translations and rotations of the nodes whose coordinates are the rows
/// of an array2d: 3 columns in two dimensions, and 6 in three. A node's unknowns are adjacent.
/// \snippet multigrid.cpp modes
template <class Policy, class Coordinates, class Modes>
void rigid_body_modes(const any_policy<Policy>& exec, const Coordinates& coordinates, Modes&& B) {
  const char* const function = "cusp::precond::aggregation::rigid_body_modes";
  const auto points = detail::elements_of(function, coordinates);
  detail::assign_motions(function, detail::context_for<Coordinates, Modes>(function, exec),
                         detail::rigid_motion<std::decay_t<decltype(points)>>{points}, B);
}

/// `rigid_body_modes` with no policy: it runs where the operands are.
template <class Coordinates, class Modes>
void rigid_body_modes(const Coordinates& coordinates, Modes&& B) {
  aggregation::rigid_body_modes(detail::default_policy<Coordinates, Modes>{}, coordinates, B);
}

CUSP_NAMESPACE_END
