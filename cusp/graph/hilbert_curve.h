/// \file
/// Partitioning points along a space-filling curve.
#pragma once

#include <cusp/array2d.h>
#include <cusp/detail/backend/hooks.h>
#include <cusp/detail/backend/radix_sort.h>

CUSP_DECLARE_HOOK(hilbert_curve)

CUSP_NAMESPACE_BEGIN_IN(detail)

// Skilling's transform from coordinates to the distance along the curve.
template <class Points>
struct hilbert_key {
  Points points;

  CUSP_HOST_DEVICE std::uint64_t operator()(std::ptrdiff_t i) const {
    const auto axes = static_cast<int>(points.columns);
    const std::uint32_t cells = 1U << (63 / axes);
    std::uint32_t x[3] = {};
    for (int a = 0; a < axes; ++a)
      x[a] =
          smaller(static_cast<std::uint32_t>(static_cast<double>(points(i, a)) * cells), cells - 1);
    for (std::uint32_t bit = cells / 2; bit > 1; bit /= 2) {
      for (int a = 0; a < axes; ++a) {
        const std::uint32_t exchanged = (x[0] ^ x[a]) & (bit - 1);
        if ((x[a] & bit) != 0) {
          x[0] ^= bit - 1;
        } else {
          x[0] ^= exchanged;
          x[a] ^= exchanged;
        }
      }
    }
    std::uint64_t key = 0;
    for (std::uint32_t bit = cells / 2; bit != 0; bit /= 2) {
      for (int a = 0; a < axes; ++a)
        key = key << 1 | ((key & 1) ^ ((x[a] & bit) != 0 ? 1 : 0));  // Undoes the Gray code.
    }
    return key;
  }
};

template <class Points>
struct is_outside_cube {
  Points points;
  CUSP_HOST_DEVICE bool operator()(std::size_t k) const {
    const auto x = points(k / points.columns, k % points.columns);
    return x < 0 || x > 1 || !is_finite(x);
  }
};

template <class Parts>
struct assign_part_step {
  Parts parts;
  std::size_t points, part_count;
  CUSP_HOST_DEVICE void operator()(std::size_t rank, std::uint64_t point) const {
    parts[point] = static_cast<iterator_value_t<Parts>>(rank * part_count / points);
  }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(graph)

/// Cuts the Hilbert curve through the points into `num_parts` runs of equal count, and gives each
/// point its run in `parts`. `coordinates` is an array2d with a row of 2 or 3 for each point.
/// \throws invalid_input_exception if a coordinate is outside [0, 1], or a size does not fit.
template <class Policy, class Points, class Parts>
void hilbert_curve(const any_policy<Policy>& exec, const Points& coordinates, std::size_t num_parts,
                   Parts&& parts) {
  CUSP_UNLESS_REPLACED(hilbert_curve, exec, coordinates, num_parts, parts) {
    using namespace detail;
    const char* const function = "cusp::graph::hilbert_curve";
    const auto context = context_for<Points, Parts>(function, exec);
    const auto points = elements_of(function, coordinates);
    using elements = std::decay_t<decltype(points)>;
    if (points.columns != 2 && points.columns != 3)
      fail(function, "a point has 2 or 3 coordinates, not ", points.columns);
    if (parts.size() != points.rows)
      fail(function, "there are ", points.rows, " points but parts has ", parts.size(),
           " elements");
    if (num_parts == 0) fail(function, "there must be at least one part");
    checked_product(function, points.rows, num_parts);
    if (const auto outside = find_first(context, is_outside_cube<elements>{points},
                                        positions(points.rows * points.columns))) {
      fail(function, "point ", outside.position / points.columns, " is outside [0, 1]");
    }
    const auto keys =
        scratch_copy<std::uint64_t>(context, tabulated(points.rows, hilbert_key<elements>{points}));
    const auto order = scratch_copy<std::uint64_t>(context, positions(points.rows));
    radix_sort(context, keys.data(), order.data(), points.rows, {0, 63},
               [&](const auto&, const auto& sorted) {
                 for_each_element(context,
                                  assign_part_step<decltype(raw_begin(parts))>{
                                      raw_begin(parts), points.rows, num_parts},
                                  reads(positions(points.rows)), reads(sorted));
               });
  }
}

/// `hilbert_curve` with no policy: it runs where the operands are.
template <class Points, class Parts, std::enable_if_t<!detail::is_policy<Points>, int> = 0>
void hilbert_curve(const Points& coordinates, std::size_t num_parts, Parts&& parts) {
  return graph::hilbert_curve(detail::default_policy<Points, Parts>{}, coordinates, num_parts,
                              parts);
}

CUSP_NAMESPACE_END
