// The operators of K x = lambda M x, and the residuals of their pairs.
#pragma once

#include <cusp/eigen/detail/vector_space.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Of a pair (lambda, x). Both are over the norm of M x.
struct pair_accuracy {
  double residual;  // The norm of K x - lambda M x.
  double floor;     // What rounding leaves of it, by the rows in which x lives.
};

constexpr int roundings_in_residual = 8;

// The scales keep the squares in range.
struct residual_squares_step {
  using total = two_sums<two_sums<double, double>, double>;
  double modulus, of_residual, of_image;

  template <class V>
  CUSP_HOST_DEVICE total operator()(const V& x, const V& image, const V& residual, const V& K_norm,
                                    const V& M_norm) const {
    using Wide = promoted_t<V, double>;
    const double rows = real_part(K_norm) + modulus * real_part(M_norm);
    return {{squared_modulus(Wide(residual) * of_residual),
             squared_modulus(Wide(x) * (rows * of_residual))},
            squared_modulus(Wide(image) * of_image)};
  }
};

template <class V, class Context>
struct pencil : vector_space<V, Context> {
  using block = vector_block<V>;

  sized_operator<V, Context> K, M;
  double epsilon = std::numeric_limits<real_t<V>>::epsilon();  // Of the operators' products.

  pencil(const vector_space<V, Context>& space, block_map<V> stiffness, block_map<V> mass)
      : vector_space<V, Context>(space),
        K(this->with_sizes(std::move(stiffness))),
        M(this->with_sizes(std::move(mass))) {}

  bool is_finite() const { return !std::isnan(K.typical + M.typical); }

  // The size of an eigenvalue in the upper part of the spectrum.
  double typical_value() const { return K.typical / M.typical; }

  // Makes R = K X - M X diag(values), where R may be K X. Then finish(R) may change it.
  template <class Value, class Finish>
  std::vector<pair_accuracy> measure(const block& X, const block& KX, const block& MX,
                                     const std::vector<Value>& values, const block& R,
                                     Finish finish) const {
    for (std::size_t j = 0; j < X.count; ++j) this->add(1, KX[j], -values[j], MX[j], R[j]);
    finish(R);
    const double root = std::sqrt(M.typical);
    const auto unit = [&](std::size_t j) { return typical_value() + cusp::abs(values[j]); };
    const auto squares =
        this->template totals<residual_squares_step::total>(X.count, [&](auto j, auto sum) {
          sum(residual_squares_step{cusp::abs(values[j]), 1 / (unit(j) * root), 1 / root},
              reads(X[j]), reads(MX[j]), reads(R[j]), reads(K.row_norms), reads(M.row_norms));
        });
    std::vector<pair_accuracy> found(X.count);
    for (std::size_t j = 0; j < X.count; ++j) {
      const auto [residual, rows] = squares[j].first;
      found[j] = {unit(j) * std::sqrt(residual / squares[j].second),
                  roundings_in_residual * epsilon * unit(j) * std::sqrt(rows / squares[j].second)};
    }
    return found;
  }

  // The same from the vectors alone.
  template <class Value>
  std::vector<pair_accuracy> measure(const block& X, const std::vector<Value>& values) const {
    const auto KX = this->make_block(X.count);
    const auto MX = this->make_block(M.apply ? X.count : 0);
    K.apply(X, KX);
    if (M.apply) M.apply(X, MX);
    return measure(X, KX, M.apply ? block(MX) : X, values, KX, [](const block&) {});
  }
};

// The largest residual of a unit vector that passes. Where rounding keeps it above the tolerance,
// half the digits suffice, since the value's error is of second order. A value that is zero to
// within rounding has no digits, so its residual is compared with the rows' size instead.
inline double allowed_residual(double value, double relative_tolerance, double floor,
                               double epsilon) {
  const double size = std::abs(value);
  if (size > floor)
    return larger(relative_tolerance * size, smaller(floor, std::sqrt(relative_tolerance) * size));
  const double of_rows = floor / (roundings_in_residual * epsilon);
  return larger(floor, smaller(relative_tolerance, std::sqrt(epsilon)) * of_rows);
}

[[noreturn]] inline void fail_not_hermitian(const char* function) {
  fail(function,
       "the matrix is not symmetric or Hermitian; if only one triangle is stored, add the other");
}

// A slighter asymmetry passes, and then shows in the residuals if it matters.
constexpr double most_asymmetry = 1e-3;

CUSP_NAMESPACE_END
