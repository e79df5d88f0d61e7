// One search by thick-restart block Lanczos, orthogonally to the pairs that are found.
#pragma once

#include <cusp/eigen/detail/krylov_space.h>
#include <cusp/eigen/detail/transformation.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct lanczos_goal {
  wanted_values wanted;
  std::size_t least, most;  // Of the new pairs. It seeks more than `least` only if they are better.
  std::size_t width;
  std::size_t subspace;  // Or 0.
  double tolerance, absolute;
};

enum class search_end : std::uint8_t { converged, exhausted, wants_change, limit, not_finite };

template <class V, class Context>
class thick_restart {
  using block = vector_block<V>;
  using Wide = promoted_t<V, double>;

 public:
  ritz_summary seen;

  thick_restart(found_pairs<V, Context>& found, spectral_transformation<V>& op,
                const lanczos_goal& goal, eigen_progress& progress)
      : found_(found), op_(op), goal_(goal), progress_(progress) {
    for (const std::size_t j : found.best(goal.wanted))
      rivals_.push_back(goal.wanted.rank(found.values[j]) - found.margin(j));
  }

  // Leaves the converged vectors in the basis, and the other needed ones as the unsettled.
  search_end run() {
    found_.basis.reserve(found_.end() + capacity(goal_.least) + 2 * goal_.width);
    const auto apply = [&](const block& x, const block& images, const block& y) {
      op_.apply(x, images, y);
      count_work(x.count);
    };
    krylov_space<V, Context> space(found_.problem, found_.basis, apply,
                                   {goal_.width, true, op_.is_inverse()}, found_.unsettled);
    const search_end ending = iterate(space);
    if (ending == search_end::not_finite) return ending;
    std::vector<std::size_t> picked;
    for (const bool converged : {true, false}) {
      for (std::size_t k = 0; k < seen.needed; ++k) {
        if (is_settled(k) == converged) picked.push_back(order_[k]);
      }
    }
    std::vector<double> thetas(picked.size());
    std::size_t settled = 0;
    for (std::size_t k = 0; k < picked.size(); ++k) {
      thetas[k] = thetas_[picked[k]];
      settled += is_settled(k) ? 1 : 0;
    }
    found_.basis.rotate(found_.end(), space.with_frontier(small_columns(Y_, picked), thetas));
    found_.set_aside(found_.end() + settled);
    return ending;
  }

 private:
  // Below this share of the largest, a theta has lost too many digits to that one's rounding.
  static constexpr double least_theta = 1e-5;

  bool is_settled(std::size_t k) const { return seen.wanted[k].has_converged && !seen.is_drowned; }

  std::size_t capacity(std::size_t needed) const {
    const std::size_t least = needed + 2 * goal_.width + 1;
    if (goal_.subspace != 0) return larger(goal_.subspace, least);
    return 2 * needed + 16 + 6 * goal_.width;
  }

  void count_work(std::size_t columns) {
    const auto vectors = static_cast<double>(found_.basis.size() + 10);
    const double seconds =
        static_cast<double>(columns) * op_.product_seconds() + 2 * vectors * op_.vector_seconds();
    progress_.products += columns * op_.degree();
    progress_.seconds += seconds;
    seen.seconds += seconds;
  }

  search_end iterate(krylov_space<V, Context>& space) {
    for (double tested_at = 0;;) {
      if (space.frontier() != 0) space.step();
      if (!found_.basis.is_finite) return search_end::not_finite;
      const std::size_t m = space.size();
      const bool is_full = m + goal_.width > capacity(larger(goal_.least, seen.needed));
      // The small eigenproblem must not cost more than the steps that it may save.
      const bool is_due = m > goal_.least + goal_.width &&
                          seen.seconds - tested_at > 2e-8 * std::pow(static_cast<double>(m), 3);
      if (!is_full && !is_due && space.frontier() != 0) continue;
      tested_at = seen.seconds;
      const bool has_converged = test(space);
      if (seen.is_drowned) {
        if (!is_full && space.frontier() != 0) continue;
        if (op_.wants_change(seen)) return search_end::wants_change;
        seen.is_drowned = false;
      }
      if (space.frontier() == 0) return search_end::exhausted;
      if (has_converged) return search_end::converged;
      if (m + goal_.width <= capacity(larger(goal_.least, seen.needed))) continue;
      ++seen.restarts;
      seen.rate.add(excess_);
      ++progress_.iterations;
      if (progress_.is_spent()) return search_end::limit;
      if (op_.wants_change(seen)) return search_end::wants_change;
      restart(space);
    }
  }

  // Finds the Ritz pairs, and returns whether the needed ones have converged.
  bool test(const krylov_space<V, Context>& space) {
    Y_ = space.projected();
    make_hermitian(Y_);
    thetas_ = diagonalise(Y_);
    const small_matrix<Wide> residuals = small_product(space.coupling(), Y_);
    const auto rank_at = [&](double theta) { return goal_.wanted.rank(op_.eigenvalue(theta)); };
    order_ = order_by(thetas_.size(), [&](std::size_t j) { return rank_at(thetas_[j]); });
    seen.wanted.clear();
    seen.needed = 0;
    if (thetas_.empty()) return false;
    const double largest = larger(-thetas_.front(), thetas_.back());
    seen.lowest = smaller(seen.lowest, thetas_.front() - column_length(residuals, 0));
    seen.highest = larger(seen.highest, thetas_.back() + column_length(residuals, Y_.num_cols - 1));
    const auto is_drowned = [&](std::size_t j) {
      return op_.is_inverse() &&
             (std::abs(thetas_[j]) < least_theta * largest || op_.is_too_far(thetas_[j]));
    };
    seen.is_drowned = is_drowned(order_[0]);
    bool is_complete = true;
    bool is_cut_short = false;
    excess_ = 0;
    for (std::size_t k = 0; k < order_.size() && k < seen.needed + 4; ++k) {
      const double theta = thetas_[order_[k]];
      if (rank_at(theta) == HUGE_VAL) break;
      const double value = op_.eigenvalue(theta);
      const double residual = column_length(residuals, order_[k]);
      // Values that are near the shift, or each other, need more than their own size asks for.
      const double size =
          op_.is_inverse() ? smaller(std::abs(value), 1 / std::abs(theta)) : std::abs(value);
      const double in_pencil =
          larger(goal_.tolerance, 8 * found_.tolerance.epsilon) * size + goal_.absolute;
      const double allowed =
          larger(op_.allowed(theta, in_pencil), found_.tolerance.epsilon * largest);
      const double error = std::abs(op_.eigenvalue(theta + std::copysign(residual, theta)) - value);
      seen.wanted.push_back({value, error, residual <= allowed});
      is_cut_short |= is_drowned(order_[k]) && !seen.is_drowned;
      const bool is_needed = k < goal_.most && (k < goal_.least || enters(k, rank_at(theta)));
      if (k != seen.needed || !is_needed || is_cut_short) continue;
      ++seen.needed;
      excess_ = larger(excess_, residual / allowed);
      // One that is not wanted need only show that it has less of any better one than the start
      // had.
      const double reach = 100 * std::sqrt(static_cast<double>(found_.problem.order)) * residual;
      const bool is_out = !enters(k, smaller(rank_at(theta + reach), rank_at(theta - reach))) &&
                          !enters(k, rank_at(theta)) && reach < std::abs(theta);
      is_complete &= residual <= allowed || is_out;
    }
    progress_.show(excess_ * found_.tolerance.held());
    return is_complete && seen.needed != 0 && (seen.needed >= goal_.least || is_cut_short);
  }

  // Whether the Ritz value at place k would be among the wanted ones, beside those that are found.
  bool enters(std::size_t k, double rank) const {
    const auto better =
        std::count_if(rivals_.begin(), rivals_.end(), [&](double rival) { return rival <= rank; });
    return k + better < goal_.wanted.count;
  }

  // Of an inverse it keeps the largest thetas too, since they would soon be back.
  void restart(krylov_space<V, Context>& space) {
    const std::size_t m = space.size();
    const std::size_t needed = larger(goal_.least, seen.needed);
    if (op_.is_inverse()) {
      std::sort(order_.begin() + seen.needed, order_.end(), [&](std::size_t a, std::size_t b) {
        return std::pair(-std::abs(thetas_[a]), a) < std::pair(-std::abs(thetas_[b]), b);
      });
    }
    order_.resize(smaller(m - goal_.width, needed + (m - needed) / 2));
    const auto kept = [&](std::size_t i, std::size_t j) {
      return Wide(i == j ? thetas_[order_[j]] : 0);
    };
    space.restart(small_columns(Y_, order_), small_table(order_.size(), order_.size(), kept));
  }

  found_pairs<V, Context>& found_;
  spectral_transformation<V>& op_;
  lanczos_goal goal_;
  eigen_progress& progress_;
  std::vector<double> rivals_;  // The ranks of the wanted pairs that are found.
  std::vector<double> thetas_;
  small_matrix<Wide> Y_;
  double excess_ = 0;               // The largest needed residual over its allowance.
  std::vector<std::size_t> order_;  // Of the Ritz pairs, the best first.
};

CUSP_NAMESPACE_END
