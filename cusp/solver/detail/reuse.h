// What a kept solver learns from its solves: when factors would repay their cost, and when old ones
// may precondition new values.
#pragma once

#include <cusp/solver/detail/candidate.h>

#include <algorithm>
#include <optional>
#include <utility>

namespace cusp::detail {

class reuse_account {
 public:
  // Whether the next solve should begin with the factors, though iteration has worked.
  bool prefers_factors() const { return prefers_factors_; }
  // The iteration that has worked, if repeated factorisations have since cost more.
  std::optional<candidate> take_return() { return std::exchange(returns_to_, std::nullopt); }
  std::size_t solves() const { return solves_; }

  void note_solve(const matrix_facts& A, const candidate& choice, std::size_t iterations) {
    ++solves_;
    const double seconds = choice.cost.application * static_cast<double>(iterations);
    const factor_price factors(A);
    if (choice.has_old_factors) spent_on_old_ += 2 * seconds;
    if (!choice.factors()) {
      // The factors were preferred and have failed, so they will again.
      is_closed_ |= std::exchange(prefers_factors_, false);
      iteration_ = choice;
      iteration_seconds_ = seconds;
    }
    if (iteration_)
      add_saving(factors, iteration_seconds_ - (choice.has_old_factors ? seconds : factors.solve));
    if (solves_ < 2 || choice.factors()) return;
    // A solver that is used again is mostly used tens of times.
    const auto past = static_cast<double>(solves_);
    const double future = larger(past, smaller(5 * past, 30.0));
    prefer_factors_if_repaid(A, saving_ * future / past);
  }

  // A second solve with the same values need not be waited for where it would cost a third of the
  // factors, as on the CPU it often does.
  void note_next_solve(const matrix_facts& A) {
    if (solves_ != 1 || has_had_new_values_ || A.is_on_gpu) return;
    prefer_factors_if_repaid(A, 3 * saving_);
  }

  // So many right-hand sides are waiting. Together they iterate at about twice the speed, and pass
  // through factors at about four times.
  void expect_solves(const matrix_facts& A, std::size_t count) {
    const double each = iteration_seconds_ / 2 - factor_price(A).solve / 4;
    prefer_factors_if_repaid(A, static_cast<double>(count) * each);
  }

  // Returns the attempt that takes the old factors as its preconditioner, if that should pay.
  // `kept` is the choice whose set-up there is, or null.
  std::optional<candidate> note_new_values(const matrix_facts& A, const candidate* kept) {
    has_had_new_values_ = true;
    const factor_price factors(A);
    const double iteration = factors.solve / 2 + cost_of_gmres(A).application;
    const bool keeps_old = kept != nullptr && (kept->is_by_cost || kept->has_old_factors) &&
                           may_keep_old_ && !A.has_null_space &&
                           factors.factorization > 20 * iteration && !are_old_factors_spent(A);
    if (!keeps_old) spent_on_old_ = 0;
    if (iteration_)
      add_saving(factors, iteration_->cost.set_up / 2 - (keeps_old ? 0 : factors.of_new_values()));
    if (!keeps_old) return {};
    candidate old{method_kind::gmres, preconditioner_kind::direct,
                  "the factors of earlier values may still suit", 3,
                  factors.factorization / (2 * iteration)};
    old.has_old_factors = true;
    old.cost.application = iteration;
    return old;
  }

  // Whether they have cost as much as new ones would.
  bool are_old_factors_spent(const matrix_facts& A) const {
    return spent_on_old_ > factor_price(A).factorization;
  }

  void note_refactorization() { spent_on_old_ = 0; }
  void keep_factors_current() { may_keep_old_ = false; }

 private:
  void prefer_factors_if_repaid(const matrix_facts& A, double expected_saving) {
    if (!iteration_ || is_closed_ || prefers_factors_ || !A.structure.is_known) return;
    const double whole = factor_price(A).whole();
    prefers_factors_ = expected_saving >= whole;
    if (prefers_factors_) saving_ = whole;
  }

  void add_saving(const factor_price& factors, double seconds) {
    saving_ = std::clamp(saving_ + seconds, 0.0, factors.whole());
    if (saving_ > 0 || !std::exchange(prefers_factors_, false)) return;
    returns_to_ = iteration_;
  }

  std::size_t solves_ = 0;
  std::optional<candidate> iteration_, returns_to_;
  double iteration_seconds_ = 0;
  double saving_ = 0;  // What the factors would have saved so far, beside their first cost.
  double spent_on_old_ = 0;
  bool prefers_factors_ = false;
  bool is_closed_ = false;
  bool has_had_new_values_ = false;
  bool may_keep_old_ = true;
};

}  // namespace cusp::detail
