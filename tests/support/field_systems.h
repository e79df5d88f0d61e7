// Systems of several fields, for the block preconditioners on one device and over MPI.
#pragma once

#include <cusp/gallery/porous_media.h>

#include "support/solver_systems.h"

inline host_coo oseen_cavity(int side, double reynolds = 100) {
  host_coo A;
  host_array<double> unused;
  cusp::gallery::oseen(A, unused, side, reynolds);
  return A;
}

inline host_coo two_phase_box(int side) {
  host_coo A;
  host_array<double> unused;
  cusp::gallery::two_phase_flow(A, unused, side, side, 4);
  return A;
}

// Each entry moves to (place(row), place(column)).
template <class Place>
host_coo renumbered(const host_coo& A, Place place) {
  std::vector<std::tuple<int, int, double>> entries;
  for_each_stored(A, [&](int i, int j, double a) { entries.emplace_back(place(i), place(j), a); });
  return from_triplets(A.num_rows, A.num_cols, entries);
}

// A floating membrane, whose first line of nodes is held by multipliers through its mass matrix.
inline host_coo held_by_multipliers(int side) {
  std::vector<std::tuple<int, int, double>> entries;
  for_each_stored(neumann_square(side),
                  [&](int i, int j, double a) { entries.emplace_back(i, j, a); });
  for (int i = 0; i < side; ++i) {
    for (int j = std::max(i - 1, 0); j < std::min(i + 2, side); ++j) {
      entries.emplace_back(side * side + i, j, (i == j ? 4.0 : 1.0) / side);
      entries.emplace_back(j, side * side + i, (i == j ? 4.0 : 1.0) / side);
    }
  }
  return from_triplets(side * side + side, side * side + side, entries);
}

// As in Biot's model, the pressure diffuses too.
inline host_coo with_diffusing_pressure(int side) {
  const cavity flow(side);
  std::vector<std::tuple<int, int, double>> entries;
  for_each_stored(flow.A, [&](int i, int j, double a) { entries.emplace_back(i, j, a); });
  for_each_stored(poisson_square(side), [&](int i, int j, double a) {
    entries.emplace_back(flow.velocities + i, flow.velocities + j, -0.1 * a);
  });
  return from_triplets(flow.A.num_rows, flow.A.num_cols, entries);
}

// A solution that has no part along a cavity's constant pressure.
inline std::vector<double> with_balanced_end(std::size_t size, std::size_t last) {
  std::vector<double> x = random_vector(size);
  const auto first = x.end() - static_cast<std::ptrdiff_t>(last);
  const double mean = std::accumulate(first, x.end(), 0.0) / static_cast<double>(last);
  std::for_each(first, x.end(), [&](double& value) { value -= mean; });
  return x;
}
