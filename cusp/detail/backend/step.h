// The vocabulary of the element-wise primitives, for both back ends.
//
// A *step* is a function object that is called with element i of each operand. It may have:
//  - `bool begin()`, called on each thread's own copy before any element. It loads scalars from
//    the context's memory, and returns false to skip the whole pass;
//  - `bool backwards`, a hint to start at the end, which the pass before left in the cache;
//  - a result, called a *total*: a type whose `+` is associative and whose `{}` is neutral;
//  - `void finish(total)`, called once with the sum, in the context's memory space.
#pragma once

#include <cusp/detail/backend/range.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

enum class access : std::uint8_t { read, write, update };

// Declaring the access lets a pass issue all its loads before its first store.
template <access Access, class Iterator>
struct cursor {
  using value_type = iterator_value_t<Iterator>;
  Iterator first;

  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE void load([[maybe_unused]] std::size_t i,
                             [[maybe_unused]] value_type& value) const {
    if constexpr (Access != access::write) value = detail::element(first, i);
  }
  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE void store([[maybe_unused]] std::size_t i,
                              [[maybe_unused]] const value_type& value) const {
    if constexpr (Access != access::read) first[i] = value;
  }
};

template <access Access, class Array>
struct operand {
  Array& array;

  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE auto open() const {
    if constexpr (Access == access::read) {
      return cursor<Access, decltype(raw_cbegin(array))>{raw_cbegin(array)};
    } else {
      return cursor<Access, decltype(raw_begin(array))>{raw_begin(array)};
    }
  }
};

template <class Array>
CUSP_HOST_DEVICE operand<access::read, const Array> reads(const Array& array) {
  return {array};
}

template <class Array>
CUSP_HOST_DEVICE operand<access::write, std::remove_reference_t<Array>> writes(Array&& array) {
  return {array};
}

template <class Array>
CUSP_HOST_DEVICE operand<access::update, std::remove_reference_t<Array>> updates(Array&& array) {
  return {array};
}

template <class Step, class = void>
constexpr bool has_begin = false;
template <class Step>
inline constexpr bool has_begin<Step, std::void_t<decltype(std::declval<Step&>().begin())>> = true;

CUSP_CALLS_ANYTHING
template <class Step>
CUSP_HOST_DEVICE bool begin_step([[maybe_unused]] Step& step) {
  if constexpr (has_begin<Step>) {
    return step.begin();
  } else {
    return true;
  }
}

template <class Step, class = void>
constexpr bool has_direction = false;
template <class Step>
inline constexpr bool has_direction<Step, std::void_t<decltype(Step::backwards)>> = true;

// The total of a step that returns nothing.
struct no_total {
  CUSP_HOST_DEVICE no_total operator+(no_total) const { return {}; }
};

template <class Total>
constexpr bool is_summed = !std::is_same_v<Total, no_total>;

template <class A, class B>
struct two_sums {
  A first{};
  B second{};

  CUSP_HOST_DEVICE two_sums operator+(const two_sums& other) const {
    return {first + other.first, second + other.second};
  }
};

template <class A, class B>
CUSP_HOST_DEVICE two_sums(A, B) -> two_sums<A, B>;

// A total of two maxima.
struct two_maxima {
  double first = 0, second = 0;

  CUSP_HOST_DEVICE two_maxima operator+(const two_maxima& other) const {
    return {larger(first, other.first), larger(second, other.second)};
  }
};

// The step that adds up an array of totals.
struct pass_through {
  template <class Total>
  CUSP_HOST_DEVICE Total operator()(const Total& total) const {
    return total;
  }
};

// Calls the step, and gives no_total in place of void.
CUSP_CALLS_ANYTHING
template <class Step, class... Arguments>
CUSP_HOST_DEVICE auto call_step(const Step& step, Arguments&&... arguments) {
  if constexpr (std::is_void_v<decltype(step(arguments...))>) {
    step(arguments...);
    return no_total{};
  } else {
    return step(arguments...);
  }
}

template <class Step, class... Values>
using total_t = decltype(call_step(std::declval<const Step&>(), std::declval<Values&>()...));

template <int Count, class Cursor>
struct registers {
  const Cursor& source;
  typename Cursor::value_type values[Count];
};

CUSP_CALLS_ANYTHING
template <int Count, class Step, class... Cursors>
CUSP_HOST_DEVICE inline auto run_in_registers(const Step& step, std::size_t first,
                                              std::size_t stride,
                                              registers<Count, Cursors>&&... held) {
  total_t<Step, typename Cursors::value_type...> totals[Count];
  CUSP_UNROLL
  for (int k = 0; k < Count; ++k) (held.source.load(first + k * stride, held.values[k]), ...);
  CUSP_UNROLL
  for (int k = 0; k < Count; ++k) totals[k] = detail::call_step(step, held.values[k]...);
  CUSP_UNROLL
  for (int k = 0; k < Count; ++k) (held.source.store(first + k * stride, held.values[k]), ...);
  CUSP_UNROLL
  for (int k = 1; k < Count; ++k) totals[0] = totals[0] + totals[k];
  return totals[0];
}

// Runs the step on elements first, first + stride, ... below last, Count at a time.
CUSP_CALLS_ANYTHING
template <int Count, class Step, class... Cursors>
CUSP_HOST_DEVICE inline auto run_strided(const Step& step, std::size_t first, std::size_t last,
                                         std::size_t stride, const Cursors&... cursors) {
  total_t<Step, typename Cursors::value_type...> total{};
  CUSP_DO_NOT_UNROLL
  for (; first + (Count - 1) * stride < last; first += Count * stride) {
    total =
        total + run_in_registers(step, first, stride, registers<Count, Cursors>{cursors, {}}...);
  }
  CUSP_DO_NOT_UNROLL
  for (; first < last; first += stride) {
    total = total + run_in_registers(step, first, stride, registers<1, Cursors>{cursors, {}}...);
  }
  return total;
}

CUSP_NAMESPACE_END
