// The thread's floating-point traps, flags and rounding mode.
#pragma once

#include <cfenv>

namespace cusp::detail {

// Puts the thread's environment back when it ends.
class float_environment_scope {
 public:
  // Turns the traps off. A solver expects some of its attempts to overflow, which must neither stop
  // a program that traps nor leave its flags raised.
  float_environment_scope() { std::feholdexcept(&before_); }

  // Takes another thread's environment.
  explicit float_environment_scope(const std::fenv_t& given) {
    std::fegetenv(&before_);
    std::fesetenv(&given);
  }

  float_environment_scope(const float_environment_scope&) = delete;
  ~float_environment_scope() { std::fesetenv(&before_); }

 private:
  std::fenv_t before_{};
};

}  // namespace cusp::detail
