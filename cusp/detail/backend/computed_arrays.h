// Operands whose elements are computed as they are read.
#pragma once

#include <cusp/detail/backend/range.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Thrust's transform_iterator over a counter does the same, and takes far longer to compile.
template <class Function>
struct computed_iterator {
  using value_type = decltype(std::declval<const Function&>()(std::ptrdiff_t{}));
  using reference = value_type;
  using pointer = void;
  using difference_type = std::ptrdiff_t;
  using iterator_category = std::random_access_iterator_tag;

  Function function;
  std::ptrdiff_t first;

  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE value_type operator[](std::ptrdiff_t i) const { return function(first + i); }
  CUSP_HOST_DEVICE value_type operator*() const { return (*this)[0]; }
  CUSP_HOST_DEVICE computed_iterator& operator+=(std::ptrdiff_t i) {
    first += i;
    return *this;
  }
  CUSP_HOST_DEVICE computed_iterator operator+(std::ptrdiff_t i) const {
    return {function, first + i};
  }
};

template <class Function>
struct is_contiguous_iterator<computed_iterator<Function>> : std::false_type {};

// The array of function(0), function(1), ...
template <class Function>
CUSP_HOST_DEVICE range<computed_iterator<Function>> tabulated(std::size_t count,
                                                              Function function) {
  return {{function, 0}, count};
}

struct own_position {
  CUSP_HOST_DEVICE std::size_t operator()(std::ptrdiff_t i) const {
    return static_cast<std::size_t>(i);
  }
};

// The array 0, 1, 2, ..., for steps that need to know where they are.
CUSP_HOST_DEVICE inline auto positions(std::size_t count) {
  return tabulated(count, own_position{});
}

template <class Source, class Indices>
struct gather_at {
  Source source;
  Indices indices;
  CUSP_HOST_DEVICE iterator_value_t<Source> operator()(std::ptrdiff_t i) const {
    return element(source, static_cast<std::ptrdiff_t>(element(indices, i)));
  }
};

// The array of source[indices[i]].
template <class Source, class Indices>
auto gathered(const Source& source, const Indices& indices) {
  using at = gather_at<decltype(raw_cbegin(source)), decltype(raw_cbegin(indices))>;
  return tabulated(indices.size(), at{raw_cbegin(source), raw_cbegin(indices)});
}

CUSP_NAMESPACE_END
