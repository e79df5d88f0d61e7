// The one definition of "solved", for one device, for MPI and for batches. It also ranks the
// attempts.
#pragma once

#include <cusp/detail/basics.h>
#include <cusp/solver/report.h>

#include <algorithm>
#include <cmath>

namespace cusp::detail {

// The residual may be this many times the tolerance once its rows are scaled. Rough coefficients
// alone, as a reservoir has, make it over 10 times.
constexpr double room_for_scaled_rows = 100;

// A residual of up to this many times epsilon (|A| |x| + |b|) cannot be lowered much.
constexpr double roundings_in_a_residual = 10;

// What is known of one x. A residual is relative to b, and the error to x.
struct solution_measures {
  double residual = HUGE_VAL;   // Of b - A x.
  double reachable = HUGE_VAL;  // Of its part in the range of A, as far as the null space shows.
  double removed = 0;           // Of the other part; see solver_report::removed_from_b.
  double scaled = 0;            // `reachable` with the rows scaled, or 0 if that is not asked for.
  double scaled_rounding = 0;   // What rounding errors explain of that.
  double error = HUGE_VAL;      // It is infinite until it has been estimated.
  bool is_least = false;        // Whether a least-squares method has found no smaller residual.
  double plain_rounding = 0;    // What rounding errors explain of `reachable`.
};

constexpr double default_tolerance(bool is_float) {
  return is_float ? 1e-5 : 1e-8;
}

class verdict {
 public:
  // `tolerance` is relative to b, and includes the absolute one.
  verdict(double tolerance, std::optional<double> error_tolerance, bool is_float)
      : tolerance_(std::clamp(tolerance, 1e-100, 1e30)),
        error_tolerance_(
            error_tolerance.value_or(std::max(is_float ? 1e-2 : 1e-4, std::sqrt(tolerance)))) {}

  // Asks for a residual that rounding explains, as a factorisation leaves. That level depends on x,
  // so tolerance() is only where a method's first run stops.
  static verdict at_rounding(std::optional<double> error_tolerance, bool is_float) {
    verdict made(is_float ? 1e-5 : 1e-10, error_tolerance, is_float);
    made.wants_rounding_ = true;
    return made;
  }

  // With a share of b added to the tolerance.
  CUSP_HOST_DEVICE verdict loosened_by(double share) const {
    verdict looser = *this;
    looser.tolerance_ = smaller(tolerance_ + share, 1e30);
    return looser;
  }

  double tolerance() const { return tolerance_; }  // It is finite, and never 0.
  CUSP_HOST_DEVICE double error_tolerance() const { return error_tolerance_; }

  // The factor by which the residual is too large. A removed part that is within the tolerance
  // leaves less of it for the rest.
  CUSP_HOST_DEVICE double plain_excess(const solution_measures& x) const {
    if (wants_rounding_) return x.reachable / excused(x.plain_rounding);
    const double share = x.removed > 0.99 * tolerance_ ? 0 : x.removed / tolerance_;
    return x.reachable / (tolerance_ * ::sqrt(1 - share * share));
  }

  CUSP_HOST_DEVICE double scaled_excess(const solution_measures& x) const {
    const double allowed = wants_rounding_ ? 0 : room_for_scaled_rows * tolerance_;
    return x.scaled / larger(allowed, excused(x.scaled_rounding));
  }

  // The share of the allowed residual that a correction aims at, since the run before has missed.
  // A method's residual is smoother than rounding errors, and so does more harm to x.
  double aim() const { return wants_rounding_ ? 0.01 : 0.3; }

  CUSP_HOST_DEVICE double residual_excess(const solution_measures& x) const {
    return larger(plain_excess(x), scaled_excess(x));
  }

  // `failure` is the status if x is no answer, and the method is to blame.
  CUSP_HOST_DEVICE solver_status status(const solution_measures& x, solver_status failure) const {
    if (!(x.residual < HUGE_VAL)) return solver_status::not_finite;
    const bool is_small = residual_excess(x) <= 1;
    if (!(is_small || x.is_least) || x.error > error_tolerance_) return failure;
    const double allowed = larger(tolerance_, wants_rounding_ ? excused(x.plain_rounding) : 0);
    const bool solves = is_small && larger(x.residual, x.removed) <= allowed;
    return solves ? solver_status::converged : solver_status::least_squares;
  }

  // Of two that are no answer. An estimate of the error counts if it shows a correct digit.
  bool is_better(const solution_measures& a, const solution_measures& b) const {
    const auto key = [&](const solution_measures& x) {
      if (!std::isfinite(x.residual)) return std::pair(HUGE_VAL, HUGE_VAL);
      return std::pair(x.error < 0.1 ? x.error : 1, residual_excess(x));
    };
    return key(a) < key(b);
  }

 private:
  // Rounding excuses a residual only so far, since a huge x has huge rounding errors.
  CUSP_HOST_DEVICE double excused(double rounding) const {
    return larger(1e-100, smaller(roundings_in_a_residual * rounding, error_tolerance_));
  }

  double tolerance_, error_tolerance_;
  bool wants_rounding_ = false;
};

inline bool is_answer(solver_status status) {
  return status == solver_status::converged || status == solver_status::least_squares;
}

// Of the results for two right-hand sides, whether the first is further from a solution.
inline bool is_worse(const solver_attempt& a, const solver_attempt& b) {
  const auto key = [](const solver_attempt& one) {
    const int failure = one.converged() ? 0 : is_answer(one.status) ? 1 : 2;
    return std::pair(failure,
                     std::isfinite(one.relative_residual) ? one.relative_residual : HUGE_VAL);
  };
  return key(a) > key(b);
}

}  // namespace cusp::detail
