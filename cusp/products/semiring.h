// Lets the product kernels fold with a user's functions in place of + and *.
#pragma once

#include <cusp/system/sparse_arrays.h>
#include <cusp/uninitialized.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A user's reduction names no neutral element, so the empty fold is one.
template <class T, class Reduce>
struct folded {
  T value{};
  bool has_value = false;
  uninitialized<Reduce> reduce{};

  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE T after(const T& first) const {
    if (!has_value) return first;
    Reduce function = reduce.get();  // Its call may be non-const.
    return static_cast<T>(function(first, value));
  }

  CUSP_HOST_DEVICE folded operator+(const folded& other) const {
    return has_value ? folded{other.after(value), true, reduce} : other;
  }
};

template <class T>
CUSP_HOST_DEVICE T value_of(const T& sum) {
  return sum;
}

template <class T, class Reduce>
CUSP_HOST_DEVICE T value_of(const folded<T, Reduce>& sum) {
  return sum.value;
}

template <class T, class Combine, class Reduce>
struct combined {
  using sum_type = folded<T, Reduce>;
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

// z[row] = the fold that starts from initialize(y[row]).
template <class Y, class Z, class Initialize>
struct store_fold {
  Y y;
  Z z;
  Initialize initialize;

  CUSP_CALLS_ANYTHING
  template <class Index, class T, class Reduce>
  CUSP_HOST_DEVICE void operator()(Index row, const folded<T, Reduce>& fold) const {
    Initialize function = initialize;
    z[row] = fold.after(static_cast<T>(function(element(y, row))));
  }
};

CUSP_NAMESPACE_END
