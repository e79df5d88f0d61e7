// Checks the direct solver's options.
#pragma once

#include <cusp/detail/fail.h>
#include <cusp/direct_solver/options.h>

#include <cmath>

CUSP_NAMESPACE_BEGIN_IN(detail)

inline void check_direct_options(const char* function, const direct_options& options,
                                 std::size_t order) {
  const double threshold = options.pivot_threshold;
  if (!std::isgreater(threshold, 0.0) || threshold > 0.3)
    fail(function, "the pivot threshold must be above 0 and at most 0.3, but is ", threshold);
  const auto& points = options.coordinates;
  if (!points.empty() && order % points.size() != 0)
    fail(function, "there are ", points.size(), " points, which does not divide the order ", order);
  for (std::size_t node = 0; node < points.size(); ++node) {
    for (const double x : points[node]) {
      if (!std::isfinite(x)) fail(function, "point ", node, " (counting from 0) holds ", x);
    }
  }
  const std::vector<std::size_t>& given = options.permutation;
  if (given.empty() && options.ordering != ordering_kind::given) return;
  if (given.size() != order)
    fail(function, "the permutation has ", given.size(), " elements, but the matrix has order ",
         order);
  std::vector<bool> is_seen(order);
  for (const std::size_t unknown : given) {
    if (unknown >= order)
      fail(function, "the permutation holds ", unknown, ", which is no unknown");
    if (is_seen[unknown]) fail(function, "the permutation holds ", unknown, " twice");
    is_seen[unknown] = true;
  }
}

CUSP_NAMESPACE_END
