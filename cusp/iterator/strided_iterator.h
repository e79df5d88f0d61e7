/// \file
/// Every n-th element of a range.
#pragma once

#include <cusp/detail/backend/range.h>
#include <cusp/detail/fail.h>

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct times_stride {
  std::ptrdiff_t stride;
  CUSP_HOST_DEVICE std::ptrdiff_t operator()(std::ptrdiff_t i) const { return i * stride; }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// A writable range of every `stride`-th element of another.
template <class Iterator>
class strided_iterator {
  using counter = thrust::counting_iterator<std::ptrdiff_t>;
  using steps =
      thrust::transform_iterator<detail::times_stride, counter, std::ptrdiff_t, std::ptrdiff_t>;

 public:
  using iterator = thrust::permutation_iterator<Iterator, steps>;  ///< The type of begin().
  using value_type = detail::iterator_value_t<Iterator>;           ///< The type of the elements.

  /// Elements 0, stride, 2 stride, ... of [first, last).
  /// \throws invalid_input_exception unless the stride is positive.
  strided_iterator(Iterator first, Iterator last, std::ptrdiff_t stride)
      : first_(first, steps(counter(0), detail::times_stride{stride})) {
    if (stride < 1)
      detail::fail("cusp::strided_iterator", "the stride must be positive, but is ", stride);
    size_ = (last - first + stride - 1) / stride;
  }

  iterator begin() const { return first_; }        ///< The first element.
  iterator end() const { return first_ + size_; }  ///< Past the last element.
  /// Element `i`.
  decltype(auto) operator[](std::ptrdiff_t i) const { return *(first_ + i); }

 private:
  iterator first_;
  std::ptrdiff_t size_ = 0;
};

CUSP_NAMESPACE_END
