/// \file
/// The level-1 routines of CUSP 0.4 that take iterators: a range, and the start of each other
/// array.
#pragma once

#include <cusp/blas/reductions.h>
#include <cusp/blas/updates.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class T>
using if_iterator = std::enable_if_t<!is_policy<T> && !is_array<T>, int>;

// An array as long as [first, last) from `start`.
template <class First, class Start>
auto as_long_as(First first, First last, Start start) {
  return make_array1d_view(start, start + (last - first));
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(blas)

/// \name Iterator forms
/// Each does what the routine of its name does to arrays.
/// \{
template <class X, class Y, class Alpha, detail::if_iterator<X> = 0>
auto axpy(X first, X last, Y y, Alpha alpha) {
  return blas::axpy(make_array1d_view(first, last), detail::as_long_as(first, last, y), alpha);
}
template <class X, class Y, class Z, class Alpha, class Beta, detail::if_iterator<X> = 0>
auto axpby(X first, X last, Y y, Z z, Alpha alpha, Beta beta) {
  return blas::axpby(make_array1d_view(first, last), detail::as_long_as(first, last, y),
                     detail::as_long_as(first, last, z), alpha, beta);
}
template <class X, class Y, class Z, class W, class Alpha, class Beta, class Gamma,
          detail::if_iterator<X> = 0>
auto axpbypcz(X first, X last, Y y, Z z, W w, Alpha alpha, Beta beta, Gamma gamma) {
  return blas::axpbypcz(make_array1d_view(first, last), detail::as_long_as(first, last, y),
                        detail::as_long_as(first, last, z), detail::as_long_as(first, last, w),
                        alpha, beta, gamma);
}
template <class X, class Y, class Z, detail::if_iterator<X> = 0>
auto xmy(X first, X last, Y y, Z z) {
  return blas::xmy(make_array1d_view(first, last), detail::as_long_as(first, last, y),
                   detail::as_long_as(first, last, z));
}
template <class X, class Y, detail::if_iterator<X> = 0>
auto copy(X first, X last, Y y) {
  return blas::copy(make_array1d_view(first, last), detail::as_long_as(first, last, y));
}
template <class X, class Alpha, detail::if_iterator<X> = 0>
auto fill(X first, X last, Alpha alpha) {
  return blas::fill(make_array1d_view(first, last), alpha);
}
template <class X, class Alpha, detail::if_iterator<X> = 0>
auto scal(X first, X last, Alpha alpha) {
  return blas::scal(make_array1d_view(first, last), alpha);
}
template <class X, class Y, detail::if_iterator<X> = 0>
auto dot(X first, X last, Y y) {
  return blas::dot(make_array1d_view(first, last), detail::as_long_as(first, last, y));
}
template <class X, class Y, detail::if_iterator<X> = 0>
auto dotc(X first, X last, Y y) {
  return blas::dotc(make_array1d_view(first, last), detail::as_long_as(first, last, y));
}
template <class X, detail::if_iterator<X> = 0>
auto nrm1(X first, X last) {
  return blas::nrm1(make_array1d_view(first, last));
}
template <class X, detail::if_iterator<X> = 0>
auto nrm2(X first, X last) {
  return blas::nrm2(make_array1d_view(first, last));
}
template <class X, detail::if_iterator<X> = 0>
auto nrmmax(X first, X last) {
  return blas::nrmmax(make_array1d_view(first, last));
}
/// \}

CUSP_NAMESPACE_END
