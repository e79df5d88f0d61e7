// Says when a method is not worth going on with.
#pragma once

#include <cusp/solver/detail/candidate.h>

namespace cusp::detail {

class progress_watch {
 public:
  progress_watch(const candidate& choice, std::size_t restart, double target, std::size_t limit)
      : patience_(choice.patience),
        budget_(choice.budget),
        target_(target),
        limit_(static_cast<double>(limit)),
        is_gamble_(choice.is_gamble),
        may_level_off_(choice.method == method_kind::lsqr),
        stale_span_(choice.method == method_kind::gmres ? 20 * larger<std::size_t>(restart, 50)
                                                        : SIZE_MAX) {}

  bool is_hopeless(std::size_t iteration, double norm) {
    least_.resize(iteration + 1, least_.empty() ? norm : least_.back());
    const double least = least_.back() = smaller(least_.back(), norm);
    if (norm <= target_) return false;
    // GMRES never loses ground, so once it stands still for many cycles it will not recover.
    if (iteration > stale_span_ && least > 0.999 * least_[iteration - stale_span_]) return true;
    if (patience_ == HUGE_VAL) return false;
    if (may_level_off_) return static_cast<double>(iteration) > budget_;
    if (norm > 1e10 * least_.front()) return true;
    if (static_cast<double>(iteration) < patience_) return false;
    const double before = least_[iteration / 2];
    if (!is_gamble_ && least > 0.99 * before) return true;
    // Krylov methods speed up after a plateau, so the better of two rates counts: that of all the
    // iterations so far, and that of their second half.
    const double gained = larger(std::log(least_.front() / least), 2 * std::log(before / least));
    // A gamble must not use up a limit that multigrid would keep within.
    const auto done = static_cast<double>(iteration);
    const double left = is_gamble_ ? smaller(budget_, limit_ - done - 1) : budget_;
    return std::log(least / target_) * done > left * gained;
  }

 private:
  double patience_, budget_, target_, limit_;
  bool is_gamble_;
  bool may_level_off_;  // At the least residual, so that its rate says nothing.
  std::size_t stale_span_;
  std::vector<double> least_;  // The least residual up to each iteration.
};

}  // namespace cusp::detail
