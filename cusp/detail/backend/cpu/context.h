// What a call on the CPU needs from its policy: threads and scratch memory.
#pragma once

#include <cusp/detail/backend/cpu/float_environment.h>
#include <cusp/detail/backend/cpu/pages.h>
#include <cusp/detail/backend/user_allocator.h>

#include <algorithm>
#include <cstring>
#include <exception>

#ifdef _OPENMP
#  include <omp.h>
#  include <pthread.h>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

#ifdef _OPENMP
// A child of fork has none of the threads, and GNU's OpenMP would wait for them for ever.
inline void use_one_thread_after_fork() {
  [[maybe_unused]] static const int once = [] {
    omp_get_max_threads();  // LLVM's runtime then has its own handler, which must run first.
    return pthread_atfork(nullptr, nullptr, [] { omp_set_num_threads(1); });
  }();
}

// The threads work in the caller's floating-point environment, and an exception reaches the caller.
template <class Work>
void share_chunks(std::size_t chunks, std::size_t chunks_per_turn, Work& work) {
  std::fenv_t callers;
  std::fegetenv(&callers);
  std::exception_ptr failure;
#  pragma omp parallel
  {
    const float_environment_scope environment(callers);
#  pragma omp for schedule(dynamic, chunks_per_turn) nowait
    for (std::size_t chunk = 0; chunk < chunks; ++chunk) {
      try {
        work(chunk);
      } catch (...) {
#  pragma omp critical(cusp_failure)
        failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}
#endif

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
    use_one_thread_after_fork();
    if (threaded) return static_cast<std::size_t>(omp_get_max_threads());
#endif
    return 1;
  }

  // Calls work(chunk) for each chunk. Callers cut their work by its size and never by the number
  // of threads, so results do not depend on that number.
  template <class Work>
  void for_each_chunk(std::size_t chunks, Work work,
                      [[maybe_unused]] std::size_t fewest_worth_waking_threads = 4) const {
#ifdef _OPENMP
    if (chunks >= fewest_worth_waking_threads && threads() > 1)
      return share_chunks(chunks, chunks / (8 * threads()) + 1, work);
#endif
    for (std::size_t chunk = 0; chunk < chunks; ++chunk) work(chunk);
  }
};

CUSP_NAMESPACE_END
