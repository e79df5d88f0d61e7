// The one set-up that a solver keeps: when it serves again, and when it has gone stale.
#pragma once

#include <cusp/solver/detail/error_estimate.h>
#include <cusp/solver/detail/system.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Examined>
class kept_set_up {
  using context_type = context_in<typename Examined::memory_space>;
  using set_up_type = typename Examined::set_up_type;

 public:
  const set_up_type* get() const { return set_up_.get(); }
  known_condition& condition() { return condition_; }

  // Makes get() serve `choice`, by make() if the set-up that there is does not.
  template <class Make>
  void prepare(const candidate& choice, Make make) {
    if (set_up_ && !is_stale_ && set_up_->choice.shares_set_up_with(choice)) {
      if (!set_up_->choice.is_same_as(choice)) condition_ = {};
      set_up_->choice = choice;
      return;
    }
    set_up_.reset();
    condition_ = {};
    has_rebuilt_ |= std::exchange(is_stale_, false);
    is_updated_ = false;
    fresh_pace_ = 0;
    set_up_ = make();
  }

  // Takes the matrix's new values if the set-up `may_stay` and can, and otherwise drops it.
  void update_values(const context_type& context, const Examined& matrix, bool may_stay) {
    condition_ = {};
    auto earlier = std::exchange(set_up_, nullptr);
    if (!earlier || !may_stay || is_stale_) return;
    if (earlier->choice.has_old_factors) earlier->choice = *of_factors_;
    try {
      is_updated_ = matrix.update(context, *earlier);
    } catch (const exception&) {
      return;  // A new set-up will name the cause.
    }
    if (is_updated_) set_up_ = std::move(earlier);
  }

  // Keeps the factors as they are, for the attempt that they precondition.
  void keep_old_factors(const candidate& choice) {
    condition_ = {};
    is_updated_ = false;  // The plan says when these go stale.
    if (!set_up_->choice.has_old_factors) of_factors_ = set_up_->choice;
    set_up_->choice = choice;
    if constexpr (Examined::is_whole) set_up_->M->note_old_values();
  }

  void note_rebuilt() { has_rebuilt_ = true; }

  // Factors must be pinned now.
  void note_new_null_space() {
    condition_ = {};
    if (set_up_->choice.factors()) set_up_.reset();
  }

  // Returns whether a new set-up might have done better.
  bool note_failed_solve() { return is_stale_ = is_updated_; }

  void note_solve(const solver_attempt& solved) {
    if (solved.history.empty()) return;
    const auto iterations = static_cast<double>(solved.iterations);
    const double first = solved.history.front().second;
    const double last = solved.history.back().second;
    if (last == 0 || first < 10 * last) return;
    const double digits = std::log10(first / last);
    if (fresh_pace_ == 0) fresh_pace_ = iterations / digits;
    is_stale_ = is_updated_ && iterations > 1.5 * fresh_pace_ * digits + 2;
  }

  // Whether a set-up was made anew since the last call.
  bool take_rebuilt() { return std::exchange(has_rebuilt_, false); }

 private:
  std::unique_ptr<set_up_type> set_up_;
  std::optional<candidate> of_factors_;  // The choice that old factors were made for.
  known_condition condition_;
  double fresh_pace_ = 0;    // The iterations for each digit, in the set-up's first solve.
  bool is_updated_ = false;  // Whether it was first made for other values.
  bool is_stale_ = false;
  bool has_rebuilt_ = false;
};

CUSP_NAMESPACE_END
