/// \file
/// The vector type, in host or device memory.
#pragma once

#include <cusp/detail/array/narrowing.h>
#include <cusp/detail/array/pending_array.h>

#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/fill.h>
#include <thrust/host_vector.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>
#include <thrust/transform.h>

#include <cuda/std/functional>

#include <initializer_list>
#include <vector>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class T, class Space, class Allocator = typename default_memory_allocator<T, Space>::type>
using vector_t =
    std::conditional_t<std::is_same_v<Space, device_memory>, thrust::device_vector<T, Allocator>,
                       thrust::host_vector<T, Allocator>>;

// On the GPU numbers take our kernel, which most programs have anyway, and not Thrust's as well.
template <class Vector, class... Value>
Vector filled_vector(std::size_t size, const Value&... value) {
  if constexpr (is_on_gpu<Vector> && std::is_arithmetic_v<value_t<Vector>>) {
    const auto context = context_beside<Vector>(device_memory{});
    Vector vector;
    allocate_unfilled(vector, size);
    fill_elements(context, vector, value_t<Vector>{value...});
    if (size != 0) context.wait();
    return vector;
  } else {
    return Vector(size, value...);
  }
}

// The library's arrays and views, and the standard and Thrust vectors.
template <class T, class = void>
constexpr bool is_array = false;
template <class T>
inline constexpr bool
    is_array<T, std::void_t<typename T::value_type, decltype(std::declval<const T&>().begin()),
                            decltype(std::declval<const T&>().capacity())>> =
        has_format<T, array1d_format>;

template <class T, class = void>
constexpr bool is_own_array = false;
template <class T>
inline constexpr bool is_own_array<T, std::void_t<typename T::format>> = is_array<T>;

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// A vector that owns its elements, with the whole interface of Thrust's vectors. Construction and
/// assignment copy across memory spaces and element types.
/// \snippet tour_of_data.cpp array1d
template <class T, class MemorySpace>
class array1d : public detail::vector_t<T, MemorySpace> {
  using vector = detail::vector_t<T, MemorySpace>;

 public:
  using memory_space = MemorySpace;                      ///< Where the elements live.
  using format = array1d_format;                         ///< The format's tag.
  using container = array1d;                             ///< The type that owns such an array.
  using view = array1d_view<typename vector::iterator>;  ///< A view that can write.
  using const_view = array1d_view<typename vector::const_iterator>;  ///< A read-only view.

  /// Names this array type in another memory space.
  template <class OtherSpace>
  struct rebind {
    using type = array1d<T, OtherSpace>;  ///< The array in OtherSpace.
  };

  /// An empty array.
  array1d() = default;
  /// `size` zeros.
  explicit array1d(std::size_t size) : vector(detail::filled_vector<vector>(size)) {}
  /// `size` copies of `value`.
  explicit array1d(std::size_t size, const T& value)
      : vector(detail::filled_vector<vector>(size, value)) {}
  /// The listed elements.
  array1d(std::initializer_list<T> elements) : vector(elements.begin(), elements.end()) {}

  /// A copy.
  array1d(const array1d&) = default;
  /// Takes the elements. Unlike Thrust's, it is `noexcept`, so a growing `std::vector` of arrays or
  /// matrices moves them and does not copy.
  array1d(array1d&& other) noexcept : vector(std::move(other)) {}
  /// Copies the elements.
  array1d& operator=(const array1d&) = default;
  /// Takes the elements.
  array1d& operator=(array1d&& other) noexcept {
    array1d taken(std::move(other));
    this->swap(taken);
    return *this;
  }

  /// A copy of [first, last).
  template <class Iterator, std::enable_if_t<!std::is_arithmetic_v<Iterator>, int> = 0>
  array1d(Iterator first, Iterator last) : vector(first, last) {}

  /// A copy of any array, view, `std::vector` or Thrust vector.
  template <class Array, std::enable_if_t<detail::is_array<Array>, int> = 0>
  array1d(const Array& other) {
    *this = other;
  }

  /// Copies any array, view, `std::vector` or Thrust vector.
  /// \throws format_conversion_exception if a floating-point element is too large for `T`.
  template <class Array, std::enable_if_t<detail::is_array<Array>, int> = 0>
  array1d& operator=(const Array& other) {
    const detail::default_policy<array1d> exec;
    detail::require_elements_fit<array1d>("cusp::array1d", exec, other);
    detail::pending_copy(other, *this).commit(exec);
    return *this;
  }

  /// A view of `count` elements from `start`.
  /// \throws invalid_input_exception if they run past the end.
  view subarray(std::size_t start, std::size_t count) { return view(*this).subarray(start, count); }

  /// A read-only view of `count` elements from `start`.
  const_view subarray(std::size_t start, std::size_t count) const {
    return const_view(*this).subarray(start, count);
  }
};

/// Whether two arrays, views or vectors have the same size and elements, in whatever spaces.
template <class A, class B,
          std::enable_if_t<(detail::is_own_array<A> && detail::is_array<B>) ||
                               (detail::is_array<A> && detail::is_own_array<B>),
                           int> = 0>
bool operator==(const A& a, const B& b) {
  if (a.size() != b.size()) return false;
  if constexpr (detail::is_on_gpu<A> && detail::is_on_host<B>) {
    return a == array1d<detail::value_t<B>, device_memory>(b);
  } else if constexpr (detail::is_on_host<A> && detail::is_on_gpu<B>) {
    return b == a;
  } else {
    const auto context = detail::context_beside<A, B>(detail::default_policy<A, B>{});
    return !detail::find_first(context, ::cuda::std::not_equal_to<>{}, a, b);
  }
}

/// Whether two arrays, views or vectors differ in size or in an element.
template <class A, class B,
          std::enable_if_t<(detail::is_own_array<A> && detail::is_array<B>) ||
                               (detail::is_array<A> && detail::is_own_array<B>),
                           int> = 0>
bool operator!=(const A& a, const B& b) {
  return !(a == b);
}

CUSP_NAMESPACE_END
