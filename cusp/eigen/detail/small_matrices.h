// The small dense problems that the eigensolvers leave to the host. They need no LAPACK, so neither
// does a program that calls those.
#pragma once

#include <cusp/array2d.h>
#include <cusp/iterator/random_iterator.h>

#include <algorithm>
#include <array>
#include <cfloat>
#include <numeric>
#include <vector>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class V>
using small_matrix = array2d<V, host_memory, column_major>;

// The norm of H^m to the power 1 / m, for a huge m. Unlike the power method, this does not mind
// several eigenvalues of one modulus.
template <class V>
double small_spectral_radius(const small_matrix<V>& given) {
  using Wide = promoted_t<V, double>;
  const std::size_t n = given.num_rows;
  std::vector<Wide> H(given.values.begin(), given.values.end()), square(H.size());
  double log_radius = 0;
  for (int doubling = 0; doubling < 48; ++doubling, H.swap(square)) {
    double norm = 0;
    for (const Wide& element : H) norm += cusp::abs(element);
    if (!(norm > 0) || !is_finite(norm)) return norm;
    log_radius += std::ldexp(std::log(norm), -doubling);
    for (Wide& element : H) element /= norm;
    std::fill(square.begin(), square.end(), Wide{});
    for (std::size_t j = 0; j < n; ++j) {
      for (std::size_t k = 0; k < n; ++k) {
        for (std::size_t i = 0; i < n; ++i) square[j * n + i] += H[k * n + i] * H[j * n + k];
      }
    }
  }
  return std::exp(log_radius);
}

template <class V>
small_matrix<V> small_identity(std::size_t order) {
  small_matrix<V> I(order, order);
  for (std::size_t i = 0; i < order; ++i) I(i, i) = 1;
  return I;
}

template <class V>
small_matrix<V> small_product(const small_matrix<V>& A, const small_matrix<V>& B) {
  small_matrix<V> C(A.num_rows, B.num_cols);
  for (std::size_t j = 0; j < B.num_cols && A.num_rows != 0; ++j) {
    V* const to = &C(0, j);
    for (std::size_t k = 0; k < A.num_cols; ++k) {
      const V* const from = &A(0, k);
      const V factor = B(k, j);
      for (std::size_t i = 0; i < A.num_rows; ++i) to[i] += from[i] * factor;
    }
  }
  return C;
}

// The matrix whose elements are element(i, j).
template <class Element>
auto small_table(std::size_t rows, std::size_t columns, Element element) {
  small_matrix<std::decay_t<decltype(element(rows, columns))>> A(rows, columns);
  for (std::size_t j = 0; j < columns; ++j) {
    for (std::size_t i = 0; i < rows; ++i) A(i, j) = element(i, j);
  }
  return A;
}

template <class V>
small_matrix<V> small_adjoint(const small_matrix<V>& A) {
  return small_table(A.num_cols, A.num_rows, [&](auto i, auto j) { return cusp::conj(A(j, i)); });
}

template <class V>
small_matrix<V> small_columns(const small_matrix<V>& A, const std::vector<std::size_t>& picked) {
  return small_table(A.num_rows, picked.size(), [&](auto i, auto j) { return A(i, picked[j]); });
}

// Writes `part` into A, from that row and column on.
template <class V>
void place_in(small_matrix<V>& A, std::size_t row, std::size_t column,
              const small_matrix<V>& part) {
  for (std::size_t j = 0; j < part.num_cols; ++j) {
    for (std::size_t i = 0; i < part.num_rows; ++i) A(row + i, column + j) = part(i, j);
  }
}

template <class V>
double column_length(const small_matrix<V>& A, std::size_t j) {
  double length = 0;
  for (std::size_t i = 0; i < A.num_rows; ++i) length = std::hypot(length, cusp::abs(A(i, j)));
  return length;
}

// It is NaN if any element is.
template <class V>
double largest_modulus(const small_matrix<V>& A) {
  double most = 0;
  for (const V& element : A.values) {
    if (!is_finite(element)) return NAN;
    most = larger<double>(most, cusp::abs(element));
  }
  return most;
}

// The numbers below `count`, by rising key(number).
template <class Key>
std::vector<std::size_t> order_by(std::size_t count, Key key) {
  std::vector<std::pair<double, std::size_t>> keyed(count);
  for (std::size_t k = 0; k < count; ++k) keyed[k] = {key(k), k};
  std::sort(keyed.begin(), keyed.end());
  std::vector<std::size_t> order(count);
  for (std::size_t k = 0; k < count; ++k) order[k] = keyed[k].second;
  return order;
}

// Makes y a unit vector orthogonal to the others, and returns the share of its norm that was left.
template <class V, class Real = real_t<V>>
Real orthonormalise(std::vector<V>& y, const std::vector<std::vector<V>>& others) {
  const auto normalise = [&] {
    Real norm = 0;
    for (const V& element : y) norm = std::hypot(norm, cusp::abs(element));
    for (V& element : y) element /= norm == 0 ? 1 : norm;
    return norm;
  };
  normalise();
  for (int pass = 0; pass < 2; ++pass) {
    for (const auto& other : others) {
      V along{};
      for (std::size_t i = 0; i < y.size(); ++i) along += cusp::conj(other[i]) * y[i];
      for (std::size_t i = 0; i < y.size(); ++i) y[i] -= along * other[i];
    }
  }
  return normalise();
}

template <class V>
small_matrix<V> from_columns(std::size_t rows, const std::vector<std::vector<V>>& columns) {
  return small_table(rows, columns.size(), [&](auto i, auto j) { return columns[j][i]; });
}

// A symmetric tridiagonal matrix, whose eigenpairs are found one by one. beside[i] joins rows i and
// i + 1, and the last one leads out of the matrix.
struct tridiagonal_matrix {
  std::vector<double> diagonal, beside;

  double norm() const {
    double most = DBL_MIN;
    for (std::size_t i = 0; i < diagonal.size(); ++i)
      most = std::max(most, std::abs(diagonal[i]) + beside[i] + (i == 0 ? 0 : beside[i - 1]));
    return most;
  }

  // Finds the eigenvalue of a given rank by bisection on the count of negative pivots.
  double eigenvalue(std::size_t rank) const {
    double high = norm(), low = -high;
    for (int step = 0; step < 80; ++step) {
      const double middle = (low + high) / 2;
      std::size_t below = 0;
      double pivot = 1;
      for (std::size_t i = 0; i < diagonal.size(); ++i) {
        pivot = diagonal[i] - middle - (i == 0 ? 0 : beside[i - 1] * (beside[i - 1] / pivot));
        if (pivot <= 0) {
          ++below;
          pivot = std::min(pivot, -DBL_MIN);
        }
      }
      (below > rank ? high : low) = middle;
    }
    return (low + high) / 2;
  }

  // Finds an eigenvector by inverse iteration, kept apart from vectors that were found before.
  std::vector<double> eigenvector(double value,
                                  const std::vector<std::vector<double>>& others) const {
    std::vector<double> y(diagonal.size());
    for (std::size_t i = 0; i < y.size(); ++i)
      y[i] = from_random_bits<double>(mix_bits(i + y.size() * others.size())) - 0.5;
    for (int step = 0; step < 3; ++step) {
      solve_shifted(value, y);
      orthonormalise(y, others);
    }
    return y;
  }

 private:
  // Elimination with row exchanges, on the matrix over its norm.
  void solve_shifted(double shift, std::vector<double>& y) const {
    const std::size_t n = y.size();
    const double unit = norm();
    using row = std::array<double, 4>;  // Three elements from the diagonal on, and the right side.
    const auto after = [&](std::size_t i) { return i + 1 < n ? beside[i] / unit : 0; };
    std::vector<row> upper(n);
    row carried{(diagonal[0] - shift) / unit, after(0), 0, y[0]};
    for (std::size_t i = 0; i < n; ++i) {
      row next = i + 1 < n ? row{after(i), (diagonal[i + 1] - shift) / unit, after(i + 1), y[i + 1]}
                           : row{};
      if (std::abs(next[0]) > std::abs(carried[0])) std::swap(next, carried);
      if (std::abs(carried[0]) < DBL_EPSILON * DBL_EPSILON) carried[0] = DBL_EPSILON * DBL_EPSILON;
      const double factor = next[0] / carried[0];
      upper[i] =
          std::exchange(carried, row{next[1] - factor * carried[1], next[2] - factor * carried[2],
                                     0, next[3] - factor * carried[3]});
    }
    double one_on = 0, two_on = 0;
    for (std::size_t i = n; i-- != 0; two_on = std::exchange(one_on, y[i])) {
      y[i] = (upper[i][3] - upper[i][1] * one_on - upper[i][2] * two_on) / upper[i][0];
    }
  }
};

CUSP_NAMESPACE_END
