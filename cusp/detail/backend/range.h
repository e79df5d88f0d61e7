// How the primitives see an array: a raw pointer where it is contiguous, so that a kernel is
// compiled once for each element type, and its own iterator otherwise.
#pragma once

#include <cusp/memory.h>

#include <thrust/memory.h>
#include <thrust/type_traits/is_contiguous_iterator.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Iterator>
using iterator_value_t = std::remove_cv_t<typename traits_of<Iterator>::value_type>;

template <class Array>
using value_t = std::remove_cv_t<typename std::decay_t<Array>::value_type>;

// Thrust's test is slow to compile, so the usual iterators are answered without it.
template <class Iterator>
struct is_contiguous_iterator : thrust::is_contiguous_iterator<Iterator> {};
template <class T>
struct is_contiguous_iterator<T*> : std::true_type {};
template <class T>
struct is_contiguous_iterator<thrust::device_ptr<T>> : std::true_type {};
template <class Pointer>
struct is_contiguous_iterator<vector_iterator<Pointer>> : std::true_type {};

template <class Array>
constexpr bool is_contiguous =
    is_contiguous_iterator<decltype(std::declval<Array&>().begin())>::value;

CUSP_CALLS_ANYTHING
template <class Iterator>
CUSP_HOST_DEVICE auto address_in(const Iterator& position) {
  return thrust::raw_pointer_cast(&*position);
}

// These two spare compiling a device_reference.
template <class T>
CUSP_HOST_DEVICE T* address_in(const thrust::device_ptr<T>& position) {
  return position.get();
}

CUSP_CALLS_ANYTHING
template <class Pointer>
CUSP_HOST_DEVICE auto address_in(const vector_iterator<Pointer>& position) {
  return thrust::raw_pointer_cast(position.base());
}

CUSP_CALLS_ANYTHING
template <class Array>
CUSP_HOST_DEVICE auto raw_begin(Array& array) {
  using iterator = decltype(array.begin());
  if constexpr (is_contiguous<Array> && !std::is_pointer_v<iterator>) {
    return array.size() == 0 ? nullptr : detail::address_in(array.begin());
  } else {
    return array.begin();
  }
}

template <class Array>
CUSP_HOST_DEVICE auto raw_cbegin(const Array& array) {
  if constexpr (is_contiguous<const Array>) {
    return static_cast<const value_t<Array>*>(raw_begin(array));
  } else {
    return raw_begin(array);
  }
}

// Element i as a value, even where the iterator gives a proxy.
CUSP_CALLS_ANYTHING
template <class Iterator, class Index>
CUSP_HOST_DEVICE iterator_value_t<Iterator> element(const Iterator& first, Index i) {
  return first[i];
}

// The least that the primitives accept as an array. It is in the memory of the context at hand.
template <class Iterator>
struct range {
  using value_type = iterator_value_t<Iterator>;
  using memory_space = any_memory;

  Iterator first;
  std::size_t count;

  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE Iterator begin() const { return first; }
  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE Iterator end() const { return first + count; }
  CUSP_HOST_DEVICE std::size_t size() const { return count; }
};
template <class Iterator>
range(Iterator, std::size_t) -> range<Iterator>;

// The first `count` elements of an array.
template <class Array>
auto prefix(Array& array, std::size_t count) {
  return range{raw_begin(array), count};
}

// Whether two arrays share memory. Only contiguous ones can be seen to.
template <class A, class B>
bool overlap([[maybe_unused]] const A& a, [[maybe_unused]] const B& b) {
  if constexpr (is_contiguous<const A> && is_contiguous<const B>) {
    const auto a_first = reinterpret_cast<std::uintptr_t>(raw_cbegin(a));
    const auto b_first = reinterpret_cast<std::uintptr_t>(raw_cbegin(b));
    return a.size() != 0 && b.size() != 0 && a_first < b_first + b.size() * sizeof(value_t<B>) &&
           b_first < a_first + a.size() * sizeof(value_t<A>);
  } else {
    return false;
  }
}

// Whether they share memory other than element for element.
template <class A, class B>
bool overlap_shifted([[maybe_unused]] const A& a, [[maybe_unused]] const B& b) {
  if constexpr (is_contiguous<const A> && is_contiguous<const B>) {
    return overlap(a, b) && (static_cast<const void*>(raw_cbegin(a)) != raw_cbegin(b) ||
                             sizeof(value_t<A>) != sizeof(value_t<B>));
  } else {
    return false;
  }
}

CUSP_HOST_DEVICE constexpr std::size_t divide_up(std::size_t count, std::size_t group) {
  return count / group + (count % group != 0 ? 1 : 0);
}

CUSP_NAMESPACE_END
