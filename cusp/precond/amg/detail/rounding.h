// Rounds a level's values to single precision.
#pragma once

#include <cusp/detail/backend/plan_array.h>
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

// What rounding took from a row's product with the near-nullspace vector goes back on its diagonal.
// Without that, the error would swamp the smallest eigenvalues of an ill-conditioned matrix.
template <class I, class V>
struct correct_row {
  raw_rows<I, V> A;
  round_step<V, narrow_t<V>> round;
  real_t<V> scale;
  const V* B;
  V* corrections;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    V lost{};
    for (auto k = A.rows[row] + lanes.member, last = A.rows[row + 1]; k < last; k += lanes.size)
      lost += (A.values[k] - scale * static_cast<V>(round(A.values[k]))) * B[A.columns[k]];
    lost = lanes.sum(lost);
    if (lanes.member == 0) corrections[row] = B[row] == V{} ? V{} : lost / B[row];
  }
};

// There are none if B is null.
template <class Context, class I, class V>
plan_array<V, Context> rounding_corrections(const Context& context, const raw_rows<I, V>& A,
                                            real_t<V> scale, const V* B) {
  if (B == nullptr) return {};
  plan_array<V, Context> corrections(persistent(context), A.num_rows);
  for_each_row(context, A, correct_row<I, V>{A, {1 / scale}, scale, B, corrections.data()});
  return corrections;
}

CUSP_NAMESPACE_END
