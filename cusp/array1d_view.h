/// \file
/// Arrays that own nothing: views of any iterator range, and computed arrays.
#pragma once

#include <cusp/detail/backend/transfer.h>
#include <cusp/format.h>
#include <cusp/iterator/random_iterator.h>

#include <thrust/iterator/counting_iterator.h>

CUSP_NAMESPACE_BEGIN

template <class T, class MemorySpace>
class array1d;

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(detail)

inline void require_subarray(std::size_t start, std::size_t count, std::size_t size) {
  if (start > size || count > size - start) {
    fail("cusp::array1d::subarray", count, " elements from ", start, " run past the size, ", size);
  }
}

template <class Array, class = void>
constexpr bool has_capacity = false;
template <class Array>
inline constexpr bool
    has_capacity<Array, std::void_t<decltype(std::declval<Array&>().capacity())>> = true;

struct swap_step {
  template <class T>
  CUSP_HOST_DEVICE void operator()(T& a, T& b) const {
    const T old_a = a;
    a = b;
    b = old_a;
  }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// A vector over elements that live elsewhere. It is cheap to copy, and a kernel may take it by
/// value. A raw pointer means host memory, so wrap one to GPU memory in `thrust::device_ptr`.
/// \snippet tour_of_data.cpp array1d_view
template <class Iterator>
class array1d_view {
  using traits = detail::traits_of<Iterator>;

 public:
  /// \name Member types
  /// As in a standard container. `const` does not reach the elements.
  /// \{
  using iterator = Iterator;
  using const_iterator = Iterator;
  using value_type = detail::iterator_value_t<Iterator>;
  using reference = typename traits::reference;
  using const_reference = reference;
  using pointer = typename traits::pointer;
  using difference_type = typename traits::difference_type;
  using size_type = std::size_t;
  using memory_space = detail::iterator_space_t<Iterator>;
  using format = array1d_format;
  using container = array1d<value_type, memory_space>;
  using view = array1d_view;
  using const_view = array1d_view;
  /// \}

  /// An empty view.
  array1d_view() = default;

  /// A view of [first, last), which is also its capacity.
  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE array1d_view(Iterator first, Iterator last)
      : first_(first), size_(static_cast<size_type>(last - first)), capacity_(size_) {}

  /// A view of a whole array, vector or other view, with its size and capacity.
  template <class Array, class Begin = decltype(std::declval<Array&>().begin()),
            std::enable_if_t<std::is_convertible_v<Begin, Iterator> &&
                                 !std::is_same_v<std::decay_t<Array>, array1d_view> &&
                                 (std::is_lvalue_reference_v<Array> || detail::is_view<Array>),
                             int> = 0>
  array1d_view(Array&& array) : first_(array.begin()), size_(array.size()), capacity_(size_) {
    if constexpr (detail::has_capacity<Array>) capacity_ = array.capacity();
  }

  /// \name Elements and size
  /// As in a standard container. Assigning one view to another rebinds it and copies no element.
  /// \{
  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE iterator begin() const { return first_; }
  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE iterator end() const { return first_ + static_cast<difference_type>(size_); }
  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE reference operator[](size_type i) const {
    return *(first_ + static_cast<difference_type>(i));
  }
  CUSP_HOST_DEVICE reference front() const { return (*this)[0]; }
  CUSP_HOST_DEVICE reference back() const { return (*this)[size_ - 1]; }
  CUSP_HOST_DEVICE pointer data() const { return size_ == 0 ? pointer() : &front(); }
  CUSP_HOST_DEVICE size_type size() const { return size_; }
  CUSP_HOST_DEVICE size_type capacity() const { return capacity_; }
  CUSP_HOST_DEVICE bool empty() const { return size_ == 0; }
  /// \}

  /// A view of `count` elements from `start`.
  /// \throws invalid_input_exception if they run past the end. Device code does not check.
  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE view subarray(size_type start, size_type count) const {
    if (!CUSP_IN_DEVICE_CODE) detail::require_subarray(start, count, size_);
    const Iterator first = first_ + static_cast<difference_type>(start);
    return view(first, first + static_cast<difference_type>(count));
  }

  /// Changes the view's length and no element.
  /// \throws not_implemented_exception if `size` exceeds the capacity.
  void resize(size_type size) {
    require_capacity(size);
    size_ = size;
  }

  /// Exchanges the *elements* of two views, and their sizes.
  /// \throws not_implemented_exception if either lacks the capacity.
  void swap(array1d_view& other) {  // NOLINT(bugprone-exception-escape)
    require_capacity(other.size_);
    other.require_capacity(size_);
    const size_type count = detail::larger(size_, other.size_);
    detail::for_each_element(detail::context_beside<view>(detail::default_policy<view>{}),
                             detail::swap_step{}, detail::updates(detail::prefix(*this, count)),
                             detail::updates(detail::prefix(other, count)));
    std::swap(size_, other.size_);
  }

 private:
  void require_capacity(size_type size) const {
    if (size > capacity_) {
      detail::fail<not_implemented_exception>("cusp::array1d_view", "a view with room for ",
                                              capacity_, " elements cannot hold ", size);
    }
  }

  Iterator first_{};
  size_type size_ = 0;
  size_type capacity_ = 0;
};

/// A view of [first, last).
template <class Iterator>
CUSP_HOST_DEVICE array1d_view<Iterator> make_array1d_view(Iterator first, Iterator last) {
  return {first, last};
}

/// A view of a whole array or view. That of a `const` array is read-only.
template <class Array>
auto make_array1d_view(Array&& array) -> array1d_view<decltype(array.begin())> {
  return std::forward<Array>(array);
}

/// The array `init, init + 1, ...`, with no storage, for use with either memory space.
template <class T>
class counting_array : public array1d_view<thrust::counting_iterator<T>> {
 public:
  /// `size` values from `init`.
  counting_array(std::size_t size, T init = T(0))
      : counting_array::view(thrust::counting_iterator<T>(init),
                             thrust::counting_iterator<T>(init) + size) {}
};

/// An array of one repeated value, with no storage, for use with either memory space.
template <class T>
class constant_array : public array1d_view<detail::repeating_iterator<T>> {
 public:
  /// `size` copies of `value`.
  constant_array(std::size_t size, T value)
      : constant_array::view(detail::repeating_iterator<T>(value),
                             detail::repeating_iterator<T>(value) + size) {}
};

/// The start of random_iterator's sequence, with no storage, for use with either memory space.
template <class T>
class random_array : public array1d_view<typename random_iterator<T>::iterator> {
 public:
  /// `size` values of this seed.
  random_array(std::size_t size, std::size_t seed = 0)
      : random_array::view(random_iterator<T>(seed).begin(),
                           random_iterator<T>(seed).begin() + size) {}
};

CUSP_NAMESPACE_END
