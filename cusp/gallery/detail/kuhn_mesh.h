// Linear tetrahedra on a cube whose grid points are moved at random.
#pragma once

#include <cusp/gallery/detail/conductances.h>

#include <algorithm>
#include <array>

CUSP_NAMESPACE_BEGIN_IN(detail)

using space_vector = std::array<double, 3>;

inline space_vector difference(const space_vector& a, const space_vector& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

inline space_vector cross_product(const space_vector& a, const space_vector& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

inline double dot_product(const space_vector& a, const space_vector& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

// Each cube is cut into six, by the paths along its edges between two opposite corners. So every
// edge goes from a point one step up some of the axes.
class kuhn_mesh {
 public:
  kuhn_mesh(std::size_t m, random_numbers& random) : side_(m + 2), steps_{1, side_, side_ * side_} {
    for (std::size_t k = 0; k < side_ * steps_[2]; ++k) {
      space_vector& point = points_.emplace_back();
      for (int axis = 0; axis < 3; ++axis) {
        const double shift = unknown(k) == SIZE_MAX ? 0 : 0.4 * (random.uniform() - 0.5);
        point[axis] = (static_cast<double>(line(k, axis)) + shift) / static_cast<double>(m + 1);
      }
    }
  }

  template <class I>
  void add_to(conductances<I>& system) const {
    // By a point, and the axes of the edge that starts there, a bit each.
    std::vector<std::array<double, 8>> weights(points_.size());
    for (std::size_t k = 0; k < points_.size(); ++k) {
      if (std::max({line(k, 0), line(k, 1), line(k, 2)}) == side_ - 1) continue;
      std::array path{1U, 2U, 4U};
      do {
        add_tetrahedron(k, {0, path[0], path[0] | path[1], 7}, weights, system.b);
      } while (std::next_permutation(path.begin(), path.end()));
    }
    for (std::size_t k = 0; k < points_.size(); ++k) {
      for (unsigned axes = 1; axes < 8; ++axes) {
        if (weights[k][axes] != 0)
          system.join(unknown(k), unknown(k + step(axes)), weights[k][axes]);
      }
    }
  }

 private:
  std::size_t line(std::size_t k, int axis) const { return k / steps_[axis] % side_; }

  std::size_t step(unsigned axes) const {
    return (axes & 1) + (axes >> 1 & 1) * steps_[1] + (axes >> 2) * steps_[2];
  }

  std::size_t unknown(std::size_t k) const {
    std::size_t number = 0;
    for (int axis = 2; axis >= 0; --axis) {
      if (line(k, axis) % (side_ - 1) == 0) return SIZE_MAX;
      number = number * (side_ - 2) + line(k, axis) - 1;
    }
    return number;
  }

  void add_tetrahedron(std::size_t cube, const std::array<unsigned, 4>& corners,
                       std::vector<std::array<double, 8>>& weights,
                       array1d<double, host_memory>& loads) const {
    const auto at = [&](int corner) { return cube + step(corners[corner % 4]); };
    const auto edge = [&](int from, int to) {
      return difference(points_[at(to)], points_[at(from)]);
    };
    std::array<space_vector, 4> gradients;
    double volume = 0;
    for (int i = 0; i < 4; ++i) {
      gradients[i] = cross_product(edge(i + 1, i + 2), edge(i + 1, i + 3));
      const double height = dot_product(gradients[i], edge(i + 1, i));
      for (double& part : gradients[i]) part /= height;
      volume = std::abs(height) / 6;
    }
    for (int i = 0; i < 4; ++i) {
      if (const std::size_t row = unknown(at(i)); row != SIZE_MAX) loads[row] += volume / 4;
      for (int j = i + 1; j < 4; ++j)
        weights[at(i)][corners[j] - corners[i]] -= volume * dot_product(gradients[i], gradients[j]);
    }
  }

  std::size_t side_;
  std::array<std::size_t, 3> steps_;
  std::vector<space_vector> points_;
};

CUSP_NAMESPACE_END
