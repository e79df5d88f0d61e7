/// \file
/// The level-1 routines that return a number. Include `cusp/blas.h`.
///
/// They wait for their stream, and give the same bits on every run and for any number of threads.
/// Unequal sizes throw invalid_input_exception. With `thrust::seq` or `thrust::device` they also
/// work on views inside a kernel, where the calling thread does all the work.
#pragma once

#include <cusp/array1d.h>
#include <cusp/blas/detail/run.h>
#include <cusp/blas/detail/steps.h>
#include <cusp/detail/backend/hooks.h>

#include <cuda/std/limits>

CUSP_DECLARE_HOOK(dot)
CUSP_DECLARE_HOOK(dotc)
CUSP_DECLARE_HOOK(asum)
CUSP_DECLARE_HOOK(nrm1)
CUSP_DECLARE_HOOK(nrm2)
CUSP_DECLARE_HOOK(nrmmax)
CUSP_DECLARE_HOOK(amax)

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Array>
using norm_t = real_t<value_t<Array>>;

CUSP_CALLS_ANYTHING
template <class Policy, class X>
CUSP_HOST_DEVICE auto find_largest(const char* function, const any_policy<Policy>& exec,
                                   const X& x) {
  if constexpr (is_distributed<X>) {
    const range own{positions(0).first + x.layout().first(), x.local.size()};
    return sum_level1(function, exec, largest_step{}, own, x);
  } else {
    return sum_level1(function, exec, largest_step{}, positions(x.size()), x);
  }
}

// One pass, unless the squares overflow or are so small that lost ones could matter. A second pass
// then scales down until any finite norm has a finite square, or up until every square is normal.
CUSP_CALLS_ANYTHING
template <class Policy, class X>
CUSP_HOST_DEVICE auto euclidean_norm(const any_policy<Policy>& exec, const X& x) {
  using Real = std::conditional_t<std::is_integral_v<norm_t<X>>, double, norm_t<X>>;
  using limits = ::cuda::std::numeric_limits<Real>;
  const char* const function = "cusp::blas::nrm2";
  const Real squares = sum_level1(function, exec, square_step<Real>{1}, x);
  const Real safe = limits::min() / limits::epsilon() * static_cast<Real>(x.size());
  if (squares >= safe && squares <= limits::max()) return ::cuda::std::sqrt(squares);
  const int exponent = squares < safe ? limits::digits + 1 - limits::min_exponent / 2
                                      : -limits::max_exponent / 2 - 2;
  const Real scale = ::cuda::std::ldexp(Real(1), exponent);
  return ::cuda::std::sqrt(sum_level1(function, exec, square_step<Real>{scale}, x)) / scale;
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(blas)

/// The sum of x[i] y[i], in x's value type.
template <class Policy, class X, class Y>
CUSP_HOST_DEVICE detail::value_t<X> dot(const any_policy<Policy>& exec, const X& x, const Y& y) {
  CUSP_UNLESS_REPLACED(dot, exec, x, y) {
    return static_cast<detail::value_t<X>>(
        detail::sum_level1("cusp::blas::dot", exec, detail::dot_step<false>{}, x, y));
  }
}

/// The sum of conj(x[i]) y[i], in x's value type.
template <class Policy, class X, class Y>
CUSP_HOST_DEVICE detail::value_t<X> dotc(const any_policy<Policy>& exec, const X& x, const Y& y) {
  CUSP_UNLESS_REPLACED(dotc, exec, x, y) {
    using step = detail::dot_step<detail::is_complex<detail::value_t<X>>>;
    return static_cast<detail::value_t<X>>(
        detail::sum_level1("cusp::blas::dotc", exec, step{}, x, y));
  }
}

/// The sum of the moduli of x.
template <class Policy, class X>
CUSP_HOST_DEVICE detail::norm_t<X> nrm1(const any_policy<Policy>& exec, const X& x) {
  CUSP_UNLESS_REPLACED(nrm1, exec, x) {
    return detail::sum_level1("cusp::blas::nrm1", exec, detail::modulus_step{}, x);
  }
}

/// Another name for nrm1. Unlike BLAS's, it takes the true modulus of complex values.
template <class Policy, class X>
CUSP_HOST_DEVICE detail::norm_t<X> asum(const any_policy<Policy>& exec, const X& x) {
  CUSP_UNLESS_REPLACED(asum, exec, x) {
    return blas::nrm1(exec, x);
  }
}

/// The Euclidean norm of x. It neither overflows nor underflows if the result is representable.
template <class Policy, class X>
CUSP_HOST_DEVICE detail::norm_t<X> nrm2(const any_policy<Policy>& exec, const X& x) {
  CUSP_UNLESS_REPLACED(nrm2, exec, x) {
    return static_cast<detail::norm_t<X>>(detail::euclidean_norm(exec, x));
  }
}

/// The largest modulus in x: 0 if x is empty, and NaN if it holds one.
template <class Policy, class X>
CUSP_HOST_DEVICE detail::norm_t<X> nrmmax(const any_policy<Policy>& exec, const X& x) {
  CUSP_UNLESS_REPLACED(nrmmax, exec, x) {
    return static_cast<detail::norm_t<X>>(
        detail::sum_level1("cusp::blas::nrmmax", exec, detail::max_norm_step{}, x).modulus);
  }
}

/// The 0-based index of the first largest modulus in x, or of its first NaN; 0 if x is empty.
/// \throws invalid_input_exception if that index does not fit an `int`.
CUSP_CALLS_ANYTHING
template <class Policy, class X>
CUSP_HOST_DEVICE int amax(const any_policy<Policy>& exec, const X& x) {
  CUSP_UNLESS_REPLACED(amax, exec, x) {
    if (x.size() == 0) return 0;
    const std::size_t position = detail::find_largest("cusp::blas::amax", exec, x).position;
#ifndef __CUDA_ARCH__
    if (!detail::fits<int>(position)) {
      detail::fail("cusp::blas::amax", "index ", position, " does not fit an int");
    }
#endif
    return static_cast<int>(position);
  }
}

/// The sum of x[i] y[i], computed where the arrays are.
template <class X, class Y>
detail::value_t<X> dot(const X& x, const Y& y) {
  return blas::dot(detail::default_policy<X, Y>{}, x, y);
}

/// The sum of conj(x[i]) y[i], computed where the arrays are.
template <class X, class Y>
detail::value_t<X> dotc(const X& x, const Y& y) {
  return blas::dotc(detail::default_policy<X, Y>{}, x, y);
}

/// The sum of the moduli of x, computed where it is.
template <class X>
detail::norm_t<X> nrm1(const X& x) {
  return blas::nrm1(detail::default_policy<X>{}, x);
}

/// Another name for nrm1.
template <class X>
detail::norm_t<X> asum(const X& x) {
  return blas::nrm1(x);
}

/// The Euclidean norm of x, computed where it is.
template <class X>
detail::norm_t<X> nrm2(const X& x) {
  return blas::nrm2(detail::default_policy<X>{}, x);
}

/// The largest modulus in x, computed where it is.
template <class X>
detail::norm_t<X> nrmmax(const X& x) {
  return blas::nrmmax(detail::default_policy<X>{}, x);
}

/// The 0-based index of the first largest modulus in x, computed where it is.
template <class X>
int amax(const X& x) {
  return blas::amax(detail::default_policy<X>{}, x);
}

CUSP_NAMESPACE_END
