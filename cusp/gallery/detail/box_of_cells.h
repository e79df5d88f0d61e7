// A box of cells, and the fields and fluxes on it.
#pragma once

#include <cusp/gallery/detail/conductances.h>

#include <array>
#include <numeric>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Cells are numbered along x first.
struct box_of_cells {
  std::array<std::size_t, 3> sides;
  std::size_t count;

  box_of_cells(const char* function, std::array<std::size_t, 3> extent)
      : sides(extent),
        count(
            checked_product(function, checked_product(function, extent[0], extent[1]), extent[2])) {
    for (const std::size_t side : sides) require_cells(function, side, 4);
  }

  std::size_t stride(int axis) const { return axis == 0 ? 1 : sides[axis - 1] * stride(axis - 1); }
  std::size_t place(std::size_t cell, int axis) const { return cell / stride(axis) % sides[axis]; }

  // Calls visit(cell, the next along the axis) for each inner face, in order.
  template <class Visit>
  void for_each_face(int axis, Visit visit) const {
    for (std::size_t cell = 0; cell < count; ++cell) {
      if (place(cell, axis) + 1 != sides[axis]) visit(cell, cell + stride(axis));
    }
  }

  // half(cell, axis) is the conductance from the cell's centre to a face.
  template <class I, class Half>
  void add_fluxes(conductances<I>& system, Half half) const {
    for (int axis = 0; axis < 3; ++axis) {
      for_each_face(axis, [&](std::size_t i, std::size_t j) {
        system.connect(i, j, 1 / (1 / half(i, axis) + 1 / half(j, axis)));
      });
    }
  }

  // Noise with a variance of 1, smoothed over about that many cells along each axis.
  std::vector<double> smooth_noise(random_numbers& random, std::array<double, 3> widths) const {
    std::vector<double> field(count);
    for (double& value : field) value = random.normal();
    // Reversing the cells turns every axis round, so each is filtered twice in both directions.
    for (int pass = 0; pass < 4; ++pass, std::reverse(field.begin(), field.end())) {
      for (int axis = 0; axis < 3; ++axis) {
        const double kept = std::exp(-2 / widths[axis]);
        for_each_face(axis, [&](std::size_t i, std::size_t j) { field[j] += kept * field[i]; });
      }
    }
    const double squares = std::inner_product(field.begin(), field.end(), field.begin(), 0.0);
    for (double& value : field) value /= std::sqrt(squares / static_cast<double>(count));
    return field;
  }
};

CUSP_NAMESPACE_END
