// The element-wise primitives that algorithms are written in; step.h describes their arguments.
//
//   for_each_index(context, count, function)     calls function(i), in any order
//   for_each_element(context, step, operands...) runs a step, and hands its sum to step.finish
//   sum_elements(context, step, operands...)     runs a step, and brings its sum to the host
#pragma once

#include <cusp/detail/backend/computed_arrays.h>
#include <cusp/detail/backend/cpu/elements.h>

#if CUSP_HAS_KERNELS
#  include <cusp/detail/backend/cuda/elements.h>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

// The first operand sets the length.
template <class Context, class Step, class First, class... Others>
void for_each_element(const Context& context, const Step& step, const First& first,
                      const Others&... others) {
  run_step(context, first.array.size(), step, first.open(), others.open()...);
}

template <class Step, class Total>
struct store_total : Step {
  Total* result;
  CUSP_HOST_DEVICE void finish(const Total& total) const { *result = total; }
};

#if CUSP_HAS_KERNELS
template <class Step, class Total>
struct send_total : Step {
  pinned_words host;
  CUSP_HOST_DEVICE void finish(const Total& total) const { host.put_last(total); }
};
#endif

template <class Context, class Step, class... Operands>
auto sum_elements(const Context& context, const Step& step, const Operands&... operands) {
  using Total = total_t<Step, typename decltype(operands.open())::value_type...>;
  Total total{};
  if constexpr (std::is_same_v<Context, cpu_context>) {
    for_each_element(context, store_total<Step, Total>{step, &total}, operands...);
  } else {
#if CUSP_HAS_KERNELS
    static_assert(fits_pinned_words<Total>);
    const read_back read(sizeof(Total));
    for_each_element(context, send_total<Step, Total>{step, read.target()}, operands...);
    read.receive(context, &total);
#endif
  }
  return total;
}

template <class Predicate>
struct find_step {
  Predicate predicate;
  CUSP_CALLS_ANYTHING
  template <class... Values>
  CUSP_HOST_DEVICE first_found operator()(std::size_t i, const Values&... values) const {
    return predicate(values...) ? first_found{i} : first_found{};
  }
};

// The first position at which predicate(elements...) holds.
template <class Context, class Predicate, class First, class... Others>
first_found find_first(const Context& context, Predicate predicate, const First& first,
                       const Others&... others) {
  return sum_elements(context, find_step<Predicate>{predicate}, reads(positions(first.size())),
                      reads(first), reads(others)...);
}

struct copy_step {
  CUSP_CALLS_ANYTHING
  template <class From, class To>
  CUSP_HOST_DEVICE void operator()(const From& from, To& to) const {
    to = static_cast<To>(from);
  }
};

template <class T>
struct fill_step {
  T value;
  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE void operator()(T& element) const { element = value; }
};

// Both arrays are in the context's memory, and `from` sets the length.
template <class Context, class From, class To>
void copy_elements(const Context& context, const From& from, To&& to) {
  for_each_element(context, copy_step{}, reads(from), writes(to));
}

template <class Context, class Array>
void fill_elements(const Context& context, Array&& array, const value_t<Array>& value) {
  for_each_element(context, fill_step<value_t<Array>>{value}, writes(array));
}

template <class T, class Context>
auto filled(const Context& context, std::size_t size, const T& value) {
  auto array = make_scratch<T>(context, size);
  fill_elements(context, array, value);
  return array;
}

// As filled, with no kernel to compile.
template <class T, class Context>
auto zeroed(const Context& context, std::size_t size) {
  auto array = make_scratch<T>(context, size);
  clear_bytes(context, array);
  return array;
}

template <class T, class Context, class Array>
auto scratch_copy(const Context& context, const Array& array) {
  auto copy = make_scratch<T>(context, array.size());
  copy_elements(context, array, copy);
  return copy;
}

// Brings element i to the host, in the context's stream order.
template <class Context, class Array>
value_t<Array> fetch_element(const Context& context, const Array& array, std::size_t i) {
  if constexpr (is_contiguous<const Array>) {
    return fetch(context, raw_cbegin(array) + i);
  } else {
    const auto one = scratch_copy<value_t<Array>>(context, range{array.begin() + i, 1});
    return fetch(context, one.data());
  }
}

CUSP_NAMESPACE_END
