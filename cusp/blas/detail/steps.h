// What the level-1 routines do to one element, and the totals of those that reduce.
#pragma once

#include <cusp/complex.h>
#include <cusp/detail/backend/range.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class T>
struct axpy_step {
  T alpha;
  template <class X, class Y>
  CUSP_HOST_DEVICE void operator()(const X& x, Y& y) const {
    y = static_cast<Y>(alpha * static_cast<T>(x) + static_cast<T>(y));
  }
};

template <class T>
struct axpby_step {
  T alpha, beta;
  template <class X, class Y, class Z>
  CUSP_HOST_DEVICE void operator()(const X& x, const Y& y, Z& z) const {
    z = static_cast<Z>(alpha * static_cast<T>(x) + beta * static_cast<T>(y));
  }
};

template <class T>
struct axpbypcz_step {
  T alpha, beta, gamma;
  template <class X, class Y, class Z, class W>
  CUSP_HOST_DEVICE void operator()(const X& x, const Y& y, const Z& z, W& w) const {
    w = static_cast<W>(alpha * static_cast<T>(x) + beta * static_cast<T>(y) +
                       gamma * static_cast<T>(z));
  }
};

struct xmy_step {
  template <class X, class Y, class Z>
  CUSP_HOST_DEVICE void operator()(const X& x, const Y& y, Z& z) const {
    using T = promoted_t<promoted_t<X, Y>, Z>;
    z = static_cast<Z>(static_cast<T>(x) * static_cast<T>(y));
  }
};

template <class T>
struct scal_step {
  T alpha;
  template <class X>
  CUSP_HOST_DEVICE void operator()(X& x) const {
    x = static_cast<X>(alpha * static_cast<T>(x));
  }
};

template <bool Conjugate>
struct dot_step {
  template <class X, class Y>
  CUSP_HOST_DEVICE promoted_t<X, Y> operator()(const X& x, const Y& y) const {
    using T = promoted_t<X, Y>;
    return static_cast<T>(Conjugate ? cusp::conj(x) : x) * static_cast<T>(y);
  }
};

struct modulus_step {
  template <class X>
  CUSP_HOST_DEVICE real_t<X> operator()(const X& x) const {
    return cusp::abs(x);
  }
};

// Centres random values from [0, 1] on zero.
struct centred_step {
  template <class V>
  CUSP_HOST_DEVICE void operator()(const V& random, V& centred) const {
    if constexpr (is_complex<V>) {
      centred = random - V(0.5, 0.5);
    } else {
      centred = random - V(0.5);
    }
  }
};

// Sums the squares of x times a power of two.
template <class Real>
struct square_step {
  Real scale;
  template <class X>
  CUSP_HOST_DEVICE Real operator()(const X& x) const {
    if constexpr (is_complex<X>) {
      return (*this)(x.real()) + (*this)(x.imag());
    } else {
      const Real part = scale * static_cast<Real>(x);
      return part * part;
    }
  }
};

struct modulus_range {
  double least = HUGE_VAL, most = 0;

  CUSP_HOST_DEVICE modulus_range operator+(const modulus_range& other) const {
    return {smaller(least, other.least), larger(most, other.most)};
  }
  template <class V>
  CUSP_HOST_DEVICE modulus_range operator()(const V& value) const {
    return {cusp::abs(value), cusp::abs(value)};
  }
};

// The first largest modulus. NaN counts as the largest, so that it is never hidden.
template <class Real>
struct largest {
  Real modulus = 0;
  std::size_t position = SIZE_MAX;

  CUSP_HOST_DEVICE bool exceeds(const largest& other) const {
    return ::cuda::std::isnan(modulus) ? !::cuda::std::isnan(other.modulus)
                                       : modulus > other.modulus;
  }
  CUSP_HOST_DEVICE largest operator+(const largest& other) const {
    return exceeds(other) || (!other.exceeds(*this) && position < other.position) ? *this : other;
  }
};

// As wide as a position, so that `largest` has no padding to copy.
template <class X>
using wide_modulus_t =
    std::conditional_t<std::is_integral_v<X>, std::uint64_t, promoted_t<real_t<X>, double>>;

struct largest_step {
  template <class X>
  CUSP_HOST_DEVICE largest<wide_modulus_t<X>> operator()(std::size_t i, const X& x) const {
    return {static_cast<wide_modulus_t<X>>(cusp::abs(x)), i};
  }
};

// `largest` without the position, which takes far less code.
template <class Real>
struct max_norm {
  Real modulus = 0;

  CUSP_HOST_DEVICE max_norm operator+(const max_norm& other) const {
    return {modulus > other.modulus || ::cuda::std::isnan(modulus) ? modulus : other.modulus};
  }
};

struct max_norm_step {
  template <class X>
  CUSP_HOST_DEVICE max_norm<wide_modulus_t<X>> operator()(const X& x) const {
    return {static_cast<wide_modulus_t<X>>(cusp::abs(x))};
  }
};

CUSP_NAMESPACE_END
