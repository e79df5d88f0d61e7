// Householder's reduction of a small matrix to Hessenberg form.
#pragma once

#include <cusp/eigen/detail/small_matrices.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A = A (I - v v^H), where v is zero before `first`.
template <class V>
void reflect_columns(small_matrix<V>& A, const std::vector<V>& v, std::size_t first) {
  std::vector<V> image(A.num_rows);
  for (std::size_t j = first; j < v.size(); ++j) {
    const V* const column = &A(0, j);
    const V factor = v[j];
    for (std::size_t i = 0; i < image.size(); ++i) image[i] += column[i] * factor;
  }
  for (std::size_t j = first; j < v.size(); ++j) {
    V* const column = &A(0, j);
    const V factor = cusp::conj(v[j]);
    for (std::size_t i = 0; i < image.size(); ++i) column[i] -= image[i] * factor;
  }
}

// Replaces H by Q^H H Q, and returns Q. H's elements are of moderate size.
template <class V>
small_matrix<V> reduce_to_hessenberg(small_matrix<V>& H) {
  const std::size_t n = H.num_rows;
  small_matrix<V> Q = small_identity<V>(n);
  std::vector<V> v(n);
  for (std::size_t first = 1; first + 1 < n; ++first) {
    V* const column = &H(0, first - 1);
    double below = 0;
    for (std::size_t i = first + 1; i < n; ++i) below += squared_modulus(column[i]);
    if (below < DBL_MIN / DBL_EPSILON) continue;
    const double top = cusp::abs(column[first]);
    const double length = std::sqrt(below + top * top);
    const V phase = top == 0 ? V(1) : column[first] / top;
    const double scale = 1 / std::sqrt(length * (length + top));
    for (std::size_t i = first; i < n; ++i) v[i] = std::exchange(column[i], V{}) * scale;
    v[first] += phase * (length * scale);
    column[first] = -phase * length;
    for (std::size_t j = first; j < n; ++j) {
      V* const other = &H(0, j);
      V along{};
      for (std::size_t i = first; i < n; ++i) along += cusp::conj(v[i]) * other[i];
      for (std::size_t i = first; i < n; ++i) other[i] -= along * v[i];
    }
    reflect_columns(H, v, first);
    reflect_columns(Q, v, first);
  }
  return Q;
}

// (a, b) = (c a - conj(s) b, s a + c b), for `count` elements that are `stride` apart.
template <class V, class Sine>
void rotate_pair(V* a, V* b, std::size_t count, std::size_t stride, double c, const Sine& s) {
  for (std::size_t k = 0; k < count * stride; k += stride)
    b[k] = s * std::exchange(a[k], c * a[k] - cusp::conj(s) * b[k]) + c * b[k];
}

// Divides H by a power of two near its largest element, and returns that.
template <class V>
double normalise_elements(small_matrix<V>& H) {
  const double largest = largest_modulus(H);
  const double unit = largest > DBL_MIN ? std::ldexp(1.0, std::ilogb(largest)) : 1;
  for (V& element : H.values) element /= unit;
  return unit;
}

CUSP_NAMESPACE_END
