// Which values of a real spectrum are sought, and how much work the search has done.
#pragma once

#include <cusp/eigen/kinds.h>

#include <cmath>
#include <functional>
#include <vector>

namespace cusp::detail {

struct wanted_values {
  eigen::part which;
  std::size_t count;
  double shift = 0;
  double least = -HUGE_VAL;  // Values below it count as zero, and are skipped.

  // The way in which it proceeds from its origin, or 0 for both.
  int side() const {
    using eigen::part;
    if (which == part::smallest || which == part::above) return 1;
    return which == part::largest || which == part::below ? -1 : 0;
  }

  // The lower, the more wanted. It is infinite for a value that is not wanted at all. Ranks differ
  // by as much as values on one side do.
  double rank(double value) const {
    using eigen::part;
    if (!std::isfinite(value) || value < least) return HUGE_VAL;
    if (which == part::largest_magnitude) return -std::abs(value - shift);
    if (which == part::nearest) return std::abs(value - shift);
    const bool has_origin = which == part::above || which == part::below;
    return has_origin && side() * (value - shift) < 0 ? HUGE_VAL : side() * value;
  }
};

struct eigen_progress {
  std::size_t most_iterations;
  std::function<void(std::size_t, double)> on_progress;
  std::size_t iterations = 0;
  std::size_t products = 0;
  double seconds = 0;  // Of the model machine; see solver/detail/costs.h.

  bool is_spent() const { return iterations >= most_iterations; }

  void show(double residual) const {
    if (on_progress) on_progress(iterations, residual);
  }
};

// Foresees the steps of an iteration from the second half of those so far.
class convergence_rate {
 public:
  // Takes a step's largest residual over its allowance.
  void add(double excess) {
    least_.push_back(least_.empty() ? excess : std::fmin(excess, least_.back()));
  }

  // It is 0 until there are `enough` steps to judge by.
  double steps_to_come(std::size_t enough) const {
    if (least_.size() < enough) return 0;
    const std::size_t half = least_.size() / 2;
    const double gain = std::log(least_[least_.size() - half - 1] / least_.back());
    return static_cast<double>(half) * std::fmin(20, std::log(least_.back()) / gain);
  }

 private:
  std::vector<double> least_;
};

}  // namespace cusp::detail
