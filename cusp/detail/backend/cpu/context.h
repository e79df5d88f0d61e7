// What a call on the CPU needs from its policy: threads and scratch memory.
#pragma once

#include <cusp/detail/backend/cpu/pages.h>
#include <cusp/detail/backend/user_allocator.h>

#include <algorithm>
#include <cstring>

#ifdef _OPENMP
#  include <omp.h>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

struct cpu_context {
  bool threaded = true;
  user_allocator allocator = {};

  void* allocate(std::size_t bytes) const {
    return allocator ? allocator.allocate(allocator.policy, bytes)
                     : prefer_huge_pages(::operator new(bytes), bytes);
  }

  void release(void* pointer, std::size_t bytes) const noexcept {
    if (allocator) {
      allocator.release(allocator.policy, pointer, bytes);
    } else {
      ::operator delete(pointer);
    }
  }

  static void wait() {}

  // Copies between this context's memory and the host's, in either direction, and waits.
  static void transfer(void* to, const void* from, std::size_t bytes) {
    if (bytes != 0) std::memcpy(to, from, bytes);
  }

  // Runs a user's function that knows nothing of the policy.
  template <class Function>
  void call_out(Function&& function) const {
    function();
  }

  std::size_t threads() const {
#ifdef _OPENMP
    if (threaded) return static_cast<std::size_t>(omp_get_max_threads());
#endif
    return 1;
  }

  // Calls work(chunk) for each chunk. Callers cut their work by its size and never by the number
  // of threads, so results do not depend on that number.
  template <class Work>
  void for_each_chunk(std::size_t chunks, Work work) const {
#ifdef _OPENMP
    constexpr std::size_t fewest_worth_waking_threads = 4;
    if (chunks >= fewest_worth_waking_threads && threads() > 1) {
      const std::size_t chunks_per_turn = chunks / (8 * threads()) + 1;
#  pragma omp parallel for schedule(dynamic, chunks_per_turn)
      for (std::size_t chunk = 0; chunk < chunks; ++chunk) work(chunk);
      return;
    }
#endif
    for (std::size_t chunk = 0; chunk < chunks; ++chunk) work(chunk);
  }
};

CUSP_NAMESPACE_END
