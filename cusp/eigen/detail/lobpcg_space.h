// LOBPCG's search space, and its Rayleigh-Ritz step.
#pragma once

#include <cusp/eigen/detail/accuracy.h>
#include <cusp/eigen/detail/metric_basis.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The search space holds the pairs' vectors X, the last changes P to them, and their preconditioned
// residuals W. It is kept orthonormal, as Hetmaniuk and Lehoucq propose, which keeps it stable.
// Orthogonality is in the inner product of the mass matrix B, which may be the identity.
template <class Policy, class Matrix, class Mass>
class lobpcg_space {
  using space = subspace<Policy, Matrix>;
  using V = typename space::V;
  using Real = real_t<V>;

 public:
  // With both tolerances 0, every residual is pursued.
  lobpcg_space(const char* function, Policy& exec, const Matrix& A, const Mass& B,
               std::size_t pairs, bool largest, Real relative_tolerance, Real absolute_tolerance)
      : function_(function),
        exec_(exec),
        A_(A),
        pairs_(pairs),
        largest_(largest),
        relative_(relative_tolerance),
        absolute_(absolute_tolerance),
        floor_(function, exec, A),
        basis_(function, exec, A, B, 3 * (pairs + 1)),
        AS_(function, exec, A, 3 * (pairs + 1)),
        spare_(function, exec, A, 3 * (pairs + 1)),
        w_(AS_.make_vector()),
        other_(AS_.make_vector()) {}

  std::vector<Real> values;
  auto vector(std::size_t j) const { return S_[j]; }

  template <class Vector>
  void stay_orthogonal_to(const Vector& y) {
    S_.copy(y, w_);
    basis_.exclude(w_);
  }

  // A guess that adds no direction, such as zero, is replaced by a random one.
  template <class Guess>
  void add_guess(const Guess& guess) {
    S_.copy(guess, w_);
    if (extend()) {
      has_guess_ = true;
    } else {
      add_random(S_.size());
    }
  }

  // Replaces the space by the best X in it, and by P. Returns false if it met a NaN.
  bool choose_best() {
    constexpr std::size_t steps_between_renewals = 40;
    if (++steps_ % steps_between_renewals == 0) renew();
    const std::size_t n = S_.size();
    small_matrix<V> H(n, n);
    for (std::size_t j = 0; j < n; j += 2) {
      const std::size_t count = smaller(j + 2, n);
      const auto products = S_.products(count, AS_[j].first, AS_[count - 1].first);
      for (std::size_t c = j; c < count; ++c) {
        for (std::size_t i = 0; i <= c; ++i)
          H(c, i) = cusp::conj(H(i, c) = products[2 * i + c - j]);
      }
    }
    if (!std::all_of(H.values.begin(), H.values.end(), [](const V& h) { return is_finite(h); }))
      return false;
    const auto all = diagonalise(H);
    const std::size_t first = largest_ ? n - pairs_ : 0;
    values.assign(all.begin() + first, all.begin() + first + pairs_);
    std::vector<std::vector<V>> kept;
    kept.reserve(2 * pairs_);
    for (std::size_t j = 0; j < pairs_; ++j)
      kept.emplace_back(&H(0, first + j), &H(0, first + j) + n);
    for (std::size_t j = 0; j < pairs_; ++j) {
      auto change = kept[j];
      std::fill_n(change.begin(), pairs_, V{});
      if (orthonormalise(change, kept) > std::sqrt(std::numeric_limits<Real>::epsilon()))
        kept.push_back(change);
    }
    basis_.recombine(kept, spare_);
    AS_.recombine(kept, spare_);
    return true;
  }

  // Takes the residuals' norms. Rounding builds up in A X unless it is computed `afresh`.
  void measure(bool afresh) {
    norms_.clear();
    allowed_.clear();
    floors_.clear();
    for (std::size_t j = 0; j < pairs_; ++j) {
      if (afresh) {
        S_.copy(S_[j], w_);
        cusp::multiply(exec_, A_, w_, other_);
        S_.copy(other_, AS_[j]);
        basis_.refresh(j, w_);
      }
      const Real unit = basis_.image_norm(j);
      norms_.push_back(blas::nrm2(exec_, residual(j)) / unit);
      floors_.push_back(relative_ > 0 ? floor_(S_[j]) / unit : 0);
      allowed_.push_back(absolute_ + allowed_residual(values[j], relative_, floors_[j]));
    }
  }

  // The largest residual, in units that make each pair's own allowance the sum of the tolerances.
  // For a relative tolerance alone that is ||A x - lambda x|| / |lambda|, above the floor.
  Real worst() const {
    const Real tolerance = relative_ + absolute_;
    Real most = 0;
    for (std::size_t j = 0; j < pairs_ && is_finite(most); ++j) {
      const Real own =
          tolerance == 0 || norms_[j] == 0 ? norms_[j] : norms_[j] / allowed_[j] * tolerance;
      if (!(own <= most)) most = own;
    }
    return most;
  }

  // Adds the preconditioned residuals that can and must still fall. Returns whether any was new.
  template <class Preconditioner>
  bool add_residuals(const Preconditioner& M) {
    bool has_grown = false;
    for (std::size_t j = 0; j < pairs_; ++j) {
      if (norms_[j] <= larger(allowed_[j], floors_[j] / 4)) continue;
      cusp::multiply(exec_, M, residual(j), w_);
      has_grown |= extend();
    }
    return has_grown;
  }

  // Guesses may lie in an invariant subspace, and then converge to pairs that are not the outer
  // ones. So one more vector starts at random, and takes the place of any pair that it beats.
  // Returns false if it has not settled in `most_steps`, before each of which it calls on_step().
  template <class Preconditioner, class OnStep>
  bool find_missed_pairs(const Preconditioner& M, std::size_t most_steps, OnStep on_step) {
    if (!std::exchange(has_guess_, false) || pairs_ == basis_.room()) return true;
    for (std::size_t round = 0, rounds = pairs_; round < rounds; ++round) {
      const std::vector<Real> before = values, margins = allowed_;
      keep_first(pairs_++);
      add_random(0x6775617264 + round);
      const bool has_settled = settle_with_spare(M, most_steps, on_step);
      keep_first(pairs_--);
      choose_best();
      measure(true);
      if (!has_settled) return false;
      bool has_changed = false;
      for (std::size_t j = 0; j < pairs_; ++j)
        has_changed |= std::abs(values[j] - before[j]) > 2 * margins[j];
      if (!has_changed) break;
    }
    return true;
  }

 private:
  void keep_first(std::size_t count) {
    basis_.keep_first(count);
    AS_.keep_first(count);
  }

  // Rounding wears away the vectors' orthonormality, and their agreement with their products.
  void renew() {
    const std::size_t count = S_.size();
    keep_first(0);
    for (std::size_t j = 0; j < count; ++j) {
      S_.copy(S_[j], w_);
      extend();
    }
  }

  void add_random(std::size_t seed) {
    for (int tries = 0; tries < 100; ++tries, seed += pairs_) {
      S_.randomise(w_, seed);
      if (extend()) return;
    }
    fail_not_definite(function_);
  }

  // The spare pair needs only to show that it has less of any better one than a random vector has.
  template <class Preconditioner, class OnStep>
  bool settle_with_spare(const Preconditioner& M, std::size_t most_steps, OnStep on_step) {
    const std::size_t spare = largest_ ? 0 : pairs_ - 1;
    const Real share = 1 / (100 * std::sqrt(static_cast<Real>(A_.num_rows)));
    for (std::size_t step = 0; step < most_steps && choose_best(); ++step) {
      on_step();
      measure(false);
      const Real gap = std::abs(values[spare] - values[largest_ ? 1 : spare - 1]);
      allowed_[spare] = std::max({allowed_[spare], floors_[spare], share * gap});
      if (!add_residuals(M)) return true;
    }
    return false;
  }

  const typename space::array& residual(std::size_t j) {
    AS_.combine(j, {V(1), V(-values[j])}, raw_begin(other_), basis_.images()[j].first);
    basis_.remove_reactions(other_);
    return other_;
  }

  bool extend() {
    if (!basis_.append(w_)) return false;
    cusp::multiply(exec_, A_, w_, other_);
    AS_.push_back(other_);
    return true;
  }

  const char* function_;
  Policy& exec_;
  const Matrix& A_;
  std::size_t pairs_;
  bool largest_;
  bool has_guess_ = false;
  std::size_t steps_ = 0;
  Real relative_, absolute_;
  rounding_floor<Policy, Matrix> floor_;
  metric_basis<Policy, Matrix, Mass> basis_;
  const space& S_ = basis_.vectors();
  space AS_, spare_;
  typename space::array w_, other_;
  std::vector<Real> norms_, allowed_, floors_;
};

CUSP_NAMESPACE_END
