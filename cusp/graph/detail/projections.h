// Where a graph's vertices have coordinates, planes in 13 directions stand for some landmarks. They
// cut an unstructured mesh more smoothly.
#pragma once

#include <cusp/detail/backend/plan_array.h>
#include <cusp/graph/detail/landmarks.h>

#include <array>
#include <cmath>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Towards a cube's faces, edges and corners.
constexpr int plane_directions = 13;

struct project_point {
  const float* points;  // In the unit cube, with three numbers each.
  std::size_t vertices_each;
  float levels;  // Along an axis.
  landmark_distance* distances;

  CUSP_HOST_DEVICE void operator()(std::size_t i) const {
    const std::size_t v = i / plane_directions;
    const auto direction = static_cast<int>(i % plane_directions);
    float along = 0;
    for (int axis = 0, digits = direction; axis < 3; ++axis, digits /= 3) {
      const float x = points[v / vertices_each * 3 + axis];
      along += digits % 3 == 0 ? 1 - x : digits % 3 == 2 ? x : 0;
    }
    distances[(v + 1) * landmark_count - 1 - direction] =
        static_cast<landmark_distance>(::lroundf(along * levels));
  }
};

// Fills the last landmarks' distances. The points are finite, and each has as many adjacent
// vertices.
template <class Context>
void project_points(const Context& context, const std::vector<std::array<double, 3>>& points,
                    const scratch<landmark_distance, Context>& distances) {
  std::array<double, 3> least = points[0];
  std::array<double, 3> most = points[0];
  for (const auto& point : points) {
    for (int axis = 0; axis < 3; ++axis) {
      least[axis] = smaller(least[axis], point[axis]);
      most[axis] = larger(most[axis], point[axis]);
    }
  }
  std::array<double, 3> halves{};  // Of the extents, which might overflow.
  for (int axis = 0; axis < 3; ++axis) halves[axis] = most[axis] / 2 - least[axis] / 2;
  std::vector<float> in_cube;
  in_cube.reserve(3 * points.size());
  for (const auto& point : points) {
    for (int axis = 0; axis < 3; ++axis) {
      const double offset = point[axis] / 2 - least[axis] / 2;
      in_cube.push_back(offset == 0 ? 0 : static_cast<float>(offset / halves[axis]));
    }
  }
  const double dimension = larger(2, (halves[0] != 0) + (halves[1] != 0) + (halves[2] != 0));
  const double levels = smaller(longest_distance / 3.0, 4 * std::pow(points.size(), 1 / dimension));
  const std::size_t vertices = distances.size() / landmark_count;
  for_each_index(context, vertices * plane_directions,
                 project_point{send_all(context, in_cube).data(), vertices / points.size(),
                               static_cast<float>(levels), distances.data()});
}

CUSP_NAMESPACE_END
