/// \file
/// Complex numbers, and scalar functions that accept real and complex values alike.
#pragma once

#include <cusp/detail/config.h>

#include <thrust/complex.h>

#include <cuda/std/cmath>

CUSP_NAMESPACE_BEGIN

/// The complex type for host and device code.
using thrust::complex;

// Thrust's functions are named, and not wrapped, because argument-dependent lookup finds Thrust's
// in any case.
using thrust::abs;
using thrust::conj;
using thrust::norm;
using thrust::sqrt;

/// The type of a norm of values of type `T`.
template <class T>
struct norm_type {
  using type = T;  ///< `T` itself for a real type.
};

/// The type of a norm of complex values.
template <class T>
struct norm_type<complex<T>> {
  using type = T;  ///< The type of the components.
};

/// The absolute value of a real number.
template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
CUSP_HOST_DEVICE T abs(const T& x) {
  if constexpr (std::is_unsigned_v<T>) {
    return x;
  } else {
    return static_cast<T>(::cuda::std::abs(x));
  }
}

/// The conjugate of a real number: itself.
template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
CUSP_HOST_DEVICE T conj(const T& x) {
  return x;
}

/// The absolute value of a real number. For a complex number, `norm` is the *squared* modulus.
template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
CUSP_HOST_DEVICE T norm(const T& x) {
  return cusp::abs(x);
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class T>
using real_t = typename norm_type<T>::type;

template <class T>
constexpr bool is_complex = !std::is_same_v<T, real_t<T>>;

// The type that holds both an A and a B.
template <class A, class B, class Real = std::common_type_t<real_t<A>, real_t<B>>>
using promoted_t = std::conditional_t<is_complex<A> || is_complex<B>, complex<Real>, Real>;

template <class T>
CUSP_HOST_DEVICE real_t<T> real_part(const T& x) {
  if constexpr (is_complex<T>) {
    return x.real();
  } else {
    return x;
  }
}

template <class T>
CUSP_HOST_DEVICE real_t<T> squared_modulus(const T& x) {
  return detail::real_part(cusp::conj(x) * x);
}

template <class T>
CUSP_HOST_DEVICE bool is_finite(const T& x) {
  if constexpr (is_complex<T>) {
    return detail::is_finite(x.real()) && detail::is_finite(x.imag());
  } else {
    return ::cuda::std::isfinite(x);
  }
}

CUSP_NAMESPACE_END
