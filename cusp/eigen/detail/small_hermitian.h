// The eigenpairs of a small Hermitian matrix in double precision. Each method returns the rising
// eigenvalues, and leaves the vectors in the matrix.
#pragma once

#include <cusp/eigen/detail/hessenberg.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class V>
std::vector<double> in_rising_order(const std::vector<double>& values, const small_matrix<V>& Q,
                                    small_matrix<V>& vectors) {
  const auto order = order_by(values.size(), [&](std::size_t k) { return values[k]; });
  vectors = small_columns(Q, order);
  std::vector<double> rising = values;
  std::sort(rising.begin(), rising.end());
  return rising;
}

template <class V>
void make_hermitian(small_matrix<V>& H) {
  for (std::size_t j = 0; j < H.num_cols; ++j) {
    for (std::size_t i = 0; i <= j; ++i) {
      H(i, j) = (H(i, j) + cusp::conj(H(j, i))) / 2.0;
      H(j, i) = cusp::conj(H(i, j));
    }
  }
}

// Jacobi's rotations. They are slow unless H is nearly diagonal, but find the small eigenvalues of
// a graded matrix to all their digits.
template <class V>
std::vector<double> diagonalise_by_rotations(small_matrix<V>& H) {
  const std::size_t n = H.num_rows;
  small_matrix<V> Q = small_identity<V>(n);
  for (int sweep = 0, rotations = 1; sweep < 60 && std::exchange(rotations, 0) != 0; ++sweep) {
    for (std::size_t q = 1; q < n; ++q) {
      for (std::size_t p = 0; p < q; ++p) {
        const double size = cusp::abs(H(p, q));
        const double first = real_part(H(p, p));
        const double second = real_part(H(q, q));
        if (!(size > DBL_EPSILON / 4 * std::sqrt(std::abs(first)) * std::sqrt(std::abs(second))))
          continue;
        ++rotations;
        const double ratio = (second - first) / (2 * size);
        const double t = std::copysign(1.0, ratio) / (std::abs(ratio) + std::hypot(ratio, 1.0));
        const double c = 1 / std::hypot(t, 1.0);
        const V s = H(p, q) / size * (t * c);
        rotate_pair(&H(0, p), &H(0, q), n, 1, c, s);
        rotate_pair(&Q(0, p), &Q(0, q), n, 1, c, s);
        rotate_pair(&H(p, 0), &H(q, 0), n, H.pitch, c, cusp::conj(s));
        H(p, q) = H(q, p) = V{};
      }
    }
  }
  std::vector<double> values(n);
  for (std::size_t j = 0; j < n; ++j) values[j] = real_part(H(j, j));
  return in_rising_order(values, Q, H);
}

// One QR step with Wilkinson's shift on rows `first` to `last` of a tridiagonal matrix.
template <class V>
void chase_bulge(std::vector<double>& diagonal, std::vector<double>& beside, std::size_t first,
                 std::size_t last, small_matrix<V>& Q) {
  const double half = (diagonal[last - 1] - diagonal[last]) / 2;
  const double corner = beside[last - 1];
  const double shift =
      diagonal[last] - corner * corner / (half + std::copysign(std::hypot(half, corner), half));
  double x = diagonal[first] - shift;
  double bulge = beside[first];
  for (std::size_t k = first; k < last; ++k) {
    const double length = std::hypot(x, bulge);
    const double c = length == 0 ? 1 : x / length;
    const double s = length == 0 ? 0 : -bulge / length;
    if (k != first) beside[k - 1] = length;
    const double turn = s * (diagonal[k] - diagonal[k + 1]) + 2 * c * beside[k];
    diagonal[k] -= s * turn;
    diagonal[k + 1] += s * turn;
    beside[k] = c * turn - beside[k];
    x = beside[k];
    bulge = -s * beside[k + 1];
    beside[k + 1] *= c;
    rotate_pair(&Q(0, k), &Q(0, k + 1), Q.num_rows, 1, c, s);
  }
}

// The QR method, whose errors are relative to the largest eigenvalue. H is finite.
template <class V>
std::vector<double> diagonalise(small_matrix<V>& H) {
  const std::size_t n = H.num_rows;
  const double unit = normalise_elements(H);
  small_matrix<V> Q = reduce_to_hessenberg(H);
  std::vector<double> diagonal(n);
  std::vector<double> beside(n);
  V phase = 1;  // These make the tridiagonal matrix real.
  for (std::size_t k = 0; k < n; ++k) {
    diagonal[k] = real_part(H(k, k));
    for (std::size_t i = 0; i < n; ++i) Q(i, k) *= phase;
    if (k + 1 != n) beside[k] = cusp::abs(H(k + 1, k));
    if (beside[k] > DBL_MIN) phase *= H(k + 1, k) / beside[k];
  }
  const auto is_split_after = [&](std::size_t k) {
    const double around = std::abs(diagonal[k]) + std::abs(diagonal[k + 1]) + DBL_EPSILON;
    return std::abs(beside[k]) <= DBL_EPSILON / 2 * around;
  };
  for (std::size_t end = n; end > 1;) {
    std::size_t first = end - 1;
    while (first != 0 && !is_split_after(first - 1)) --first;
    if (first == end - 1) {
      --end;
    } else {
      chase_bulge(diagonal, beside, first, end - 1, Q);
    }
  }
  for (double& value : diagonal) value *= unit;
  return in_rising_order(diagonal, Q, H);
}

CUSP_NAMESPACE_END
