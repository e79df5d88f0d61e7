// Systems and checks for the tests of cusp::solver and its parts.
#pragma once

#include <cusp/gallery/stokes.h>

#include "support/hard_systems.h"

inline std::vector<double> random_vector(std::size_t size, std::size_t seed = 1) {
  return to_vector(cusp::random_array<double>(size, seed));
}

template <class A, class B>
double relative_error(const A& found, const B& expected) {
  auto difference = to_vector(found);
  const auto wanted = to_vector(expected);
  for (std::size_t i = 0; i < wanted.size(); ++i) difference[i] -= wanted[i];
  return reference_norm(difference) / reference_norm(wanted);
}

// Each entry becomes change(row, column, value).
template <class Change>
host_coo changed(host_coo A, Change change) {
  for (std::size_t k = 0; k < A.num_entries; ++k)
    A.values[k] = change(A.row_indices[k], A.column_indices[k], A.values[k]);
  return A;
}

inline host_coo helmholtz_square(int side, double shift) {
  return changed(poisson_square(side),
                 [=](int i, int j, double a) { return a - (i == j) * shift; });
}

inline host_coo neumann_square(int side) {
  return square_with_disc(side, 1, true);
}

inline host_coo block_diagonal(const std::vector<host_coo>& blocks) {
  std::vector<std::tuple<int, int, double>> entries;
  int first = 0;
  for (const host_coo& block : blocks) {
    for_each_stored(block,
                    [&](int i, int j, double a) { entries.emplace_back(first + i, first + j, a); });
    first += static_cast<int>(block.num_rows);
  }
  return from_triplets(first, first, entries);
}

// A well-conditioned matrix whose rows are shuffled, which leaves zeros on most of its diagonal,
// and whose rows and columns are scaled over some decades.
template <class V>
cusp::coo_matrix<int, V, host> scrambled(random_engine& random, int order, double decades) {
  std::vector<int> places(order);
  std::iota(places.begin(), places.end(), 0);
  std::shuffle(places.begin(), places.end(), random);
  const auto scale = random_scales(decades);
  std::vector<std::tuple<int, int, V>> entries;
  for_each_stored(random_general<V>(random, order), [&](int i, int j, V a) {
    entries.emplace_back(places[i], j, a * V(scale(i) / scale(order + j)));
  });
  return from_triplets<V>(order, order, entries);
}

struct cavity {
  host_coo A;
  host_array<double> b;
  int velocities;

  explicit cavity(int side) : velocities(2 * side * (side - 1)) {
    cusp::gallery::stokes(A, b, side);
  }
};
