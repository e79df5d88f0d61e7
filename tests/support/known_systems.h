// Seeded square systems with a known solution, of the kinds whose residual hides their error.
#pragma once

#include "support/solver_systems.h"

using triplets = std::vector<std::tuple<int, int, double>>;

// A plus weight * c c^T for each constraint c, which is a list of unknowns and coefficients.
inline host_coo with_constraints(const host_coo& A, double weight,
                                 const std::vector<std::vector<std::pair<int, double>>>& all) {
  triplets entries;
  for_each_stored(A, [&](int i, int j, double a) { entries.emplace_back(i, j, a); });
  for (const auto& constraint : all) {
    for (const auto& [i, left] : constraint) {
      for (const auto& [j, right] : constraint) entries.emplace_back(i, j, weight * left * right);
    }
  }
  return from_triplets(A.num_rows, A.num_cols, entries);
}

// Two membranes, with a spring between every `step`th pair of nodes.
inline host_coo tied(const host_coo& first, const host_coo& second, double stiffness, int step) {
  const auto size = static_cast<int>(first.num_rows);
  std::vector<std::vector<std::pair<int, double>>> springs;
  for (int i = 0; i < size; i += step) springs.push_back({{i, 1}, {size + i, -1}});
  return with_constraints(block_diagonal({first, second}), stiffness, springs);
}

// Two velocities on a square, with a penalty on their divergence.
inline host_coo penalty_stokes(int side, double penalty) {
  const int size = side * side;
  std::vector<std::vector<std::pair<int, double>>> cells;
  for (int i = 0; i + side < size; ++i) {
    if (i % side + 1 != side)
      cells.push_back({{i, -1}, {i + 1, 1}, {size + i, -1}, {size + i + side, 1}});
  }
  return with_constraints(block_diagonal({poisson_square(side), poisson_square(side)}), penalty,
                          cells);
}

// A late step of an interior-point method, whose barrier spans `spread`.
inline host_coo interior_point(random_engine& random, int side, double spread) {
  const int size = side * side;
  triplets entries;
  for_each_stored(poisson_square(side), [&](int i, int j, double a) {
    entries.emplace_back(i, j, i == j ? a + std::pow(spread, uniform(random, -0.5, 0.5)) : a);
  });
  for (int c = 0; c < size / 3; ++c) {
    entries.emplace_back(size + c, size + c, -1 / std::sqrt(spread));
    for (const int j : {c, static_cast<int>(below(random, size))}) {
      const double value = uniform(random, 0.5, 1.5);
      entries.insert(entries.end(), {{size + c, j, value}, {j, size + c, value}});
    }
  }
  return from_triplets(size + size / 3, size + size / 3, entries);
}

// A diagonal matrix under random rotations, which keep its singular values. Those are spread out,
// or one or half of them are small.
inline host_coo rotated_spectrum(random_engine& random, int order, double condition) {
  const std::size_t spectrum = below(random, 3);
  const bool is_symmetric = below(random, 2) == 0;
  std::vector<std::vector<double>> A(order, std::vector<double>(order));
  for (int i = 0; i < order; ++i) {
    const double share = spectrum == 0 ? uniform(random, 0, 1) : spectrum == 1 ? i == 0 : i % 2;
    A[i][i] = uniform(random, 1, 2) / std::pow(condition, share);
  }
  for (int turn = 0; turn < 6 * order; ++turn) {
    const std::size_t i = below(random, order);
    const std::size_t j = (i + 1 + below(random, order - 1)) % order;
    const double angle = uniform(random, 0, 6);
    const auto rotate = [&](double& first, double& second) {
      first = std::cos(angle) * first -
              std::sin(angle) *
                  std::exchange(second, std::sin(angle) * first + std::cos(angle) * second);
    };
    for (int k = 0; k < order && (is_symmetric || turn % 2 == 0); ++k) rotate(A[i][k], A[j][k]);
    for (int k = 0; k < order && (is_symmetric || turn % 2 == 1); ++k) rotate(A[k][i], A[k][j]);
  }
  triplets entries;
  for (int k = 0; k < order * order; ++k)
    entries.emplace_back(k / order, k % order, A[k / order][k % order]);
  return from_triplets(order, order, entries);
}

// `kind` is under 12, and `hardness` is the penalty, the contrast or the condition number.
inline host_coo hard_matrix(random_engine& random, std::size_t kind, int side, double hardness) {
  const host_coo K = poisson_square(side);
  const auto node = [&] { return static_cast<int>(below(random, K.num_rows)); };
  switch (kind) {
    case 0:
      return tied(K, K, hardness, 1);
    case 1:
      return tied(K, K, hardness, side);
    case 2:
      return with_constraints(K, hardness, {{{node(), 1}, {node(), -0.5}, {node(), -0.5}}});
    case 3:
      return penalty_stokes(side, hardness);
    case 4:  // A part that almost floats.
      return tied(K, neumann_square(side), 100 / hardness, side);
    case 5:
      return changed(neumann_square(side),
                     [&](int i, int j, double a) { return a + (i == j ? 8 / hardness : 0); });
    case 6:
      return changed(with_penalty(side, hardness * hardness),
                     [](int i, int j, double a) { return a - (i == j ? 0.3 : 0); });
    case 7:  // Close to resonance.
      return helmholtz_square(side, 4 - 4 * std::cos(M_PI / (side + 1)) + 8 / hardness);
    case 8:
      return interior_point(random, side, hardness);
    case 9:
      return square_with_disc(side, hardness, false);
    case 10:
      return block_diagonal({upwind_square(side, uniform(random, 0, 50)), with_identity_rows(side),
                             scaled_by(K, 1 / hardness)});
    default:
      return rotated_spectrum(random, 4 * side, hardness);
  }
}

// Gaussian elimination with partial pivoting, on rows of like size and in the type V.
template <class V>
std::vector<double> dense_lu_solution(const cusp::coo_matrix<int, V, host>& matrix,
                                      std::vector<V> b) {
  const std::size_t n = b.size();
  std::vector<V> A = dense_of(matrix);
  for (std::size_t i = 0; i < n; ++i) {
    V size = 0;
    for (std::size_t j = 0; j < n; ++j) size = std::max(size, std::abs(A[i * n + j]));
    const V scale = std::ldexp(V(1), -std::ilogb(size));
    for (std::size_t j = 0; j < n; ++j) A[i * n + j] *= scale;
    b[i] *= scale;
  }
  for (std::size_t k = 0; k < n; ++k) {
    std::size_t pivot = k;
    for (std::size_t i = k; i < n; ++i) {
      if (std::abs(A[i * n + k]) > std::abs(A[pivot * n + k])) pivot = i;
    }
    for (std::size_t j = 0; j < n; ++j) std::swap(A[k * n + j], A[pivot * n + j]);
    std::swap(b[k], b[pivot]);
    for (std::size_t i = k + 1; i < n; ++i) {
      const V factor = A[i * n + k] / A[k * n + k];
      for (std::size_t j = k; j < n && factor != 0; ++j) A[i * n + j] -= factor * A[k * n + j];
      b[i] -= factor * b[k];
    }
  }
  for (std::size_t k = n; k-- != 0;) {
    for (std::size_t j = k + 1; j < n; ++j) b[k] -= A[k * n + j] * b[j];
    b[k] /= A[k * n + k];
  }
  return {b.begin(), b.end()};
}
