// The one set-up that a solver keeps: when it serves again, when it has gone stale, and which
// set-ups have failed on this matrix.
#pragma once

#include <cusp/solver/detail/error_estimate.h>
#include <cusp/solver/detail/system.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Examined, class V = typename Examined::value_type,
          class Space = typename Examined::memory_space>
class kept_set_up {
  using context_type = context_in<Space>;
  using set_up_type = typename Examined::set_up_type;

 public:
  // `modes` are multigrid's near-nullspace vectors, and may be empty.
  explicit kept_set_up(array2d<V, Space> modes) : modes_(std::move(modes)) {}

  const set_up_type& get() const { return *set_up_; }
  known_condition& condition() { return condition_; }

  // Makes get() serve `choice`. A failure is thrown if that `is_required`, and otherwise noted.
  bool prepare(const context_type& context, const Examined& matrix, const candidate& choice,
               const solver_options& options, bool is_required) {
    if (set_up_ && !is_stale_ && set_up_->choice.shares_set_up_with(choice)) {
      if (!set_up_->choice.is_same_as(choice)) condition_ = {};
      set_up_->choice = choice;
      return true;
    }
    set_up_.reset();
    condition_ = {};
    has_rebuilt_ |= std::exchange(is_stale_, false);
    is_updated_ = false;
    fresh_pace_ = 0;
    if (would_fail(choice)) return false;
    try {
      [[maybe_unused]] const auto pooled = pool_arrays(context);
      set_up_ = matrix.set_up(context, choice, options, modes_);
    } catch (const exception& error) {
      if (is_required) throw;
      note_failure(choice, error);
    } catch (const std::bad_alloc& error) {
      if (is_required) throw;
      note_failure(choice, error);
    }
    return set_up_ != nullptr;
  }

  // Takes the matrix's new values if the set-up `may_stay` and can, and otherwise drops it.
  void update_values(const context_type& context, const Examined& matrix, bool may_stay) {
    failures_.clear();
    condition_ = {};
    auto earlier = std::exchange(set_up_, nullptr);
    if (!earlier || !may_stay || is_stale_) return;
    try {
      is_updated_ = matrix.update(context, *earlier);
    } catch (const exception&) {
      return;  // A new set-up will name the cause.
    }
    if (is_updated_) set_up_ = std::move(earlier);
  }

  // Factors must be pinned now, and those that failed as singular may work.
  void note_new_null_space() {
    failures_.clear();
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

  // Adds what has happened since the last call.
  void report_to(solver_report& report) {
    report.rebuilt |= std::exchange(has_rebuilt_, false);
    for (failure& failed : failures_) {
      if (failed.error.empty()) continue;
      solver_attempt& attempt = report.attempts.emplace_back(failed.choice.begin_attempt());
      attempt.status = solver_status::breakdown;
      attempt.error = std::exchange(failed.error, "");
    }
  }

 private:
  struct failure {
    candidate choice;
    std::string error;  // It is empty once a report has had it.
    bool is_singular;
  };

  bool would_fail(const candidate& choice) const {
    return std::any_of(failures_.begin(), failures_.end(), [&](const failure& earlier) {
      return earlier.choice.shares_set_up_with(choice) || (earlier.is_singular && choice.factors());
    });
  }

  void note_failure(const candidate& choice, const std::exception& error) {
    const bool is_invalid = dynamic_cast<const invalid_input_exception*>(&error) != nullptr;
    failures_.push_back({choice, error.what(), is_invalid && choice.method == method_kind::direct});
  }

  array2d<V, Space> modes_;
  std::unique_ptr<set_up_type> set_up_;
  known_condition condition_;
  std::vector<failure> failures_;
  double fresh_pace_ = 0;    // The iterations for each digit, in the set-up's first solve.
  bool is_updated_ = false;  // Whether it was first made for other values.
  bool is_stale_ = false;
  bool has_rebuilt_ = false;
};

CUSP_NAMESPACE_END
