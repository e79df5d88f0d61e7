// Tells whether a system or its rows are so far from the scale of 1 that a solver must rescale
// them.
#pragma once

#include <cusp/blas/blas.h>
#include <cusp/blas/detail/row_norms.h>

#include <algorithm>
#include <cmath>
#include <limits>

CUSP_NAMESPACE_BEGIN_IN(detail)

// About 1 / size, and exact to multiply by. It is 1 for a size that says nothing.
template <class Real>
Real reciprocal_power_of_two(Real size) {
  if (size == 0 || !is_finite(size)) return 1;
  const int widest = std::numeric_limits<Real>::max_exponent - 2;
  return std::ldexp(Real(1), -std::clamp(std::ilogb(size), -widest, widest));
}

// Whether a few factors of this size, and the residual's fall, could leave the range of Real.
template <class Real>
bool is_extreme(Real size) {
  return size != 0 && is_finite(size) &&
         std::abs(std::ilogb(size)) > std::numeric_limits<Real>::max_exponent / 8;
}

// Whether products with a vector of this norm could lose their digits without giving a sign.
template <class Real>
bool may_underflow(Real norm) {
  return norm < std::sqrt(std::sqrt(std::numeric_limits<Real>::min()));
}

// Whether an x whose largest modulus is given can be multiplied by `factor`, and then still grow.
template <class Own, class Real>
bool has_headroom(Own largest, Real factor) {
  using limits = std::numeric_limits<Own>;
  return std::isnormal(static_cast<Own>(factor)) &&
         largest * factor < limits::max() * limits::epsilon();
}

// The norms of M r and A M r, for an r of norm about 1.
template <class Real>
struct operator_sizes {
  Real preconditioner;
  Real product;
};

struct reciprocal_or_zero_step {
  template <class V>
  CUSP_HOST_DEVICE void operator()(V& value) const {
    value = value == V{} ? V{} : V(1 / real_part(value));
  }
};

// The reciprocal norms of the rows of A M, roughly.
template <class Run>
struct row_weights {
  using Real = real_t<typename Run::value_type>;

  explicit row_weights(Run& run) : weights(run.make_vector()) {
    auto probe = run.make_vector();
    auto between = run.make_vector();
    estimate_row_norms(run.context, local_part(probe), local_part(weights), [&] {
      run.apply_operator(run.M, probe, between);
      run.multiply(between, probe);
    });
    largest_norm = blas::nrmmax(run.exec, weights);
    for_each_element(run.context, reciprocal_or_zero_step{}, updates(local_part(weights)));
    largest_weight = blas::nrmmax(run.exec, weights);
  }

  // The estimates are rough, so a row whose estimate is near overflow may be past it.
  bool are_in_range() const { return is_finite(16 * largest_norm); }

  // Whether rounding error in the largest rows swamps the smallest, as penalties make it.
  bool are_uneven() const {
    const Real ratio = largest_norm * largest_weight;
    return is_finite(largest_norm) && is_finite(largest_weight) &&
           ratio > 1 / std::sqrt(std::numeric_limits<Real>::epsilon());
  }

  typename Run::vector weights;
  Real largest_norm;
  Real largest_weight;
};

CUSP_NAMESPACE_END
