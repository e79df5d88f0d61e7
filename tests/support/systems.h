// Linear systems for the tests of solvers and preconditioners.
#pragma once

#include <cusp/gallery/poisson.h>
#include <cusp/linear_operator.h>
#include <cusp/monitor.h>
#include <cusp/multiply.h>

#include "support/entries.h"

using status = cusp::solver_status;

// Hermitian and diagonally dominant, with one long row and rows of unlike scale.
template <class V>
cusp::coo_matrix<int, V, host> random_definite(random_engine& random, int order) {
  std::vector<std::tuple<int, int, V>> entries;
  std::vector<float> diagonal(order);
  for (int k = 0; k < 4 * order; ++k) {
    const int i = k % 4 == 0 ? order / 2 : static_cast<int>(below(random, order));
    const int j = static_cast<int>(below(random, order));
    const V value = small_value<V>(random);
    entries.emplace_back(i, j, value);
    entries.emplace_back(j, i, cusp::conj(value));
    diagonal[i] += 5;
    diagonal[j] += 5;
  }
  for (int i = 0; i < order; ++i)
    entries.emplace_back(i, i, V(diagonal[i] + static_cast<float>(1 + below(random, 500))));
  return from_triplets<V>(order, order, entries);
}

// It has only what CUSP asks of a monitor.
struct minimal_monitor {
  double tolerance;
  std::vector<double> norms = {};
  std::size_t iterations = 0;

  template <class Vector>
  bool finished(const Vector& r) {
    norms.push_back(cusp::blas::nrm2(r));
    return norms.back() <= tolerance;
  }
  void operator++() { ++iterations; }
};

template <class M>
struct wrapped_matrix : cusp::linear_operator<double, M> {
  const cusp::csr_matrix<int, double, M>& A;
  int calls = 0;
  explicit wrapped_matrix(const cusp::csr_matrix<int, double, M>& matrix)
      : cusp::linear_operator<double, M>(matrix.num_rows, matrix.num_cols), A(matrix) {}
  void operator()(const cusp::array1d<double, M>& x, cusp::array1d<double, M>& y) {
    ++calls;
    cusp::multiply(A, x, y);
  }
};

inline cusp::coo_matrix<int, double, host> poisson_square(int side) {
  cusp::coo_matrix<int, double, host> A;
  cusp::gallery::poisson5pt(A, side, side);
  return A;
}

// Diagonally dominant still, but no longer Hermitian.
template <class V>
cusp::coo_matrix<int, V, host> random_general(random_engine& random, int order) {
  auto A = random_definite<V>(random, order);
  for (std::size_t k = 0; k < A.num_entries; ++k) {
    if (A.row_indices[k] != A.column_indices[k]) A.values[k] = small_value<V>(random);
  }
  return A;
}

template <class V>
cusp::coo_matrix<int, V, host> adjoint_of(cusp::coo_matrix<int, V, host> A) {
  for (V& value : A.values) value = cusp::conj(value);
  return flipped(A);
}

// The Laplacian of a path, which takes constants to zero.
template <class V = double>
cusp::coo_matrix<int, V, host> neumann_line(int order) {
  auto A = tridiagonal<V>(order);
  A.values.front() = A.values.back() = 1;
  return A;
}

template <class Matrix>
Matrix scaled_by(Matrix A, double factor) {
  cusp::blas::scal(A.values, factor);
  return A;
}

// Poisson's matrix with a boundary condition set by a huge diagonal in its first `side` rows.
inline cusp::coo_matrix<int, double, host> with_penalty(int side, double penalty) {
  auto A = poisson_square(side);
  for (std::size_t k = 0; k < A.num_entries; ++k) {
    if (A.row_indices[k] == A.column_indices[k] && A.row_indices[k] < side) A.values[k] = penalty;
  }
  return A;
}

// Diffusion with a wind across the grid, by upwind differences.
inline cusp::coo_matrix<int, double, host> upwind_square(int side, double peclet) {
  auto A = poisson_square(side);
  for (std::size_t k = 0; k < A.num_entries; ++k) {
    const int offset = A.column_indices[k] - A.row_indices[k];
    A.values[k] += peclet * (offset == 0 ? 1.5 : offset == -1 ? -1 : offset == side ? -0.5 : 0);
  }
  return A;
}
