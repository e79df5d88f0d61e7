/// \file
/// Diffusion in three dimensions whose coefficient varies over many decades, by finite volumes.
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

CUSP_NAMESPACE_BEGIN_IN(gallery)

/// A cube of m x m x m cells with 150 random boxes in it, which conduct `contrast` times as well.
/// Two opposite faces are held at 1 and 0, and each cell has a small source. b is any array1d.
/// \throws invalid_input_exception if m is under 4, or the contrast is not positive.
template <class Matrix, class Array>
void inclusions(Matrix& A, Array& b, std::size_t m, double contrast = 1e6, std::uint64_t seed = 1) {
  using namespace detail;
  const char* const function = "cusp::gallery::inclusions";
  require_positive(function, "the contrast", contrast);
  const box_of_cells cells(function, {m, m, m});
  conductances<typename Matrix::index_type> system(function, cells.count, 3);
  random_numbers random(seed);
  std::vector<double> coefficient(cells.count, 1);
  for (int box = 0; box < 150; ++box) {
    std::size_t corner = 0;
    std::array<std::size_t, 3> width{};
    for (int axis = 0; axis < 3; ++axis) {
      width[axis] = larger<std::size_t>(1, m / 32) + random.below(m / 9 + 1);
      corner += (1 + random.below(m - width[axis] - 1)) * cells.stride(axis);
    }
    for (std::size_t line = 0; line < width[1] * width[2]; ++line)
      std::fill_n(&coefficient[corner + (line % width[1] + line / width[1] * m) * m], width[0],
                  contrast);
  }
  cells.add_fluxes(system, [&](std::size_t cell, int) { return 2 * coefficient[cell]; });
  for (std::size_t cell = 0; cell < cells.count; ++cell) {
    if (cell % m == 0 || cell % m == m - 1) system.hold(cell, 2, cell % m == 0 ? 1 : 0);
    system.b[cell] += random.uniform() / static_cast<double>(m * m);
  }
  system.deliver(A, b);
}

/// The pressure in an oil reservoir like that of SPE 10: m x n x k flat cells, in layers whose
/// permeability spans seven decades, with winding channels in the lower ones. It has an injecting
/// well at the centre and a producing one at each corner. b is any array1d.
/// \throws invalid_input_exception if a side is under 4.
template <class Matrix, class Array>
void reservoir(Matrix& A, Array& b, std::size_t m, std::size_t n, std::size_t k,
               std::uint64_t seed = 1) {
  using namespace detail;
  const char* const function = "cusp::gallery::reservoir";
  const box_of_cells cells(function, {m, n, k});
  conductances<typename Matrix::index_type> system(function, cells.count, 3);
  random_numbers random(seed);
  const auto facies = cells.smooth_noise(random, {3, 6, 0.5});
  const auto banks = cells.smooth_noise(random, {3, 12, 0.5});
  std::vector<double> across(cells.count), down(cells.count);
  double of_layer = 0;
  for (std::size_t cell = 0; cell < cells.count; ++cell) {
    if (cell % (m * n) == 0) of_layer = 0.6 * random.normal();
    const bool is_fluvial = 5 * cells.place(cell, 2) >= 2 * k;
    const bool is_shale = is_fluvial && std::abs(banks[cell]) >= 0.35;
    const double decades = 1 + 0.8 * facies[cell] + 0.25 * random.normal() + of_layer +
                           (is_shale     ? -1.5
                            : is_fluvial ? 1.5
                                         : 0);
    across[cell] = std::pow(10, std::clamp(decades, -3.2, 4.3));
    down[cell] = across[cell] * (is_shale ? 1e-3 : 0.3);
  }
  // A cell is 20 x 10 x 2 feet.
  cells.add_fluxes(system, [&](std::size_t cell, int axis) {
    return axis == 2 ? 200 * down[cell] : (axis == 0 ? 2 : 8) * across[cell];
  });
  const std::size_t injector = n / 2 * m + m / 2;
  for (const std::size_t well : {std::size_t{0}, m - 1, (n - 1) * m, n * m - 1, injector}) {
    for (std::size_t cell = well; cell < cells.count; cell += m * n)
      system.hold(cell, 5 * across[cell], well == injector ? 1e4 : 4e3);
  }
  system.deliver(A, b);
}

CUSP_NAMESPACE_END
