// Chebyshev's iteration for D^-1 A x = D^-1 b, with one fused product a step.
#pragma once

#include <cusp/system/sparse_arrays.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The next x is x + momentum (x - the x before) + weight D^-1 (b - A x).
struct chebyshev_weights {
  double momentum, weight;
};

// Those of step k, from 0, for eigenvalues of D^-1 A in [lowest, highest].
inline chebyshev_weights chebyshev_step_weights(double lowest, double highest, std::size_t k) {
  const double centre = (highest + lowest) / 2, radius = (highest - lowest) / 2;
  chebyshev_weights weights{0, 1 / centre};
  double rho = radius / centre;
  for (std::size_t step = 0; step < k; ++step) {
    const double next = 1 / (2 * centre / radius - rho);
    weights = {next * rho, 2 * next / radius};
    rho = next;
  }
  return weights;
}

// The row step of A x. `before` is null for zero, and may be `next`.
template <class V>
struct chebyshev_step {
  real_t<V> momentum, weight;
  const V *reciprocals, *b, *x, *before;
  V* next;

  chebyshev_step(chebyshev_weights w, const V* reciprocals, const V* b, const V* x, const V* before,
                 V* next)
      : momentum(static_cast<real_t<V>>(w.momentum)),
        weight(static_cast<real_t<V>>(w.weight)),
        reciprocals(reciprocals),
        b(b),
        x(x),
        before(before),
        next(next) {}

  CUSP_HOST_DEVICE void operator()(std::size_t row, const V& product) const {
    const V own = x[row], change = before == nullptr ? own : own - before[row];
    next[row] = own + momentum * change + weight * (reciprocals[row] * (b[row] - product));
  }
};

// Step 0 from x = 0 needs no product.
template <class V>
struct first_chebyshev_step {
  real_t<V> weight;
  CUSP_HOST_DEVICE void operator()(const V& reciprocal, const V& b, V& x) const {
    x = weight * (reciprocal * b);
  }
};

CUSP_NAMESPACE_END
