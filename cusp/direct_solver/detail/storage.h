// The memory of the factors, and what delayed pivots add to the estimates.
#pragma once

#include <cusp/direct_solver/detail/front.h>
#include <cusp/direct_solver/detail/memory_limit.h>

#include <atomic>
#include <mutex>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class T>
double front_operations(const front<T>& F, int eliminated) {
  return (is_complex<T> ? 4 : 1) * F.sides() *
         trapezoid_operations(eliminated, F.order - eliminated);
}

struct factor_budget {
  const char* function;
  std::size_t kept_bytes;  // Of the fronts, if no pivot is delayed.
  double bytes, operations;
  double memory_limit, operation_limit;

  void require_affordable() const {
    detail::require_affordable(function, bytes, memory_limit, " bytes");
    detail::require_affordable(function, operations, operation_limit, " operations");
  }
};

// One allocation holds all the fronts, unless delays make them outgrow it. Threads may share it.
template <class Context>
class factor_storage {
 public:
  factor_storage(const Context& context, const factor_budget& budget)
      : budget_(budget), first_(persistent(context), budget.kept_bytes) {}

  // Throws if a front with delayed pivots takes the factorisation over a limit.
  template <class T>
  void charge(const front<T>& F, const front_shape& shape) {
    if (F.candidates == shape.own) return;
    const front<T> planned = sized_front<T>(shape, 0, F.kind);
    const std::lock_guard<std::mutex> lock(mutex_);
    budget_.bytes += static_cast<double>(F.kept_bytes() - planned.kept_bytes());
    budget_.operations += front_operations(F, F.candidates) - front_operations(planned, shape.own);
    budget_.require_affordable();
  }

  char* take(const Context& context, std::size_t bytes) {
    for (std::size_t used = used_; bytes <= first_.size() - used;) {
      if (used_.compare_exchange_weak(used, used + bytes)) return first_.data() + used;
    }
    const std::lock_guard<std::mutex> lock(mutex_);
    if (bytes > left_) {
      more_.emplace_back(persistent(context), larger(bytes, first_.size() / 16));
      left_ = more_.back().size();
    }
    return more_.back().end() - std::exchange(left_, left_ - bytes);
  }

  // Takes back all that it has given out, for a fresh start.
  void rewind() { used_ = 0; }

  double bytes() const { return budget_.bytes; }

 private:
  factor_budget budget_;
  scratch<char, Context> first_;
  std::atomic<std::size_t> used_ = 0;
  std::mutex mutex_;
  std::vector<scratch<char, Context>> more_;
  std::size_t left_ = 0;
};

CUSP_NAMESPACE_END
