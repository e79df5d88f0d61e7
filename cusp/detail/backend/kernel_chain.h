// Marks a stretch of a thread's work in which each GPU kernel is followed by another of ours.
//
// Such a kernel may let the next one start early, because ours wait before they read. Another
// library's may not: CUB asks for the overlap even in code that was built without the wait.
#pragma once

#include <cusp/detail/config.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Its owner calls no code of the user's, and waits for the stream before it returns.
class kernel_chain {
 public:
  static kernel_chain begin_if(bool condition) { return kernel_chain(condition ? 1 : 0); }

  kernel_chain(const kernel_chain&) = delete;
  kernel_chain& operator=(const kernel_chain&) = delete;
  ~kernel_chain() { open_ -= count_; }

  static bool is_open() { return open_ != 0; }

  // Suspends the thread's chains while it lives, for a call of the user's code after a wait.
  static kernel_chain gap() { return kernel_chain(-open_); }

 private:
  explicit kernel_chain(int count) : count_(count) { open_ += count_; }

  static inline thread_local int open_ = 0;
  int count_;
};

CUSP_NAMESPACE_END
