// Repeats Lanczos searches, each orthogonal to the pairs so far, until none is missing. A block of
// b start vectors sees an eigenvalue at most b times, however often it occurs.
#pragma once

#include <cusp/eigen/detail/thick_restart.h>
#include <cusp/solver_status.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct search_outcome {
  solver_status status;  // With `stagnation` the transformation has given up.
  bool is_proved = false;
};

// The most copies of one value among the wanted ones. Those of the last are left out, since more
// of them would change nothing.
template <class V, class Context>
std::size_t most_copies(const found_pairs<V, Context>& found, const wanted_values& wanted) {
  const auto best = found.best(wanted);
  std::size_t most = 0;
  for (const std::size_t j : best) {
    const double value = found.values[j];
    const double close = found.margin(j) + 10 * found.tolerance.held() * std::abs(value);
    if (wanted.rank(value) + found.margin(j) >= wanted.rank(found.values[best.back()])) break;
    most = larger<std::size_t>(most, std::count_if(best.begin(), best.end(), [&](std::size_t k) {
                                 return std::abs(found.values[k] - value) <= close;
                               }));
  }
  return most;
}

template <class V, class Context>
class deflated_searches {
  static constexpr std::size_t batch = 40;  // The pairs from one shift, of a long run of them.
  static constexpr std::size_t widest = 12;

 public:
  deflated_searches(found_pairs<V, Context>& found, spectral_transformation<V>& op,
                    const wanted_values& wanted, eigen_progress& progress)
      : found_(found), op_(op), wanted_(wanted), progress_(progress) {}

  // With `has_searched` another method has found the wanted pairs, and only their count is open.
  search_outcome run(std::size_t width, std::size_t subspace, bool has_searched = false) {
    width = smaller(width, wanted_.count);
    std::size_t copies_in_sight = has_searched ? wanted_.count : width;
    double tolerance = found_.tolerance.relative / 4;
    int failures = 0;
    for (bool is_exhausted = false;; has_searched = true) {
      if (wanted_.count == 0) return {solver_status::converged, op_.can_count()};
      const std::size_t have = found_.best(wanted_).size();
      const bool is_batched = op_.can_count() && wanted_.side() != 0 && wanted_.count > 1.5 * batch;
      const std::size_t most = is_batched ? batch : wanted_.count;
      // The rows in which a vector lives are taken to be typical, until its true residual says not.
      const double floor = found_.tolerance.epsilon * found_.problem.typical_value();
      const double absolute = found_.tolerance.absolute / 2 + (failures == 0 ? floor : 0);
      lanczos_goal goal{wanted_,  std::clamp<std::size_t>(wanted_.count - have, 1, most),
                        most,     width,
                        subspace, tolerance,
                        absolute};
      std::size_t missing = op_.known_missing();
      if (has_searched && (have == wanted_.count || is_exhausted)) {
        const auto counted = op_.count_missing();
        if (counted == 0U) return {solver_status::converged, true};
        if (!counted && (is_exhausted || most_copies(found_, wanted_) < copies_in_sight))
          return {solver_status::converged};
        missing = counted.value_or(0);
        goal.least = 1;
        goal.width = smaller(copies_in_sight, widest);
        copies_in_sight += goal.width;
      }
      if (missing != 0) goal.least = goal.width = std::min({missing, wanted_.count, widest});

      if (progress_.is_spent()) return {solver_status::iteration_limit};
      op_.prepare();
      const double before = sum_of_ranks();
      thick_restart<V, Context> search(found_, op_, goal, progress_);
      const search_end ending = search.run();
      if (ending == search_end::not_finite) return {solver_status::not_finite};
      const bool have_all_passed = accept();
      if (ending == search_end::limit) return {solver_status::iteration_limit};
      ++progress_.iterations;
      is_exhausted = ending == search_end::exhausted && have_all_passed &&
                     search.seen.needed == search.seen.wanted.size();
      const bool has_gained = found_.best(wanted_).size() > have || sum_of_ranks() < before;
      const bool is_stuck = !has_gained || is_exhausted || search.seen.restarts >= 10;
      if (is_stuck && found_.best(wanted_).size() < wanted_.count &&
          op_.limit_to_finite(wanted_.count))
        continue;
      const bool goes_on = is_batched && found_.best(wanted_).size() < wanted_.count;
      if ((ending == search_end::wants_change || (goes_on && have_all_passed)) &&
          !op_.change(search.seen))
        return {solver_status::stagnation};
      if (has_gained || ending == search_end::wants_change) continue;
      if (have_all_passed && missing == 0 && (have == wanted_.count || is_exhausted)) {
        copies_in_sight = SIZE_MAX / 2;
        continue;
      }
      if (++failures >= 3 && !found_.tolerance.settle_for_less())
        return {solver_status::precision_limit};
      tolerance = failures == 1 ? tolerance / 1000 : 0;
      op_.make_exact();
    }
  }

 private:
  double sum_of_ranks() const {
    double sum = 0;
    for (const std::size_t j : found_.best(wanted_)) sum += wanted_.rank(found_.values[j]);
    return sum;
  }

  // Keeps those of the search's vectors that pass. Returns whether all did.
  bool accept() {
    const std::size_t before = found_.values.size();
    bool have_all_passed = found_.examine();
    for (int step = 0; step < (op_.is_inverse() ? 2 : 0) && !have_all_passed; ++step) {
      found_.forget_from(before);
      iterate_once();
      have_all_passed = found_.examine();
    }
    if (!have_all_passed && before != 0) have_all_passed = found_.examine(true);
    found_.set_failing_aside();
    return have_all_passed;
  }

  // A step of inverse iteration removes the rough errors that the residual magnifies.
  void iterate_once() {
    const std::size_t first = found_.end();
    const std::size_t count = found_.basis.size() - first;
    const auto images = found_.problem.make_block(count);
    op_.make_exact();
    op_.apply(found_.basis.vectors(first, count), found_.basis.images(first, count), images);
    copy_block<Context, V>(found_.problem.context, images, found_.basis.vectors(first, count));
    progress_.products += count;
  }

  found_pairs<V, Context>& found_;
  spectral_transformation<V>& op_;
  wanted_values wanted_;
  eigen_progress& progress_;
};

CUSP_NAMESPACE_END
