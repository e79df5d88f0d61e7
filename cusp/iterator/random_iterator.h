/// \file
/// An endless sequence of pseudo-random numbers that needs no storage.
#pragma once

#include <cusp/complex.h>
#include <cusp/detail/backend/bits.h>

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class T>
CUSP_HOST_DEVICE T from_random_bits(std::uint64_t bits) {
  if constexpr (is_complex<T>) {
    return {from_random_bits<real_t<T>>(bits), from_random_bits<real_t<T>>(mix_bits(bits))};
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(bits >> 11) * static_cast<T>(0x1p-53);
  } else if constexpr (std::is_same_v<T, bool>) {
    return (bits & 1) != 0;
  } else {
    return static_cast<T>(bits);
  }
}

template <class T>
struct random_at {
  std::uint64_t stream;
  CUSP_HOST_DEVICE T operator()(std::ptrdiff_t i) const {
    return from_random_bits<T>(mix_bits(stream + static_cast<std::uint64_t>(i)));
  }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// A range whose element i is a hash of i and a seed, the same in every memory space. Floating
/// values, and both parts of complex ones, lie in [0, 1]; integers take their whole range.
template <class T>
class random_iterator {
 public:
  using value_type = T;  ///< The type of the numbers.
  /// The type of begin().
  using iterator = thrust::transform_iterator<detail::random_at<T>,
                                              thrust::counting_iterator<std::ptrdiff_t>, T, T>;

  /// The sequence of this seed.
  random_iterator(std::size_t seed = 0) : hash_{detail::mix_bits(seed)} {}
  /// The start of the sequence.
  iterator begin() const { return iterator(thrust::counting_iterator<std::ptrdiff_t>(0), hash_); }
  /// Element `i`.
  T operator[](std::size_t i) const { return hash_(static_cast<std::ptrdiff_t>(i)); }

 private:
  detail::random_at<T> hash_;
};

CUSP_NAMESPACE_END
