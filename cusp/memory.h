/// \file
/// Memory spaces, their allocators, and the pool that temporaries come from.
#pragma once

#include <cusp/execution_policy.h>
#include <cusp/format.h>

#include <thrust/device_malloc_allocator.h>
#include <thrust/device_ptr.h>
#include <thrust/iterator/iterator_traits.h>
#include <cuda/std/iterator>

#include <iterator>
#include <memory>

#if CUSP_DEVICE_IS_GPU
#  include <cusp/detail/backend/cuda/memory.h>
#endif

#if THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_CPP
CUSP_NAMESPACE_BEGIN_IN(system::cpp)

struct device_par_t : execution_policy<device_par_t>,
                      allocator_aware<decltype(thrust::cpp::par)> {};

CUSP_NAMESPACE_END
#endif

CUSP_NAMESPACE_BEGIN

/// The CPU's memory. Like every memory space it is also an execution policy.
using host_memory = system::cpp::par_t;

#if CUSP_DEVICE_IS_GPU
/// The GPU's memory under nvcc. Under another compiler it is CPU memory, behind the same interface.
using device_memory = system::cuda::par_t;
#elif THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_OMP
using device_memory = system::omp::par_t;
#elif THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_TBB
using device_memory = system::tbb::par_t;
#else
using device_memory = system::cpp::device_par_t;
#endif

/// The space of arrays that are computed and not stored, which go with either of the others.
using any_memory = thrust::any_system_tag;

/// The allocator of `array1d<T, MemorySpace>`.
template <class T, class MemorySpace>
struct default_memory_allocator {
#if CUSP_DEVICE_IS_GPU
  /// `std::allocator` on the host, and one over `cudaMalloc` on the GPU.
  using type = std::conditional_t<std::is_same_v<MemorySpace, device_memory>,
                                  detail::gpu_allocator<T>, std::allocator<T>>;
#else
  using type = std::conditional_t<std::is_same_v<MemorySpace, device_memory>,
                                  thrust::device_malloc_allocator<T>, std::allocator<T>>;
#endif
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class T, class... Others>
constexpr bool is_one_of = std::disjunction_v<std::is_same<T, Others>...>;

template <class... Spaces>
using common_space_t = std::conditional_t<
    is_one_of<host_memory, Spaces...>, host_memory,
    std::conditional_t<is_one_of<device_memory, Spaces...>, device_memory, any_memory>>;

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// The space that operands from several spaces have in common.
template <class M1, class M2 = any_memory, class M3 = any_memory, class M4 = any_memory>
struct minimum_space {
  /// `any_memory` yields to the others, and `device_memory` to `host_memory`.
  using type = detail::common_space_t<M1, M2, M3, M4>;
};

/// The memory space of a Thrust system tag.
template <class ThrustTag>
struct iterator_system {
  /// `host_memory`, `device_memory` or `any_memory`.
  using type = std::conditional_t<
      std::is_same_v<ThrustTag, any_memory>, any_memory,
      std::conditional_t<std::is_convertible_v<ThrustTag, thrust::device_system_tag> &&
                             !std::is_same_v<ThrustTag, thrust::host_system_tag>,
                         device_memory, host_memory>>;
};

/// Gives the current GPU's idle scratch memory back to the driver, after waiting for the device.
///
/// Temporaries come from a stream-ordered pool that keeps what it has allocated, so that the next
/// call is fast. The library trims the pool by itself when one of its own allocations fails; call
/// this before other code needs the memory. It does nothing on the CPU back end.
inline void trim_scratch_pool() {
#if CUSP_DEVICE_IS_GPU
  detail::trim_pool();
#  ifdef CUSP_LIBRARY_UNITS
  detail::linked_pool_size(true);
#  endif
#endif
}

/// The bytes that the current GPU's scratch pool holds, in use or idle; 0 on the CPU back end.
inline std::size_t scratch_pool_size() {
#if CUSP_DEVICE_IS_GPU && defined(CUSP_LIBRARY_UNITS)
  return detail::pool_size() + detail::linked_pool_size(false);
#elif CUSP_DEVICE_IS_GPU
  return detail::pool_size();
#else
  return 0;
#endif
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(detail)

// CUDA's traits take far longer to compile than the standard's, so they serve only the iterators
// that the standard's do not know.
template <class Iterator, class = void>
struct traits_of : ::cuda::std::iterator_traits<Iterator> {};
template <class Iterator>
struct traits_of<Iterator, std::void_t<typename std::iterator_traits<Iterator>::pointer>>
    : std::iterator_traits<Iterator> {};

template <class Reference>
constexpr bool is_device_reference = false;
template <class T>
inline constexpr bool is_device_reference<thrust::device_reference<T>> = true;

// Thrust's C++ system has one tag for both spaces, so the reference type is consulted too.
template <class Iterator>
using iterator_space_t = std::conditional_t<
    is_device_reference<typename traits_of<Iterator>::reference>, device_memory,
    typename iterator_system<typename thrust::iterator_system<Iterator>::type>::type>;

// An operator that names no space works wherever its vectors are.
template <class T, bool = is_iterable<T>>
struct space_of_elements {
  using type = any_memory;
};
template <class T>
struct space_of_elements<T, true> {
  using type = iterator_space_t<decltype(std::declval<T&>().begin())>;
};

template <class T, class = void>
struct space_of : space_of_elements<T> {};
template <class T>
struct space_of<T, std::void_t<typename T::memory_space>> {
  using type = typename T::memory_space;
};

// The space that arrays, matrices or operators share.
template <class... Operands>
using space_t = common_space_t<typename space_of<std::decay_t<Operands>>::type...>;

// The policy of a call that was given none.
template <class... Operands>
using default_policy = std::conditional_t<std::is_same_v<space_t<Operands...>, any_memory>,
                                          host_memory, space_t<Operands...>>;

template <class Operand>
constexpr bool is_on_gpu = CUSP_DEVICE_IS_GPU && std::is_same_v<space_t<Operand>, device_memory>;

template <class Operand>
constexpr bool is_on_host = std::is_same_v<space_t<Operand>, host_memory>;

CUSP_NAMESPACE_END
