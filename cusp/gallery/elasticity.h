/// \file
/// Linear elasticity in three dimensions.
#pragma once

#include <cusp/array2d.h>
#include <cusp/gallery/stencil.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The nodes of an m x n x k block of unit cubes' corners, whose neighbours at x = 0 are held still.
struct elastic_block {
  std::int64_t extent[3];
  double lambda, mu;
  double height = 1;  // Of a cell, along the last axis.

  CUSP_HOST_DEVICE std::int64_t coordinate(std::int64_t node, int axis) const {
    for (int a = 0; a < axis; ++a) node /= extent[a];
    return node % extent[axis];
  }

  // The integral along one axis of a node's hat function and that of its neighbour `step` further
  // on, each differentiated or not.
  CUSP_HOST_DEVICE double integral(std::int64_t node, int axis, int step, bool own_slope,
                                   bool other_slope) const {
    const std::int64_t at = coordinate(node, axis);
    double sum = 0;
    for (int side = -1; side <= 1; side += 2) {
      const bool has_cube = side < 0 ? at > 0 || axis == 0 : at + 1 < extent[axis];
      if (!has_cube || step == -side) continue;
      const double own = -side, other = step == 0 ? own : -own;
      sum += own_slope && other_slope ? own * other
             : own_slope              ? own / 2
             : other_slope            ? other / 2
             : step == 0              ? 1.0 / 3
                                      : 1.0 / 6;
    }
    return axis != 2 || own_slope != other_slope ? sum : own_slope ? sum / height : sum * height;
  }

  // Calls visit(column, value) for the entries of a row.
  CUSP_CALLS_ANYTHING
  template <class Visit>
  CUSP_HOST_DEVICE void for_each_entry(std::size_t row, Visit visit) const {
    const auto node = static_cast<std::int64_t>(row / 3);
    const auto i = static_cast<int>(row % 3);
    for (int code = 0; code < 27; ++code) {
      const int steps[] = {code % 3 - 1, code / 3 % 3 - 1, code / 9 - 1};
      bool is_inside = true;
      for (int a = 0; a < 3; ++a)
        is_inside &=
            coordinate(node, a) + steps[a] >= 0 && coordinate(node, a) + steps[a] < extent[a];
      const auto slopes = [&](int own, int other) {
        double product = 1;
        for (int a = 0; a < 3; ++a) product *= integral(node, a, steps[a], a == own, a == other);
        return product;
      };
      for (int j = 0; j < 3 && is_inside; ++j) {
        visit(3 * (node + steps[0] + extent[0] * (steps[1] + extent[1] * steps[2])) + j,
              lambda * slopes(i, j) +
                  mu * (slopes(j, i) + (i == j ? slopes(0, 0) + slopes(1, 1) + slopes(2, 2) : 0)));
      }
    }
  }

  CUSP_HOST_DEVICE std::int64_t operator()(std::size_t row) const {
    std::int64_t count = 0;
    for_each_entry(row, [&](std::int64_t, double) { ++count; });
    return count;
  }

  CUSP_HOST_DEVICE double operator()(std::size_t node, std::size_t axis) const {
    return static_cast<double>(coordinate(static_cast<std::int64_t>(node), static_cast<int>(axis)) +
                               (axis == 0 ? 1 : 0)) *
           (axis == 2 ? height : 1);
  }
};

template <class I, class V>
struct write_elastic_row {
  elastic_block block;
  const I* offsets;
  I* columns;
  V* values;

  CUSP_HOST_DEVICE void operator()(std::size_t row) const {
    I k = offsets[row];
    block.for_each_entry(row, [&](std::int64_t column, double value) {
      columns[k] = static_cast<I>(column);
      values[k++] = static_cast<real_t<V>>(value);
    });
  }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(gallery)

/// The stiffness of a beam of unit cubes with trilinear elements and Young's modulus 1, clamped at
/// x = 0. It has m x n x k free nodes, with 3 adjacent unknowns each. `coordinates`, an array2d in
/// any space, gets a row for each node.
/// \throws invalid_input_exception unless n and k are at least 2 and `poisson_ratio` is in (-1,
/// 0.5).
template <class Matrix, class Coordinates>
void elasticity(Matrix& A, Coordinates& coordinates, std::size_t m, std::size_t n, std::size_t k,
                double poisson_ratio = 0.3) {
  using namespace detail;
  using I = typename Matrix::index_type;
  const char* const function = "cusp::gallery::elasticity";
  if (m < 1 || n < 2 || k < 2)
    fail(function, "a beam of ", m, " x ", n, " x ", k, " nodes has no cube");
  if (!(poisson_ratio > -1) || poisson_ratio >= 0.5)
    fail(function, "Poisson's ratio cannot be ", poisson_ratio);
  const auto volume = [&](std::size_t a, std::size_t b, std::size_t c, std::size_t each) {
    return checked_product(function, checked_product(function, a, b),
                           checked_product(function, c, each));
  };
  const std::size_t rows = volume(m, n, k, 3);
  require_index_range<I>(function, rows, rows, volume(3 * m - 2, 3 * n - 2, 3 * k - 2, 9));
  const double mu = 0.5 / (1 + poisson_ratio);
  const elastic_block block{
      {static_cast<std::int64_t>(m), static_cast<std::int64_t>(n), static_cast<std::int64_t>(k)},
      2 * mu * poisson_ratio / (1 - 2 * poisson_ratio),
      mu};

  const auto context = context_beside<Matrix>(default_policy<Matrix>{});
  const auto counted = offsets_from_counts<I>(context, rows, block);
  csr_matrix<I, value_t<Matrix>, space_t<Matrix>> built(rows, rows, counted.total);
  copy_elements(context, counted.offsets, built.row_offsets);
  for_each_index(
      context, rows,
      write_elastic_row<I, value_t<Matrix>>{
          block, counted.offsets.data(), raw_begin(built.column_indices), raw_begin(built.values)});
  deliver(built, A);
  assign_dense(context_beside<Coordinates>(default_policy<Coordinates>{}), coordinates, rows / 3, 3,
               block, false);
}

CUSP_NAMESPACE_END
