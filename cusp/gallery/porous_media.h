/// \file
/// Diffusion in three dimensions whose coefficient varies over many decades, by finite volumes.
#pragma once

#include <cusp/gallery/detail/box_of_cells.h>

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

/// A Newton step for oil and water in m x n x k cells, with upwind mobilities and a well in two
/// corners. A cell has its pressure and its saturation as unknowns, and the balances of water and
/// oil as equations. b is any array1d.
/// \throws invalid_input_exception if a side is under 4.
template <class Matrix, class Array>
void two_phase_flow(Matrix& A, Array& b, std::size_t m, std::size_t n, std::size_t k,
                    std::uint64_t seed = 1) {
  using namespace detail;
  const char* const function = "cusp::gallery::two_phase_flow";
  const box_of_cells cells(function, {m, n, k});
  conductances<typename Matrix::index_type> system(function,
                                                   checked_product(function, cells.count, 2), 7);
  random_numbers random(seed);
  const auto noise = cells.smooth_noise(random, {3, 3, 1});
  const auto distance = [&](std::size_t cell) {
    return std::hypot(static_cast<double>(cells.place(cell, 0)) / static_cast<double>(m),
                      static_cast<double>(cells.place(cell, 1)) / static_cast<double>(n));
  };
  for (std::size_t phase = 0; phase < 2; ++phase) {
    const double sign = phase == 0 ? 1 : -1;
    const double fluidity = phase == 0 ? 1 : 0.2;
    const auto saturation = [&](std::size_t cell) {
      return 0.5 + sign * 0.4 * std::tanh(8 * (0.6 - distance(cell)));
    };
    for (int axis = 0; axis < 3; ++axis) {
      cells.for_each_face(axis, [&](std::size_t i, std::size_t j) {
        const double rock =
            fluidity * (axis == 2 ? 20 : 2) / (std::exp(noise[i]) + std::exp(noise[j]));
        const double drop = distance(j) - distance(i) + 1e-4 * (noise[i] - noise[j]);
        const std::size_t upwind = drop > 0 ? i : j;
        const double conductance = rock * saturation(upwind) * saturation(upwind);
        for (const auto& [cell, out] : {std::pair(i, 1.0), std::pair(j, -1.0)}) {
          system.add(2 * cell + phase, 2 * i, out * conductance);
          system.add(2 * cell + phase, 2 * j, -out * conductance);
          system.add(2 * cell + phase, 2 * upwind + 1,
                     out * sign * 2 * rock * saturation(upwind) * drop);
          system.b[2 * cell + phase] -= out * conductance * drop;
        }
      });
    }
    for (std::size_t cell = 0; cell < cells.count; ++cell) {
      const bool is_well = cell % (m * n) == 0 || cell % (m * n) == m * n - 1;
      system.add(2 * cell + phase, 2 * cell, 1e-5 + (is_well ? fluidity * saturation(cell) : 0));
      system.add(2 * cell + phase, 2 * cell + 1, sign * 0.05);
    }
  }
  system.deliver(A, b);
}

CUSP_NAMESPACE_END
