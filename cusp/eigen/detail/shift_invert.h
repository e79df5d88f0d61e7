// The operator (K - shift M)^-1 M of a Hermitian pencil. It moves its shift towards the values that
// are slow to converge, and counts the eigenvalues between shifts by Sylvester's law of inertia.
#pragma once

#include <cusp/eigen/detail/transformation.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

[[noreturn]] inline void fail_singular_pencil(const char* function) {
  fail(function, "K - shift M is singular for every shift, so K and M share a null vector");
}

// Solves with K - shift M.
template <class V>
class shifted_solves {
 public:
  virtual ~shifted_solves() = default;
  // Whether it has factors. Otherwise it serves one shift, and knows no inertia.
  virtual bool has_factors() const = 0;
  // The negative eigenvalues of K - shift M, or nothing if that is singular.
  virtual std::optional<std::size_t> negatives_at(double shift) = 0;
  virtual void solve(double shift, const vector_block<V>& b, const vector_block<V>& x,
                     bool refines) = 0;

  // On the model machine.
  double factor_seconds = 0, solve_seconds = 0, vector_seconds = 0;
};

template <class V, class Context>
class shift_invert final : public spectral_transformation<V> {
  using block = vector_block<V>;

 public:
  // The counts of two points differ by the eigenvalues between them.
  struct point {
    double at;
    std::ptrdiff_t count;
  };

  shift_invert(const found_pairs<V, Context>& found, shifted_solves<V>& systems)
      : found_(found), problem_(found.problem), systems_(systems) {
    if (found.is_metric_K) return;
    points_.push_back({-HUGE_VAL, 0});
    points_.push_back({HUGE_VAL, static_cast<std::ptrdiff_t>(problem_.order)});
  }

  // Returns what it will seek, with its origin clear of any eigenvalue and no more than there are.
  // `first_try` is a shift beyond the wanted end of the spectrum, if one is known.
  wanted_values aim_at(wanted_values wanted, std::optional<double> first_try = {}) {
    using eigen::part;
    const int side = wanted.side();
    current_.reset();
    ahead_.reset();
    has_counted_finite_ = false;
    first_try_ = first_try;
    if (wanted.which == part::smallest || wanted.which == part::largest) {
      origin_ = {-side * HUGE_VAL, side > 0 ? 0 : static_cast<std::ptrdiff_t>(problem_.order)};
    } else if (wanted.shift <= wanted.least && can_count()) {
      current_ = origin_ = probe(wanted.least, 1);
      wanted.least = wanted.shift = origin_.at;
    } else {
      current_ = origin_ = edge_at(wanted.shift, side == 0 ? -1 : -side);
      if (side != 0) wanted.shift = origin_.at;
    }
    wanted_ = wanted;
    if (can_count() && !found_.is_metric_K && side != 0 && is_finite(origin_.at)) {
      const point end = side > 0           ? points_[1]
                        : wanted.least > 0 ? probe(wanted.least, 1)
                                           : points_[0];
      wanted_.count = smaller(wanted.count, eigenvalues_up_to(end));
    }
    return wanted_;
  }

  // A point just beyond `value`, so that an eigenvalue there lies on its near side.
  point edge_at(double value, int direction) {
    if (!is_finite(value)) return probe(value, direction);
    return probe(value + (can_count() ? direction * 64 * DBL_EPSILON * std::abs(value) : 0),
                 direction);
  }

  // Those from the origin on, but for the excluded vectors'.
  std::size_t eigenvalues_up_to(point end) {
    if (is_finite(end.at) && origin_.at == -HUGE_VAL) count_infinite_values(end);
    const std::ptrdiff_t all = wanted_.side() * (end.count - origin_.count);
    const bool has_zero = (origin_.at <= 0) != (end.at <= 0);
    return larger<std::ptrdiff_t>(
        0, all - static_cast<std::ptrdiff_t>(has_zero ? found_.excluded : 0));
  }

  void seek(std::size_t count) { wanted_.count = count; }

  void apply(const block& x, const block& images, const block& y) override {
    if (!found_.is_metric_K) return systems_.solve(current_->at, images, y, refines_);
    const auto Mx = problem_.make_block(x.count);
    problem_.M.apply(x, Mx);
    systems_.solve(current_->at, Mx, y, refines_);
  }

  bool is_inverse() const override { return true; }

  // A one-sided search has found all that is behind its shift.
  double eigenvalue(double theta) const override {
    return wanted_.side() * theta < 0 ? NAN : current_->at + 1 / theta;
  }

  double allowed(double theta, double residual) const override { return residual * theta * theta; }

  bool is_too_far(double theta) const override {
    const double size = std::abs(current_->at + 1 / theta) + problem_.typical_value();
    return can_count() && 1 > 100 * size * std::abs(theta);
  }

  double product_seconds() const override { return systems_.solve_seconds; }
  double vector_seconds() const override { return systems_.vector_seconds; }
  bool can_count() const override { return systems_.has_factors(); }
  bool make_exact() override { return !std::exchange(refines_, true); }

  void prepare() override {
    if (!current_) current_ = beyond_the_end();
    if (ahead_ && missing_up_to(*ahead_) == 0) current_ = std::exchange(ahead_, std::nullopt);
  }

  bool wants_change(const ritz_summary& seen) const override {
    const ritz_value* const open = seen.first_open();
    if (may_lack_values() && seen.restarts >= 10 && found_.best(wanted_).size() < wanted_.count)
      return true;
    if (!can_count() || open == nullptr || moves_ > 20 + found_.values.size()) return false;
    if (seen.is_drowned) return failed_moves_ < 3;
    return seen.restarts > std::size_t{1} << failed_moves_ &&
           seen.seconds > systems_.factor_seconds &&
           3 * std::abs(open->value - closer_shift(seen)) < std::abs(open->value - current_->at);
  }

  bool limit_to_finite(std::size_t& count) override {
    if (!may_lack_values()) return false;
    has_counted_finite_ = true;
    const auto far = [&](int side) { return probe(side * far_value(), -side); };
    const int side = wanted_.side();
    const std::size_t finite =
        side != 0 ? eigenvalues_up_to(far(side)) : far(1).count - far(-1).count;
    wanted_.count = smaller(count, finite);
    return std::exchange(count, wanted_.count) != wanted_.count;
  }

  bool change(const ritz_summary& seen) override {
    if (seen.first_open() == nullptr || seen.first_open() >= seen.wanted.data() + seen.needed) {
      if (wanted_.side() != 0) pass_the_found();
      return true;
    }
    ++moves_;
    const int direction = seen.first_open()->value > current_->at ? 1 : -1;
    double target = closer_shift(seen);
    for (int tries = 0; tries < 3; ++tries) {
      const std::optional<point> next = try_probe(target, -direction);
      if (next && missing_up_to(*next) == 0) {
        current_ = next;
        return true;
      }
      target -= (target - current_->at) * (tries == 0 ? 0.2 : 0.5);
    }
    ++failed_moves_;
    return true;
  }

  std::size_t known_missing() const override {
    return ahead_ ? larger<std::ptrdiff_t>(0, missing_up_to(*ahead_)) : 0;
  }

  std::optional<std::size_t> count_missing() override {
    const auto best = found_.best(wanted_);
    if (!can_count()) return std::nullopt;
    if (best.size() < wanted_.count) return wanted_.count - best.size();
    if (best.empty()) return 0;
    const double last = found_.values[best.back()];
    const double margin = found_.margin(best.back());
    if (wanted_.side() != 0) return missing_before(last, wanted_.side(), margin);
    std::size_t missing = 0;
    bool is_side_done = false;  // That to which the shift has moved.
    for (const int side : {-1, 1}) {
      const double edge = wanted_.shift + side * std::abs(last - wanted_.shift);
      const auto on_side = edge - margin < wanted_.least ? missing_before(wanted_.least, side, 0)
                                                         : missing_before(edge, side, margin);
      if (!on_side) return std::nullopt;
      missing += *on_side;
      if (side * (current_->at - origin_.at) > 0) is_side_done = *on_side == 0;
    }
    if (missing != 0 && is_side_done) current_ = origin_;
    return missing;
  }

 private:
  // Beside a singular or indefinite M, a value beyond it counts as infinite.
  double far_value() const { return 1e8 * (problem_.typical_value() + std::abs(wanted_.shift)); }

  bool may_lack_values() const { return can_count() && problem_.M.apply && !has_counted_finite_; }

  // Factors at `value`, or a little further in that direction if the matrix is singular there.
  std::optional<point> try_probe(double value, int direction) {
    for (const point& known : points_) {
      if (known.at == value) return known;
    }
    double step = 1e-13 * (problem_.typical_value() + std::abs(value));
    for (int tries = 0; tries < 6; ++tries, value += direction * step, step *= 30) {
      const std::optional<std::size_t> negatives = systems_.negatives_at(value);
      if (!negatives) continue;
      // With a definite K they are the eigenvalues between the shift and zero.
      const int sign = found_.is_metric_K && value < 0 ? -1 : 1;
      return points_.emplace_back(point{value, sign * static_cast<std::ptrdiff_t>(*negatives)});
    }
    return std::nullopt;
  }

  point probe(double value, int direction) {
    const std::optional<point> found = try_probe(value, direction);
    if (!found) fail_singular_pencil(problem_.function);
    return *found;
  }

  std::ptrdiff_t missing_up_to(const point& end) const {
    return std::abs(end.count - origin_.count) - found_.count_between(origin_.at, end.at);
  }

  // Where M has no entries, as for constraints, K may have negative eigenvalues at every shift.
  void count_infinite_values(const point& somewhere) {
    if (problem_.M.empty_rows == 0 || somewhere.count == 0) return;
    origin_.count = points_[0].count = probe(-far_value(), -1).count;
  }

  // A shift with no eigenvalue beyond it but those that are found.
  point beyond_the_end() {
    const int side = wanted_.side();
    const double typical = problem_.typical_value();
    double value = first_try_.value_or(side > 0 ? 0 : 4 * typical);
    double step = first_try_ || side > 0 ? 1e-3 * (typical + std::abs(value)) : 16 * typical;
    for (int tries = 0; tries < 16; ++tries, value -= side * step, step *= tries < 5 ? 10 : 1e3) {
      const point next = probe(value, -side);
      if (side > 0) count_infinite_values(next);
      if (missing_up_to(next) <= 0) return next;
    }
    fail(problem_.function,
         "the spectrum has no such end, since M is singular; ask for the values nearest a shift");
  }

  // A shift just short of the first value that has not converged.
  double closer_shift(const ritz_summary& seen) const {
    const ritz_value& open = *seen.first_open();
    const double distance = open.value - current_->at;
    double spread = 0;
    for (const ritz_value& other : seen.wanted) {
      const double further = (other.value - open.value) / distance;
      if (&other - seen.wanted.data() <= static_cast<std::ptrdiff_t>(seen.needed))
        spread = larger(spread, further);
    }
    const double short_by =
        std::max({spread / 2, std::fmin(open.error / std::abs(distance), 1), 0.01});
    return open.value - distance * smaller(short_by, 0.5);
  }

  // Moves on once the values up to the last one so far are all found.
  void pass_the_found() {
    if (ahead_) return;
    const auto best = found_.best(wanted_);
    if (best.empty()) return;
    const double last = found_.values[best.back()];
    const double past = larger(std::abs(last - current_->at) / 200, found_.margin(best.back()));
    ahead_ = try_probe(last + wanted_.side() * past, wanted_.side());
    // The copies of one value may be far more than are wanted.
    if (known_missing() > wanted_.count - best.size()) ahead_.reset();
  }

  // A missing value within the margin of the edge would only tie with the last one.
  std::optional<std::size_t> missing_before(double edge, int side, double margin) {
    for (int tries = 0; tries < 3; ++tries, margin *= 30) {
      const double inner = edge - side * margin;
      if (side * (inner - origin_.at) <= 0) return 0;
      for (const point& known : points_) {
        if (side * (known.at - origin_.at) <= 0 || !is_finite(inner)) continue;
        const std::ptrdiff_t missing = missing_up_to(known);
        if (missing == 0 && side * (known.at - inner) >= 0) return 0;
        if (missing > 0 && side * (known.at - inner) <= 0) return missing;
      }
      const std::optional<point> next = try_probe(inner, -side);
      if (!next) break;
      if (origin_.at == -HUGE_VAL && missing_up_to(*next) > 0) count_infinite_values(*next);
      if (const std::ptrdiff_t missing = missing_up_to(*next); missing >= 0) return missing;
    }
    return std::nullopt;
  }

  const found_pairs<V, Context>& found_;
  const pencil<V, Context>& problem_;
  shifted_solves<V>& systems_;
  wanted_values wanted_{};
  std::vector<point> points_;  // All that are known. The first two are the ends, if M is definite.
  point origin_{};
  std::optional<point> current_, ahead_;
  std::optional<double> first_try_;
  std::size_t moves_ = 0;
  int failed_moves_ = 0;
  bool has_counted_finite_ = false;
  bool refines_ = false;
};

CUSP_NAMESPACE_END
