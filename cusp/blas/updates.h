/// \file
/// The level-1 routines that write an array. Include `cusp/blas.h`.
///
/// Scalars come last. Outputs are never resized, may be temporary views, and may be the same array
/// as an input. Unequal sizes, or an output that overlaps an input at a shift, throw
/// invalid_input_exception. With `thrust::seq` or `thrust::device` they also work on views inside a
/// kernel, where the calling thread does all the work.
#pragma once

#include <cusp/array1d.h>
#include <cusp/blas/detail/run.h>
#include <cusp/blas/detail/steps.h>
#include <cusp/copy.h>
#include <cusp/detail/backend/hooks.h>

CUSP_DECLARE_HOOK(axpy)
CUSP_DECLARE_HOOK(axpby)
CUSP_DECLARE_HOOK(axpbypcz)
CUSP_DECLARE_HOOK(xmy)
CUSP_DECLARE_HOOK(fill)
CUSP_DECLARE_HOOK(scal)

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class... Types>
struct working {
  using type = void;
};
template <class T>
struct working<T> {
  using type = T;
};
template <class A, class B, class... Others>
struct working<A, B, Others...> : working<promoted_t<A, B>, Others...> {};

// The type in which a routine computes on these arrays. Integer arrays keep a scalar's fraction
// until the result is stored.
template <class Scalar, class... Arrays>
using working_t =
    typename working<value_t<Arrays>...,
                     std::conditional_t<std::is_floating_point_v<Scalar> &&
                                            (std::is_integral_v<value_t<Arrays>> && ...),
                                        Scalar, bool>>::type;

CUSP_NAMESPACE_END

/// Basic linear algebra on arrays and views.
CUSP_NAMESPACE_BEGIN_IN(blas)

/// y += alpha x.
template <class Policy, class X, class Y, class Scalar>
CUSP_HOST_DEVICE void axpy(const any_policy<Policy>& exec, const X& x, Y&& y, const Scalar& alpha) {
  CUSP_UNLESS_REPLACED(axpy, exec, x, y, alpha) {
    using T = detail::working_t<Scalar, X, Y>;
    detail::run_level1("cusp::blas::axpy", exec, detail::axpy_step<T>{static_cast<T>(alpha)},
                       detail::updates(y), x);
  }
}

/// z = alpha x + beta y.
template <class Policy, class X, class Y, class Z, class Alpha, class Beta>
CUSP_HOST_DEVICE void axpby(const any_policy<Policy>& exec, const X& x, const Y& y, Z&& z,
                            const Alpha& alpha, const Beta& beta) {
  CUSP_UNLESS_REPLACED(axpby, exec, x, y, z, alpha, beta) {
    using T =
        detail::promoted_t<detail::working_t<Alpha, X, Y, Z>, detail::working_t<Beta, X, Y, Z>>;
    detail::run_level1("cusp::blas::axpby", exec,
                       detail::axpby_step<T>{static_cast<T>(alpha), static_cast<T>(beta)},
                       detail::writes(z), x, y);
  }
}

/// w = alpha x + beta y + gamma z.
template <class Policy, class X, class Y, class Z, class W, class Alpha, class Beta, class Gamma>
CUSP_HOST_DEVICE void axpbypcz(const any_policy<Policy>& exec, const X& x, const Y& y, const Z& z,
                               W&& w, const Alpha& alpha, const Beta& beta, const Gamma& gamma) {
  CUSP_UNLESS_REPLACED(axpbypcz, exec, x, y, z, w, alpha, beta, gamma) {
    using T = typename detail::working<detail::working_t<Alpha, X, Y, Z, W>,
                                       detail::working_t<Beta, X, Y, Z, W>,
                                       detail::working_t<Gamma, X, Y, Z, W>>::type;
    const detail::axpbypcz_step<T> step{static_cast<T>(alpha), static_cast<T>(beta),
                                        static_cast<T>(gamma)};
    detail::run_level1("cusp::blas::axpbypcz", exec, step, detail::writes(w), x, y, z);
  }
}

/// z[i] = x[i] y[i].
template <class Policy, class X, class Y, class Z>
CUSP_HOST_DEVICE void xmy(const any_policy<Policy>& exec, const X& x, const Y& y, Z&& z) {
  CUSP_UNLESS_REPLACED(xmy, exec, x, y, z) {
    detail::run_level1("cusp::blas::xmy", exec, detail::xmy_step{}, detail::writes(z), x, y);
  }
}

/// y = x. The arrays may be in different memory spaces, and may overlap.
CUSP_CALLS_ANYTHING
template <class Policy, class X, class Y>
CUSP_HOST_DEVICE void copy(const any_policy<Policy>& exec, const X& x, Y&& y) {
  CUSP_UNLESS_REPLACED(copy, exec, x, y) {
    if constexpr (detail::is_distributed<X, Y>) {
      detail::copy_distributed(exec, x, y);
    } else {
      detail::require_same_size("cusp::blas::copy", x, y);
      if (CUSP_IN_DEVICE_CODE) {
        detail::run_strided<1>(detail::copy_step{}, 0, x.size(), 1, detail::reads(x).open(),
                               detail::writes(y).open());
      } else {
        detail::copy_anywhere(exec, x, y);
      }
    }
  }
}

/// x[i] = alpha.
template <class Policy, class X, class Scalar>
CUSP_HOST_DEVICE void fill(const any_policy<Policy>& exec, X&& x, const Scalar& alpha) {
  CUSP_UNLESS_REPLACED(fill, exec, x, alpha) {
    using T = detail::value_t<X>;
    detail::run_level1("cusp::blas::fill", exec, detail::fill_step<T>{static_cast<T>(alpha)},
                       detail::writes(x));
  }
}

/// x *= alpha.
template <class Policy, class X, class Scalar>
CUSP_HOST_DEVICE void scal(const any_policy<Policy>& exec, X&& x, const Scalar& alpha) {
  CUSP_UNLESS_REPLACED(scal, exec, x, alpha) {
    using T = detail::working_t<Scalar, X>;
    detail::run_level1("cusp::blas::scal", exec, detail::scal_step<T>{static_cast<T>(alpha)},
                       detail::updates(x));
  }
}

/// y += alpha x, where the arrays are.
template <class X, class Y, class Scalar>
void axpy(const X& x, Y&& y, const Scalar& alpha) {
  blas::axpy(detail::default_policy<X, Y>{}, x, y, alpha);
}

/// z = alpha x + beta y, where the arrays are.
template <class X, class Y, class Z, class Alpha, class Beta>
void axpby(const X& x, const Y& y, Z&& z, const Alpha& alpha, const Beta& beta) {
  blas::axpby(detail::default_policy<X, Y, Z>{}, x, y, z, alpha, beta);
}

/// w = alpha x + beta y + gamma z, where the arrays are.
template <class X, class Y, class Z, class W, class Alpha, class Beta, class Gamma>
void axpbypcz(const X& x, const Y& y, const Z& z, W&& w, const Alpha& alpha, const Beta& beta,
              const Gamma& gamma) {
  blas::axpbypcz(detail::default_policy<X, Y, Z, W>{}, x, y, z, w, alpha, beta, gamma);
}

/// z[i] = x[i] y[i], where the arrays are.
template <class X, class Y, class Z>
void xmy(const X& x, const Y& y, Z&& z) {
  blas::xmy(detail::default_policy<X, Y, Z>{}, x, y, z);
}

/// y = x, on the default stream.
template <class X, class Y>
void copy(const X& x, Y&& y) {
  blas::copy(detail::default_policy<X, Y>{}, x, y);
}

/// x[i] = alpha, where the array is.
template <class X, class Scalar>
void fill(X&& x, const Scalar& alpha) {
  blas::fill(detail::default_policy<X>{}, x, alpha);
}

/// x *= alpha, where the array is.
template <class X, class Scalar>
void scal(X&& x, const Scalar& alpha) {
  blas::scal(detail::default_policy<X>{}, x, alpha);
}

CUSP_NAMESPACE_END
