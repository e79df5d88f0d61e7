// Tasks on the CPU, for work in the shape of a tree. Without OpenMP each runs at once.
#pragma once

#include <cusp/detail/backend/cpu/context.h>

#include <atomic>

CUSP_NAMESPACE_BEGIN_IN(detail)

class task_group {
 public:
  // Calls first(group), and waits for all the tasks that follow from it. They work in the caller's
  // floating-point environment. After one has thrown, those that have not begun are skipped.
  template <class First>
  static void run([[maybe_unused]] const cpu_context& context, First first) {
    task_group group;
#ifdef _OPENMP
    if (context.threads() > 1) {
      group.is_threaded_ = true;
      std::fenv_t callers;
      std::fegetenv(&callers);
#  pragma omp parallel
      {
        const float_environment_scope environment(callers);
#  pragma omp single
        group.guard([&] { first(group); });
      }
      if (group.failure_) std::rethrow_exception(group.failure_);
      return;
    }
#endif
    first(group);
  }

  template <class Work>
  void spawn(Work work) {
    if (!is_threaded_) return work();
#ifdef _OPENMP
#  pragma omp task firstprivate(work)
    guard(work);
#endif
  }

  // Calls work(i) for each i, on any threads that are idle, and waits.
  template <class Work>
  void for_each(int count, const Work& work) {
#ifdef _OPENMP
    if (is_threaded_ && count > 1) {
      std::atomic<int> next = 0;
      const auto take_turns = [&] {
        for (int i = 0; (i = next++) < count;) work(i);
      };
      for (int helpers = std::min(count, omp_get_num_threads()); --helpers > 0;) {
#  pragma omp task shared(take_turns)
        guard(take_turns);
      }
      guard(take_turns);
#  pragma omp taskwait
      if (has_failed_) throw cancelled{};
      return;
    }
#endif
    for (int i = 0; i < count; ++i) work(i);
  }

 private:
  struct cancelled {};

  template <class Work>
  void guard(const Work& work) {
    try {
      if (!has_failed_) work();
    } catch (...) {
      if (!has_failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  bool is_threaded_ = false;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr failure_;
};

CUSP_NAMESPACE_END
