// Wall-clock time.
#pragma once

#include <chrono>

namespace cusp::detail {

class stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(clock::now() - start_).count(); }

  // The seconds so far; the count then starts again.
  double lap() {
    const double so_far = seconds();
    start_ = clock::now();
    return so_far;
  }

 private:
  using clock = std::chrono::steady_clock;
  clock::time_point start_ = clock::now();
};

}  // namespace cusp::detail
