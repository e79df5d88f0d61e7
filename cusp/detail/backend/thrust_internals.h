// The only file that names Thrust's internals, which change between CCCL releases.
#pragma once

#include <cusp/detail/config.h>

#include <thrust/functional.h>
#include <thrust/host_vector.h>
#include <thrust/iterator/constant_iterator.h>

CUSP_NAMESPACE_BEGIN

/// The parameter type that accepts every execution policy: Thrust's, the library's or your own.
template <class Derived>
using any_policy = thrust::detail::execution_policy_base<Derived>;

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Derived>
CUSP_HOST_DEVICE Derived& derived(const any_policy<Derived>& exec) {
  return thrust::detail::derived_cast(thrust::detail::strip_const(exec));
}

// True of thrust::seq and of the cpp, omp and tbb policies.
template <class Policy>
constexpr bool is_cpu_policy =
    std::is_base_of_v<thrust::system::detail::sequential::execution_policy<Policy>, Policy>;

#if CUSP_HAS_KERNELS
template <class Policy>
cudaStream_t stream_of(thrust::cuda::execution_policy<Policy>& exec) {
  return thrust::cuda_cub::stream(exec);
}
#endif

// Newer releases deprecate these. CCCL 3.0 lacks the iterator's successor, and CCCL 2 sorts by
// radix only for these very orders.
#ifdef _CCCL_SUPPRESS_DEPRECATED_PUSH
_CCCL_SUPPRESS_DEPRECATED_PUSH
#endif
template <class T>
using repeating_iterator = thrust::constant_iterator<T>;
template <class T>
using rising = thrust::less<T>;
template <class T>
using falling = thrust::greater<T>;
#ifdef _CCCL_SUPPRESS_DEPRECATED_POP
_CCCL_SUPPRESS_DEPRECATED_POP
#endif

template <class Pointer>
using vector_iterator = thrust::detail::normal_iterator<Pointer>;

// Thrust's vectors fill whatever they grow by, and do so on the default stream.
template <class T, class Allocator>
struct vector_storage : thrust::detail::vector_base<T, Allocator> {
  using vector = thrust::detail::vector_base<T, Allocator>;

  // The vector must have no storage yet.
  static void allocate(vector& v, std::size_t capacity) {
    (v.*&vector_storage::m_storage).allocate(capacity);
  }
  static void set_size(vector& v, std::size_t size) { v.*& vector_storage::m_size = size; }
};

CUSP_NAMESPACE_END
