// Rounds a level's values to single precision.
#pragma once

#include <cusp/precond/amg/detail/operands.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class V>
using narrow_t = std::conditional_t<is_complex<V>, complex<float>, float>;

// The power of 2 that the values are divided by, so that they use the range of `float`.
template <class Context, class V>
real_t<V> rounding_scale(const Context& context, range<const V*> values) {
  using Real = real_t<V>;
  const Real largest = sum_elements(context, modulus_range{}, reads(values)).most;
  return largest > 0 && is_finite(largest)
             ? std::ldexp(Real(1), std::clamp(std::ilogb(largest), -900, 900) - 100)
             : 1;
}

template <class V, class Narrow>
struct round_step {
  real_t<V> factor;
  CUSP_HOST_DEVICE Narrow operator()(const V& value) const {
    return static_cast<Narrow>(factor * value);
  }
  CUSP_HOST_DEVICE void operator()(const V& value, Narrow& rounded) const {
    rounded = (*this)(value);
  }
};

// Rounds each value as it is read.
template <class V>
struct rounded_values {
  const V* values;
  round_step<V, narrow_t<V>> round;
  CUSP_HOST_DEVICE narrow_t<V> operator[](std::size_t k) const { return round(values[k]); }
};

// What rounding took from a row's product with the near-nullspace vector goes back on its diagonal.
// Without that, the error would swamp the smallest eigenvalues of an ill-conditioned matrix.
template <class I, class V, class Rounded>
struct correction_of_row {
  raw_rows<I, V> A;
  Rounded rounded;
  real_t<V> scale;
  const V* B;

  CUSP_HOST_DEVICE V operator()(std::ptrdiff_t row) const {
    V lost{};
    for (auto k = A.rows[row]; k < A.rows[row + 1]; ++k)
      lost += (A.values[k] - scale * static_cast<V>(rounded[k])) * B[A.columns[k]];
    return B[row] == V{} ? V{} : lost / B[row];
  }
};

CUSP_NAMESPACE_END
