/// \file
/// Problems on irregular meshes and graphs.
#pragma once

#include <cusp/gallery/detail/kuhn_mesh.h>

#include <array>
#include <numeric>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct mesh_point {
  double x, y;
  std::size_t unknown;  // SIZE_MAX on the boundary.
};

// Twice the area, which is positive if the corners go anticlockwise.
inline double doubled_area(const mesh_point& a, const mesh_point& b, const mesh_point& c) {
  return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

inline double cotangent_at(const mesh_point& a, const mesh_point& b, const mesh_point& c) {
  return ((b.x - a.x) * (c.x - a.x) + (b.y - a.y) * (c.y - a.y)) / doubled_area(a, b, c);
}

template <class I>
void add_triangle(conductances<I>& system, std::array<mesh_point, 3> corners) {
  for (int turn = 0; turn < 3;
       ++turn, std::rotate(corners.begin(), corners.begin() + 1, corners.end())) {
    const auto& [a, b, c] = corners;
    const double weight = cotangent_at(a, b, c) / 2;
    if (a.unknown != SIZE_MAX)
      system.b[a.unknown] +=
          doubled_area(a, b, c) / 6 * (1 + std::sin(7 * a.x) * std::cos(5 * a.y));
    system.join(b.unknown, c.unknown, weight);
  }
}

// 0 to count - 1, each moved by up to about `window` places.
inline std::vector<std::size_t> shuffled_numbers(random_numbers& random, std::size_t count,
                                                 std::size_t window) {
  std::vector<std::size_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  for (std::size_t i = 0; i < count; ++i)
    std::swap(numbers[i], numbers[i + random.below(smaller(window, count - i))]);
  return numbers;
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(gallery)

/// Poisson's equation with linear triangles on the unit square, whose edge is held at 0. Its m x m
/// free points are moved at random from a grid, and numbered at random within a sliding window, as
/// by a mesh generator. b is any array1d.
/// \throws invalid_input_exception if m is 0.
template <class Matrix, class Array>
void unstructured_poisson(Matrix& A, Array& b, std::size_t m, std::uint64_t seed = 1) {
  using namespace detail;
  const char* const function = "cusp::gallery::unstructured_poisson";
  require_cells(function, m, 1);
  conductances<typename Matrix::index_type> system(function, checked_product(function, m, m), 3);
  random_numbers random(seed);
  const auto numbers = shuffled_numbers(random, m * m, 10'000);
  const std::size_t side = m + 2;
  std::vector<mesh_point> points;
  for (std::size_t k = 0, next = 0; k < side * side; ++k) {
    const bool is_free = k % side != 0 && k % side <= m && k > side && k / side <= m;
    const auto moved = [&](std::size_t line) {
      return (static_cast<double>(line) + (is_free ? 0.9 * (random.uniform() - 0.5) : 0)) /
             static_cast<double>(m + 1);
    };
    points.push_back({moved(k % side), moved(k / side), is_free ? numbers[next++] : SIZE_MAX});
  }
  for (std::size_t k = 0; k + side < points.size(); ++k) {
    if (k % side == side - 1) continue;
    std::array quad{points[k], points[k + 1], points[k + side + 1], points[k + side]};
    const auto& [p, q, r, s] = quad;
    // The diagonal must lie inside the quadrilateral. If both do, Delaunay's rule picks one.
    const bool is_convex = doubled_area(q, r, s) > 0 && doubled_area(s, p, q) > 0;
    if (doubled_area(p, q, r) <= 0 || doubled_area(r, s, p) <= 0 ||
        (is_convex && cotangent_at(q, r, p) + cotangent_at(s, p, r) < 0))
      std::rotate(quad.begin(), quad.begin() + 1, quad.end());
    add_triangle(system, {p, q, r});
    add_triangle(system, {r, s, p});
  }
  system.deliver(A, b);
}

/// Poisson's equation with linear tetrahedra on the unit cube, whose faces are held at 0, and a
/// source of 1. Its m^3 free points are moved at random from a grid. A row has up to 15 entries,
/// and some are positive. b is any array1d.
/// \throws invalid_input_exception if m is 0.
template <class Matrix, class Array>
void tetrahedral_poisson(Matrix& A, Array& b, std::size_t m, std::uint64_t seed = 1) {
  using namespace detail;
  const char* const function = "cusp::gallery::tetrahedral_poisson";
  require_cells(function, m, 1);
  conductances<typename Matrix::index_type> system(
      function, checked_product(function, m, checked_product(function, m, m)), 7);
  random_numbers random(seed);
  kuhn_mesh(m, random).add_to(system);
  system.deliver(A, b);
}

/// The Laplacian of a Chung-Lu graph with n vertices, plus `shift` times the identity. The degrees
/// average about 10, and follow a power law with the exponent 2.3.
template <class Matrix>
void power_law_laplacian(Matrix& A, std::size_t n, double shift = 1e-3, std::uint64_t seed = 1) {
  using namespace detail;
  conductances<typename Matrix::index_type> system("cusp::gallery::power_law_laplacian", n, 5);
  random_numbers random(seed);
  const auto numbers = shuffled_numbers(random, n, n);
  constexpr double power = 1 - 1 / 1.3;
  const double low = std::pow(10, power);
  const double high = std::pow(static_cast<double>(n) + 10, power);
  const auto vertex = [&] {
    const double rank = std::pow(low + random.uniform() * (high - low), 1 / power) - 10;
    return numbers[smaller(static_cast<std::size_t>(larger(rank, 0.0)), n - 1)];
  };
  std::vector<std::pair<std::size_t, std::size_t>> edges(5 * n);
  for (auto& edge : edges) edge = std::minmax({vertex(), vertex()});
  std::sort(edges.begin(), edges.end());
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  for (const auto& [i, j] : edges) {
    if (i != j) system.connect(i, j, 1);
  }
  for (std::size_t i = 0; i < n; ++i) system.hold(i, shift);
  system.deliver(A);
}

CUSP_NAMESPACE_END
