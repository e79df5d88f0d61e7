// Systems on which a plain multigrid fails.
#pragma once

#include <cusp/gallery/elasticity.h>

#include "support/formats.h"
#include "support/systems.h"

// diag(left) A diag(right), for functions of the row.
template <class Matrix, class Left, class Right>
Matrix rescaled(Matrix A, Left left, Right right) {
  for (std::size_t k = 0; k < A.num_entries; ++k)
    A.values[k] *= left(A.row_indices[k]) * right(A.column_indices[k]);
  return A;
}

inline auto random_scales(double decades) {
  return [=](int row) {
    return std::pow(10, decades * static_cast<double>(cusp::detail::mix_bits(row) % 1000) / 1000);
  };
}

// A's edges with the given weights, and its own excess on the diagonal, unless that `is_dropped`.
template <class Weight>
host_coo reweighted(host_coo A, Weight weight, bool is_dropped = false) {
  std::vector<double> diagonal(A.num_rows);
  for (std::size_t k = 0; k < A.num_entries; ++k) {
    const int i = A.row_indices[k];
    const int j = A.column_indices[k];
    diagonal[i] += is_dropped ? 0 : A.values[k];
    if (i != j) diagonal[i] -= A.values[k] = -weight(std::min(i, j), std::max(i, j));
  }
  for (std::size_t k = 0; k < A.num_entries; ++k) {
    if (A.row_indices[k] == A.column_indices[k]) A.values[k] = diagonal[A.row_indices[k]];
  }
  return A;
}

// A square with a disc that conducts `contrast` times as well, whose centre is that far across.
inline host_coo square_with_disc(int side, double contrast, bool is_singular, double centre = 0.5) {
  const auto resistance = [=](int cell) {
    const int line = cell / side;
    const double distance =
        std::hypot((cell % side + 0.5) / side - centre, (line + 0.5) / side - 0.5);
    return distance < 0.25 ? 1 / contrast : 1;
  };
  return reweighted(
      poisson_square(side), [&](int i, int j) { return 2 / (resistance(i) + resistance(j)); },
      is_singular);
}

// Poisson's matrix with the boundary's rows set to the identity, and their columns left in.
inline host_coo with_identity_rows(int side) {
  auto A = poisson_square(side);
  for (std::size_t k = 0; k < A.num_entries; ++k) {
    const int i = A.row_indices[k];
    if (i % side % (side - 1) == 0 || i / side % (side - 1) == 0)
      A.values[k] = i == A.column_indices[k] ? 1 : 0;
  }
  return A;
}

// The Laplacian of random edges, whose neighbourhoods grow exponentially.
inline host_coo expander(int order, int degree) {
  random_engine random(degree);
  std::vector<std::tuple<int, int, double>> entries;
  for (int k = 0; k < order * degree / 2; ++k) {
    const int i = k % order;
    const int j = static_cast<int>(below(random, order));
    entries.insert(entries.end(), {{i, j, -1}, {j, i, -1}, {i, i, 1.001}, {j, j, 1.001}});
  }
  return from_triplets(order, order, entries);
}

// A clamped square plate of three layers of nodes, which is `aspect` times as wide as thick.
inline host_coo plate(cusp::array2d<double, host>& coordinates, int side, double aspect) {
  const cusp::detail::elastic_block block{{side, side, 3}, 0.577, 0.385, side / aspect / 2};
  std::vector<std::tuple<int, int, double>> entries;
  coordinates.resize(std::size_t{3} * side * side, 3);
  for (int row = 0; row < 9 * side * side; ++row) {
    block.for_each_entry(
        row, [&](std::int64_t column, double value) { entries.emplace_back(row, column, value); });
    coordinates(row / 3, row % 3) = block(row / 3, row % 3);
  }
  return from_triplets(9 * side * side, 9 * side * side, entries);
}
