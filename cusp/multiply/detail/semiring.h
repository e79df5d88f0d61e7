// Lets the SpMV and SpGEMM kernels reduce with a user's functions in place of + and *.
#pragma once

#include <cusp/detail/backend/sparse_arrays.h>
#include <cusp/uninitialized.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A user's reduction names no neutral element, so an empty reduction stands for one.
template <class T, class Reduce>
struct reduction {
  T value{};
  bool has_value = false;
  uninitialized<Reduce> reduce{};

  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE T after(const T& first) const {
    if (!has_value) return first;
    Reduce function = reduce.get();  // A copy, because the user's call operator may be non-const.
    return static_cast<T>(function(first, value));
  }

  CUSP_HOST_DEVICE reduction operator+(const reduction& other) const {
    return has_value ? reduction{other.after(value), true, reduce} : other;
  }
};

template <class T>
CUSP_HOST_DEVICE T value_of(const T& sum) {
  return sum;
}

template <class T, class Reduce>
CUSP_HOST_DEVICE T value_of(const reduction<T, Reduce>& sum) {
  return sum.value;
}

template <class T, class Combine, class Reduce>
struct combined {
  using sum_type = reduction<T, Reduce>;
  Combine combine;
  Reduce reduce;

  CUSP_CALLS_ANYTHING
  template <class A, class X>
  CUSP_HOST_DEVICE sum_type operator()(const A& a, const X& x) const {
    Combine function = combine;
    sum_type term{static_cast<T>(function(a, x)), true};
    term.reduce.construct(reduce);
    return term;
  }
};

// The epilogue z[row] = initialize(y[row]) reduced with the row's terms.
template <class Y, class Z, class Initialize>
struct store_reduction {
  Y y;
  Z z;
  Initialize initialize;

  CUSP_CALLS_ANYTHING
  template <class Index, class T, class Reduce>
  CUSP_HOST_DEVICE void operator()(Index row, const reduction<T, Reduce>& terms) const {
    Initialize function = initialize;
    z[row] = terms.after(static_cast<T>(function(element(y, row))));
  }
};

CUSP_NAMESPACE_END
