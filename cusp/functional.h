/// \file
/// Function objects for host and device code.
#pragma once

#include <cusp/complex.h>

#include <thrust/functional.h>
#include <thrust/tuple.h>

#include <cuda/std/functional>

CUSP_NAMESPACE_BEGIN_IN(detail)

/// `Operation(x, value)` as a function of x.
template <class T, class Operation>
struct with_value {
  T value;  ///< The right operand.
  /// Holds `right`.
  CUSP_HOST_DEVICE with_value(const T& right = T(0)) : value(right) {}
  /// `Operation(x, value)`.
  CUSP_HOST_DEVICE auto operator()(const T& x) const { return Operation{}(x, value); }
};

/// `Operation` on the two halves of a tuple.
template <class T, class Operation>
struct on_pair {
  /// `Operation(first, second)`.
  template <class Tuple>
  CUSP_HOST_DEVICE auto operator()(const Tuple& pair) const {
    return Operation{}(static_cast<T>(thrust::get<0>(pair)), static_cast<T>(thrust::get<1>(pair)));
  }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// `x + value`, for the value that it is constructed from.
template <class T>
using plus_value = detail::with_value<T, ::cuda::std::plus<T>>;
/// `x / value`, for the value that it is constructed from.
template <class T>
using divide_value = detail::with_value<T, ::cuda::std::divides<T>>;
/// `x % value`, for the value that it is constructed from.
template <class T>
using modulus_value = detail::with_value<T, ::cuda::std::modulus<T>>;
/// `x * value`, for the value that it is constructed from.
template <class T>
using multiplies_value = detail::with_value<T, ::cuda::std::multiplies<T>>;
/// `x > value`, for the value that it is constructed from.
template <class T>
using greater_value = detail::with_value<T, ::cuda::std::greater<T>>;
/// `x >= value`, for the value that it is constructed from.
template <class T>
using greater_equal_value = detail::with_value<T, ::cuda::std::greater_equal<T>>;
/// `x < value`, for the value that it is constructed from.
template <class T>
using less_value = detail::with_value<T, ::cuda::std::less<T>>;
/// `x <= value`, for the value that it is constructed from.
template <class T>
using less_equal_value = detail::with_value<T, ::cuda::std::less_equal<T>>;

/// `a + b` for a tuple (a, b).
template <class T>
using sum_pair_functor = detail::on_pair<T, ::cuda::std::plus<T>>;
/// `a / b` for a tuple (a, b).
template <class T>
using divide_pair_functor = detail::on_pair<T, ::cuda::std::divides<T>>;
/// `a == b` for a tuple (a, b).
template <class T>
using equal_pair_functor = detail::on_pair<T, ::cuda::std::equal_to<T>>;
/// `a != b` for a tuple (a, b).
template <class T>
using not_equal_pair_functor = detail::on_pair<T, ::cuda::std::not_equal_to<T>>;

/// Ignores its argument and returns a constant.
template <class T>
struct constant_functor {
  T value;  ///< The constant.
  /// Holds `constant`.
  CUSP_HOST_DEVICE constant_functor(const T& constant = T(0)) : value(constant) {}
  /// The constant.
  CUSP_HOST_DEVICE T operator()(const T&) const { return value; }
};

/// The square of a real or complex value.
template <class T>
struct square_functor {
  /// Applies it.
  CUSP_HOST_DEVICE T operator()(const T& x) const { return x * x; }
};

/// The square root of a real or complex value.
template <class T>
struct sqrt_functor {
  /// Applies it.
  CUSP_HOST_DEVICE T operator()(const T& x) const {
    using ::cuda::std::sqrt;
    return static_cast<T>(sqrt(x));
  }
};

/// The reciprocal of a real or complex value.
template <class T>
struct reciprocal_functor {
  /// Applies it.
  CUSP_HOST_DEVICE T operator()(const T& x) const { return T(1) / x; }
};

/// The conjugate of a real or complex value.
template <class T>
struct conj_functor {
  /// Applies it.
  CUSP_HOST_DEVICE T operator()(const T& x) const { return cusp::conj(x); }
};

/// The modulus of a real or complex value.
template <class T>
struct abs_functor {
  /// Applies it.
  CUSP_HOST_DEVICE detail::real_t<T> operator()(const T& x) const { return cusp::abs(x); }
};

/// The squared modulus of a real or complex value.
template <class T>
struct abs_squared_functor {
  /// Applies it.
  CUSP_HOST_DEVICE detail::real_t<T> operator()(const T& x) const {
    return detail::squared_modulus(x);
  }
};

/// cusp::norm of a real or complex value.
template <class T>
struct norm_functor {
  /// Applies it.
  CUSP_HOST_DEVICE detail::real_t<T> operator()(const T& x) const { return cusp::norm(x); }
};

CUSP_NAMESPACE_END
