// Small parts that are the same for every back end, and need no Thrust.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#  define CUSP_HOST_DEVICE __host__ __device__
#else
#  define CUSP_HOST_DEVICE
#endif

namespace cusp::detail {

template <class T>
CUSP_HOST_DEVICE constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
CUSP_HOST_DEVICE constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

// A total that keeps the lowest position at which something was found.
struct first_found {
  static constexpr std::size_t nowhere = SIZE_MAX;
  std::size_t position = nowhere;

  CUSP_HOST_DEVICE first_found operator+(const first_found& other) const {
    return {smaller(position, other.position)};
  }
  explicit operator bool() const { return position != nowhere; }
};

// The second base of the thrust::system_error of a failed CUDA call.
struct cuda_failure {
  int status;
  const char* action;
};

// The allocator in a policy such as par(allocator), with its type erased.
struct user_allocator {
  void* policy = nullptr;
  void* (*allocate)(void* policy, std::size_t bytes) = nullptr;
  void (*release)(void* policy, void* pointer, std::size_t bytes) = nullptr;
  bool waits_by_itself = false;  // Its release waits for the GPU, as cudaFree does.

  explicit operator bool() const { return policy != nullptr; }
};

// The bytes of libcusp's own scratch pool. Only a program that links the library calls it.
[[gnu::visibility("default")]] std::size_t linked_pool_size(bool trims_first);

}  // namespace cusp::detail
