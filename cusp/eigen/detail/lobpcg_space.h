// LOBPCG's search space, and its Rayleigh-Ritz step.
#pragma once

#include <cusp/eigen/detail/metric_basis.h>
#include <cusp/eigen/detail/small_hermitian.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct lobpcg_goal {
  std::size_t pairs;
  std::size_t guards;  // Further vectors, which hasten the last pairs and need not converge.
  bool largest;
  double relative, absolute;  // With both tolerances 0, every residual is pursued.
  double enough_floors = 0;   // A residual of so many times its floor passes in any case.
};

// The search space holds the pairs' vectors X, the last changes P to them, and their preconditioned
// residuals W. It is kept orthonormal, as Hetmaniuk and Lehoucq propose, which keeps it stable. It
// lies in a basis of M's inner product, after the vectors Y that it must stay orthogonal to.
template <class V, class Context>
class lobpcg_space {
  using block = vector_block<V>;
  using Wide = promoted_t<V, double>;

 public:
  std::vector<double> values;  // The outermost first.
  std::vector<pair_accuracy> accuracy;
  std::size_t products = 0;  // With K.

  // T is the preconditioner, or empty. A guess that adds no direction, such as zero, is replaced by
  // a random vector.
  lobpcg_space(const pencil<V, Context>& problem, metric_basis<V, Context>& basis, block_map<V> T,
               const lobpcg_goal& goal, const block& guesses)
      : problem_(problem),
        basis_(basis),
        T_(or_copy(problem.context, std::move(T))),
        goal_(goal),
        known_(basis.size()),
        width_(smaller(goal.pairs + goal.guards, problem.order - known_)),
        KS_(problem.make_block(3 * (width_ + 1))),
        R_(problem.make_block(width_ + 1)) {
    basis.reserve(known_ + KS_.count);
    const std::size_t count = smaller(guesses.count, width_);
    copy_block(problem.context, guesses.part(0, count), basis.next(count));
    has_guess_ = extend(count) != 0;
    fill_with_random();
  }

  block vectors() const { return basis_.vectors(known_, width_); }
  std::size_t size() const { return basis_.size() - known_; }

  // Replaces the space by the best X in it, and by P. Returns false if it met a NaN.
  bool choose_best() {
    constexpr std::size_t steps_between_renewals = 40;
    if (++steps_ % steps_between_renewals == 0) renew();
    small_matrix<Wide> H = projected();
    if (!basis_.is_finite || std::isnan(largest_modulus(H))) return false;
    const std::size_t n = H.num_rows;
    const auto all = is_graded(H) ? diagonalise_by_rotations(H) : diagonalise(H);
    std::vector<std::vector<Wide>> kept;
    kept.reserve(2 * width_);
    values.resize(width_);
    for (std::size_t j = 0; j < width_; ++j) {
      const std::size_t place = goal_.largest ? n - 1 - j : j;
      values[j] = all[place];
      kept.emplace_back(&H(0, place), &H(0, place) + n);
    }
    for (const std::size_t j : std::exchange(active_, {})) {
      std::vector<Wide> change = kept[j];
      std::fill_n(change.begin(), width_, Wide{});
      if (orthonormalise(change, kept) > std::sqrt(epsilon)) kept.push_back(change);
    }
    const small_matrix<Wide> Q = from_columns(n, kept);
    basis_.rotate(known_, Q);
    combine(problem_.context, KS_.part(0, n), Q, KS_.part(0, Q.num_cols));
    return true;
  }

  // Takes the residuals. Rounding builds up in K X unless it is computed `afresh`.
  void measure(bool afresh) {
    if (afresh) {
      multiply(0, width_);
      basis_.refresh_images(known_, width_);
    }
    accuracy = problem_.measure(vectors(), KS_.part(0, width_), basis_.images(known_, width_),
                                values, R_.part(0, width_),
                                [&](const block& R) { basis_.remove_reactions(known_, R); });
    allowed_.resize(width_);
    for (std::size_t j = 0; j < width_; ++j) {
      double& floor = accuracy[j].floor;
      if (goal_.relative == 0 && goal_.enough_floors == 0) floor = 0;
      allowed_[j] = goal_.absolute +
                    larger(allowed_residual(values[j], goal_.relative, floor, problem_.epsilon),
                           goal_.enough_floors * floor);
    }
  }

  // The largest residual over its pair's allowance.
  double excess() const {
    return most_of([&](std::size_t j) { return accuracy[j].residual / allowed_[j]; });
  }

  // The largest residual, in units that make each pair's own allowance the sum of the tolerances.
  // For a relative tolerance alone that is ||A x - lambda x|| / |lambda|, above the floor.
  double worst() const {
    const double tolerance = goal_.relative + goal_.absolute;
    if (tolerance != 0) return excess() * tolerance;
    return most_of([&](std::size_t j) { return accuracy[j].residual; });
  }

  // Adds the preconditioned residuals that can and must still fall. Returns whether any was new.
  bool add_residuals() {
    for (std::size_t j = 0; j < width_; ++j) {
      if (accuracy[j].residual <= larger(allowed_[j], accuracy[j].floor / 4)) continue;
      if (j != active_.size()) copy_elements(problem_.context, R_[j], R_[active_.size()]);
      active_.push_back(j);
    }
    if (active_.empty() || active_[0] >= goal_.pairs) {
      active_.clear();
      return false;
    }
    T_(R_.part(0, active_.size()), basis_.next(active_.size()));
    return extend(active_.size()) != 0 || !basis_.is_finite;
  }

  // Guesses may lie in an invariant subspace, and then converge to pairs that are not the outer
  // ones. So one more vector starts at random, and takes the place of any pair that it beats.
  // Returns false if it has not settled in `most_steps`, before each of which it calls on_step().
  bool find_missed_pairs(std::size_t most_steps, const std::function<void()>& on_step) {
    const std::size_t pairs = goal_.pairs;
    if (!std::exchange(has_guess_, false) || known_ + pairs == problem_.order) return true;
    for (std::size_t round = 0; round < pairs; ++round) {
      const std::vector<double> before = values;
      const std::vector<double> margins = allowed_;
      start_again(pairs, pairs + 1);
      const bool has_settled = settle_with_spare(most_steps, on_step);
      start_again(pairs, pairs);
      choose_best();
      measure(true);
      if (!has_settled) return false;
      bool has_changed = false;
      for (std::size_t j = 0; j < pairs; ++j)
        has_changed |= std::abs(values[j] - before[j]) > 2 * margins[j];
      if (!has_changed) break;
    }
    return true;
  }

 private:
  static constexpr double epsilon = std::numeric_limits<real_t<V>>::epsilon();

  template <class Size>
  double most_of(Size size) const {
    double most = 0;
    for (std::size_t j = 0; j < goal_.pairs && is_finite(most); ++j) {
      if (accuracy[j].residual != 0 && !(size(j) <= most)) most = size(j);
    }
    return most;
  }

  // S^H K S, from the panels of its upper triangle.
  small_matrix<Wide> projected() const {
    small_matrix<Wide> H(size(), size());
    for (std::size_t first = 0; first < size(); first += width_) {
      const std::size_t count = smaller(width_, size() - first);
      place_in(H, 0, first,
               problem_.products(basis_.vectors(known_, first + count), KS_.part(first, count)));
    }
    for (std::size_t j = 0; j < size(); ++j) {
      for (std::size_t i = 0; i < j; ++i) H(j, i) = cusp::conj(H(i, j));
      H(j, j) = real_part(H(j, j));
    }
    return H;
  }

  // As beside a penalty's rows, whose rounding errors in the QR method would swamp the pairs.
  bool is_graded(const small_matrix<Wide>& H) const {
    return largest_modulus(H) > 1e3 * (problem_.typical_value() + cusp::abs(H(0, 0)));
  }

  void multiply(std::size_t first, std::size_t count) {
    problem_.K.apply(basis_.vectors(known_ + first, count), KS_.part(first, count));
    products += count;
  }

  // Takes the basis's next vectors, and returns how many were new.
  std::size_t extend(std::size_t count) {
    const std::size_t before = size();
    basis_.append(count, basis_.size());
    if (basis_.has_negative_square) fail_not_definite(problem_.function);
    multiply(before, size() - before);
    return size() - before;
  }

  void fill_with_random() {
    for (int tries = 0; size() < width_ && basis_.is_finite; ++tries) {
      if (tries == 10) fail_not_definite(problem_.function);
      problem_.randomise(basis_.next(width_ - size()));
      extend(width_ - size());
    }
  }

  // Rounding wears away the vectors' orthonormality, and their agreement with their products.
  void renew() {
    basis_.renew(known_);
    multiply(0, size());
  }

  void start_again(std::size_t kept, std::size_t pairs) {
    basis_.keep_first(known_ + kept);
    width_ = goal_.pairs = pairs;
    active_.clear();
    fill_with_random();
  }

  // The spare pair needs only to show that it has less of any better one than a random vector has.
  bool settle_with_spare(std::size_t most_steps, const std::function<void()>& on_step) {
    const std::size_t spare = width_ - 1;
    const double share = 1 / (100 * std::sqrt(static_cast<double>(problem_.order)));
    for (std::size_t step = 0; step < most_steps && choose_best(); ++step) {
      on_step();
      measure(false);
      const double gap = std::abs(values[spare] - values[spare - 1]);
      allowed_[spare] = std::max({allowed_[spare], accuracy[spare].floor, share * gap});
      if (!add_residuals()) return true;
    }
    return false;
  }

  const pencil<V, Context>& problem_;
  metric_basis<V, Context>& basis_;
  block_map<V> T_;
  lobpcg_goal goal_;
  std::size_t known_, width_;
  block_storage<V, Context> KS_, R_;
  bool has_guess_ = false;
  std::size_t steps_ = 0;
  std::vector<std::size_t> active_;  // The pairs whose residuals are in the space.
  std::vector<double> allowed_;
};

CUSP_NAMESPACE_END
