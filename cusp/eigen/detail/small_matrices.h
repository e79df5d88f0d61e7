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

// Jacobi's rotations. Returns the rising eigenvalues of a Hermitian H, and leaves the vectors in
// it.
template <class V, class Real = real_t<V>>
std::vector<Real> diagonalise(small_matrix<V>& H) {
  const std::size_t n = H.num_rows;
  small_matrix<V> Q(n, n);
  for (std::size_t i = 0; i < n; ++i) Q(i, i) = 1;
  const auto rotate = [](V& a, V& b, Real c, const V& s) {
    b = s * std::exchange(a, c * a - cusp::conj(s) * b) + c * b;
  };
  for (int sweep = 0, rotations = 1; sweep < 60 && std::exchange(rotations, 0) != 0; ++sweep) {
    for (std::size_t q = 1; q < n; ++q) {
      for (std::size_t p = 0; p < q; ++p) {
        const Real size = cusp::abs(H(p, q)), first = real_part(H(p, p)),
                   second = real_part(H(q, q));
        if (!(size > std::numeric_limits<Real>::epsilon() / 4 * std::sqrt(std::abs(first)) *
                         std::sqrt(std::abs(second))))
          continue;
        ++rotations;
        const Real ratio = (second - first) / (2 * size),
                   t = std::copysign(Real(1), ratio) /
                       (std::abs(ratio) + std::hypot(ratio, Real(1)));
        const Real c = 1 / std::hypot(t, Real(1));
        const V s = H(p, q) / size * (t * c);
        for (std::size_t k = 0; k < n; ++k) {
          rotate(H(k, p), H(k, q), c, s);
          rotate(Q(k, p), Q(k, q), c, s);
        }
        for (std::size_t k = 0; k < n; ++k) rotate(H(p, k), H(q, k), c, cusp::conj(s));
        H(p, q) = H(q, p) = V{};
      }
    }
  }
  std::vector<std::size_t> order(n);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return real_part(H(a, a)) < real_part(H(b, b));
  });
  std::vector<Real> values(n);
  for (std::size_t j = 0; j < n; ++j) values[j] = real_part(H(order[j], order[j]));
  for (std::size_t j = 0; j < n; ++j) std::copy_n(&Q(0, order[j]), n, &H(0, j));
  return values;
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
