// Chooses by cost between LOBPCG, Lanczos and shift-invert, and goes on to factors if iteration
// turns out slower than those.
#pragma once

#include <cusp/eigen/detail/chebyshev_filter.h>
#include <cusp/eigen/detail/choice/factored_search.h>
#include <cusp/eigen/detail/choice/inner_solves.h>
#include <cusp/eigen/detail/choice/preconditioner.h>
#include <cusp/eigen/detail/choice/priced_factors.h>
#include <cusp/eigen/detail/choice/results.h>
#include <cusp/eigen/detail/lobpcg_search.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct largest_ratio_step {
  template <class V>
  CUSP_HOST_DEVICE two_maxima operator()(const V& a, const V& b) const {
    return {real_part(a) / real_part(b)};
  }
};

template <class I, class V, class Space>
class hermitian_choice {
  using Context = context_in<Space>;
  using method = eigen::method_kind;
  using part = eigen::part;

 public:
  // If M is indefinite, K is definite.
  hermitian_choice(eigenproblem<I, V, Space>& problem, bool is_mass_indefinite)
      : problem_(problem),
        options_(problem.options),
        found_(problem.operators, problem.tolerance(), is_mass_indefinite),
        factors_(problem) {
    problem.facts.is_hermitian = true;
    problem.survey();
    exclude_null_space();
    found_.start_from(columns_of("the guess", problem.operators, problem.hints.guess));
  }

  // The values rise, or else the most wanted come first.
  eigenpairs<V, Context> run(bool rises = true) {
    std::vector<wanted_values> parts{{options_.which, options_.count, options_.shift.value_or(0)}};
    if (options_.skip_zero || problem_.hints.gradient.columns != 0) skip_zero(parts[0]);
    if (options_.which == part::both_ends) {
      parts.assign(2, parts[0]);
      parts[0].which = parts[0].least > 0 ? part::above : part::smallest;
      parts[1].which = part::largest;
      parts[0].count /= 2;
      parts[1].count -= parts[0].count;
    }
    search_outcome all{solver_status::converged, true};
    for (wanted_values& wanted : parts) {
      const search_outcome one =
          &wanted == parts.data() ? find(wanted) : find_beside(parts[0], wanted);
      if (one.status == solver_status::not_finite) {
        problem_.report.status = one.status;
        return eigenpairs<V, Context>::not_finite(problem_.context, problem_.order(), wanted.count);
      }
      if (one.status != solver_status::converged) {
        all.status = one.status;
        found_.take_unsettled();
      }
      found_.unsettled = {};
      all.is_proved &= one.is_proved;
    }
    problem_.report.status = all.status;
    problem_.report.tolerance = found_.tolerance.held();
    problem_.report.is_count_proved = all.is_proved;
    return chosen_pairs(found_, parts, rises || parts.size() != 1);
  }

 private:
  // Inertia can count only beside true null vectors, so other vectors leave LOBPCG alone.
  void exclude_null_space() {
    const auto& operators = problem_.operators;
    found_.exclude(columns_of("null_space", operators, problem_.hints.null_space));
    if (options_.which != part::interval) require_room(found_, options_.count);
    for (const pair_accuracy& one : operators.measure(found_.basis.vectors(0, found_.excluded),
                                                      std::vector<double>(found_.excluded)))
      has_constraints_ |= !(one.residual <= 100 * one.floor);
  }

  // Rounding moves a zero eigenvalue by about the largest one's last digits.
  void skip_zero(wanted_values& wanted) const {
    const auto& operators = problem_.operators;
    if (has_negative_curvature(operators, operators.K, 30, operators.epsilon))
      fail(eigen_name, "it can skip the zero values only of a semidefinite K, but K is indefinite");
    const double largest = sum_elements(problem_.context, largest_ratio_step{},
                                        reads(operators.K.row_norms), reads(operators.M.row_norms))
                               .first;
    wanted.least = 1000 * operators.epsilon * smaller(largest, 1e4 * operators.typical_value());
    if (wanted.which == part::smallest) wanted.which = part::above;
  }

  search_outcome find(wanted_values& wanted) {
    const bool is_outer = !needs_shift(wanted.which) && wanted.which != part::interval;
    if (is_outer && found_.is_metric_K) {
      fail(eigen_name, "the mass matrix is not positive definite, so the spectrum has no ends to ",
           "iterate to; ask for the values nearest a shift, or above it");
    }
    if (has_constraints_ && (!is_outer || wanted.side() == 0))
      fail(eigen_name, "null_space holds a vector that K does not take to zero");
    try {
      return is_outer ? find_outer(wanted) : find_inner(wanted);
    } catch (const inner_solve_failure& failure) {
      problem_.report.reason = failure.cause;
      return {solver_status::breakdown};
    }
  }

  // The two ends may meet in the copies of one value.
  search_outcome find_beside(const wanted_values& low, const wanted_values& high) {
    for (wanted_values more = high;;) {
      const search_outcome outcome = find(more);
      const auto taken = found_.best(low);
      const auto best = found_.best(more);
      const auto is_taken = [&](std::size_t j) {
        return std::count(taken.begin(), taken.end(), j) != 0;
      };
      const std::size_t needed = high.count + std::count_if(best.begin(), best.end(), is_taken);
      if (outcome.status != solver_status::converged || needed <= more.count) return outcome;
      more.count = needed;
    }
  }

  search_outcome find_inner(wanted_values& wanted) {
    if (options_.method == method::lanczos || options_.method == method::lobpcg) {
      fail(eigen_name, "the method ", to_string(options_.method),
           " finds only the ends of a spectrum; the values inside it need shift_invert");
    }
    const bool is_given = static_cast<bool>(problem_.hints.shifted_inverse);
    if (!is_given) {
      const auto outcome = with_factors("the values are inside the spectrum", wanted);
      if (outcome) return *outcome;
    }
    if (wanted.which == part::interval || wanted.least > wanted.shift) {
      fail<runtime_exception>(eigen_name, "those values need factors to count them, but ",
                              is_given ? "your own inverse has no inertia" : factors_.why_none);
    }
    if (!is_given && wanted.which == part::nearest && wanted.shift == 0 && !found_.is_metric_K &&
        !has_negative_curvature(problem_.operators, problem_.operators.K, problem_.order() + 100)) {
      wanted.which = part::smallest;
      return find_outer(wanted);
    }
    problem_.note(method::shift_invert, is_given
                                            ? "you gave the inverse"
                                            : "the solves iterate, since " + factors_.why_none);
    solves_without_factors<I, V, Space> solves(problem_);
    shift_invert<V, Context> inverse(found_, solves);
    wanted = inverse.aim_at(wanted);
    return search(inverse, wanted);
  }

  search_outcome find_outer(wanted_values& wanted) {
    const bool may_factor = !has_constraints_ && (options_.method == method::automatic ||
                                                  options_.method == method::shift_invert);
    const eigen_preconditioner<I, V, Space> T(problem_, wanted.side() <= 0);
    const bool is_named = T.kind() == preconditioner_kind::user ||
                          options_.solver.preconditioner != preconditioner_kind::automatic;
    if (options_.method == method::lobpcg && wanted.side() == 0)
      fail(eigen_name, "LOBPCG finds only the smallest or the largest values");
    const bool by_lobpcg = options_.method == method::lobpcg || has_constraints_ ||
                           (options_.method == method::automatic && wanted.side() != 0 &&
                            (is_named || T.kind() == preconditioner_kind::amg));
    const auto count = static_cast<double>(wanted.count);
    const auto factors_cost_less = [&](double limit) {
      return may_factor && factors_.cost_less(wanted.side() > 0 ? 2 : 4, 4 * count + 15, limit);
    };

    // Factors also prove the count, so they may be somewhat slower.
    const double expected =
        by_lobpcg ? 1.4 * lobpcg_seconds(T, wanted.count) : 50 * lanczos_prices().product;
    const bool has_no_mass_inverse = problem_.operators.M.empty_rows != 0;
    if (wanted.side() <= 0) require_regular_mass(problem_.operators);
    if (may_factor && (options_.method == method::shift_invert || has_no_mass_inverse ||
                       (!is_named && factors_cost_less(expected)))) {
      const bool is_asked = options_.method == method::shift_invert;
      if (const auto outcome = with_factors(
              is_asked ? "you asked for it" : "factors are quicker than iteration", wanted))
        return *outcome;
      if (is_asked)
        fail<runtime_exception>(eigen_name, "shift_invert needs factors, but ", factors_.why_none);
    }

    const double before = problem_.progress.seconds;
    const auto spent = [&] { return problem_.progress.seconds - before; };
    const auto gives_up = [&](double to_come) {
      return factors_cost_less(larger(spent(), to_come / 1.5));
    };
    const search_outcome outcome =
        by_lobpcg ? with_lobpcg(T, wanted, gives_up) : with_lanczos(wanted, gives_up);
    if (!may_factor || outcome.status == solver_status::not_finite || problem_.progress.is_spent())
      return outcome;
    if (outcome.status == solver_status::converged) {
      const double proofs = wanted.side() == 0 ? 2 : 1;
      const double cheap = larger(spent() / 4, proofs * (problem_.facts.is_on_gpu ? 5e-3 : 2e-3));
      if (!factors_.cost_less(proofs, 0, cheap)) return outcome;
      return with_factors(nullptr, wanted).value_or(outcome);
    }
    if (const auto second = with_factors("iteration was slower than factors", wanted))
      return *second;
    if (outcome.status != solver_status::stagnation) return outcome;
    return by_lobpcg ? with_lobpcg(T, wanted, gives_up) : with_lanczos(wanted, gives_up);
  }

  // Of one new vector, with its share of the work on the whole search space.
  double lobpcg_product_seconds(const eigen_preconditioner<I, V, Space>& T,
                                std::size_t count) const {
    const auto width = static_cast<double>(count + guard_vectors(count));
    return T.cost().application + problem_.product_seconds(problem_.K) +
           1.5 * problem_.product_seconds(problem_.M) +
           (40 + 8 * width) * problem_.vector_seconds();
  }

  double lobpcg_seconds(const eigen_preconditioner<I, V, Space>& T, std::size_t count) const {
    const auto width = static_cast<double>(count + guard_vectors(count));
    return T.cost().set_up + T.cost().iterations * width * lobpcg_product_seconds(T, count);
  }

  search_outcome with_lobpcg(const eigen_preconditioner<I, V, Space>& T,
                             const wanted_values& wanted, std::function<bool(double)> gives_up) {
    problem_.note(method::lobpcg, options_.method == method::lobpcg ? "you asked for it"
                                  : T.kind() == preconditioner_kind::amg
                                      ? "multigrid is quicker than factors"
                                      : "it takes your preconditioner or constraints");
    problem_.report.preconditioner = T.kind();
    lobpcg_search<V, Context> lobpcg{found_, T.set_up(), problem_.progress,
                                     lobpcg_product_seconds(T, wanted.count), std::move(gives_up)};
    wanted_values rest = wanted;
    rest.count = smaller(wanted.count, problem_.order() - found_.end());
    if (rest.count == 0) return {solver_status::converged};
    const solver_status status = lobpcg.run(rest);
    problem_.report.history = std::move(lobpcg.history);
    seen_ = std::move(lobpcg.seen);
    return {status};
  }

  step_prices lanczos_prices() const {
    const bool iterates = problem_.M.map && problem_.M.work != problem_.order();
    return {problem_.product_seconds(problem_.K) +
                (iterates ? 60 : 2) * problem_.product_seconds(problem_.M),
            problem_.vector_seconds()};
  }

  search_outcome with_lanczos(const wanted_values& wanted,
                              const std::function<bool(double)>& gives_up) {
    problem_.note(method::lanczos, options_.method == method::automatic
                                       ? "the values are at an end of the spectrum"
                                       : "you asked for it");
    chebyshev_filter<V, Context> filter(problem_.operators, standard_form(problem_), wanted,
                                        lanczos_prices(), [&] { return gives_up(0); });
    const search_outcome outcome = search(filter, wanted);
    seen_ = filter.last_seen;
    return outcome;
  }

  // With no reason it only proves the count of what another method has found.
  std::optional<search_outcome> with_factors(const char* reason, wanted_values& wanted) {
    if (factors_.get() == nullptr) return std::nullopt;
    if (reason != nullptr) problem_.note(method::shift_invert, reason);
    try {
      return factored_search<I, V, Space>(problem_, found_, *factors_.get(), seen_)
          .run(wanted, reason == nullptr);
    } catch (const runtime_exception& refusal) {
      factors_.give_up(refusal);
      found_.basis.keep_first(found_.end());
      return std::nullopt;
    }
  }

  // With no inertia, two vectors are the fewest that show a multiple value.
  search_outcome search(spectral_transformation<V>& op, const wanted_values& wanted) {
    return deflated_searches<V, Context>(found_, op, wanted, problem_.progress)
        .run(2, options_.subspace);
  }

  eigenproblem<I, V, Space>& problem_;
  const eigen::options& options_;
  found_pairs<V, Context> found_;
  priced_factors<I, V, Space> factors_;
  bool has_constraints_ = false;
  ritz_summary seen_;  // By a method that has given up.
};

// Throws unless M is semidefinite or K is definite, and returns whether M is indefinite.
template <class V, class Context>
bool is_mass_indefinite(const pencil<V, Context>& problem) {
  if (!has_negative_curvature(problem, problem.M, 200, problem.epsilon)) return false;
  if (problem.K.empty_rows != 0 ||
      has_negative_curvature(problem, problem.K, 200, problem.epsilon)) {
    fail(eigen_name, "the mass matrix is not positive definite, and neither is K, so the ",
         "eigenvalues may be complex; ask for complex ones");
  }
  return true;
}

CUSP_NAMESPACE_END
