// Finds any part of a real spectrum with factors, as searches that each go one way or both.
#pragma once

#include <cusp/eigen/detail/choice/operands.h>
#include <cusp/eigen/detail/deflated_searches.h>
#include <cusp/eigen/detail/shift_invert.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V, class Space>
class factored_search {
  using Context = context_in<Space>;
  using part = eigen::part;

 public:
  // `seen` is empty, or from a method that has given up.
  factored_search(const eigenproblem<I, V, Space>& problem, found_pairs<V, Context>& found,
                  shifted_solves<V>& factors, const ritz_summary& seen)
      : problem_(problem), found_(found), inverse_(found, factors), seen_(seen) {}

  // It changes `wanted` to what it has sought. See deflated_searches for `has_searched`.
  search_outcome run(wanted_values& wanted, bool has_searched) {
    if (wanted.which == part::largest_magnitude) return from_both_ends(wanted);
    if (wanted.which == part::interval) return in_interval(wanted);
    wanted = inverse_.aim_at(wanted, first_try(wanted));
    return search(wanted, has_searched);
  }

 private:
  search_outcome in_interval(wanted_values& wanted) {
    const double lower = problem_.options.lower.value_or(-HUGE_VAL);
    const double upper = problem_.options.upper.value_or(HUGE_VAL);
    if ((!is_finite(lower) || !is_finite(upper)) && found_.is_metric_K)
      fail(eigen_name, "with an indefinite M an interval needs both its bounds");
    wanted = {is_finite(lower) || wanted.least > 0 ? part::above : part::smallest, SIZE_MAX, lower,
              wanted.least};
    wanted = inverse_.aim_at(wanted, first_try(wanted));
    wanted.count =
        upper < wanted.least ? 0 : inverse_.eigenvalues_up_to(inverse_.edge_at(upper, 1));
    inverse_.seek(wanted.count);
    return search(wanted, false);
  }

  // First the end that seems to be farther out, and then all at the other that can rival those.
  search_outcome from_both_ends(const wanted_values& wanted) {
    const auto best = found_.best(wanted);
    const double outermost = !best.empty()          ? found_.values[best[0]]
                             : seen_.wanted.empty() ? HUGE_VAL
                                                    : seen_.wanted[0].value;
    const int side = outermost < wanted.shift ? -1 : 1;
    search_outcome outcome{solver_status::converged, true};
    for (const int now : {side, -side}) {
      const auto so_far = found_.best(wanted);
      wanted_values end{now > 0 ? part::largest : part::smallest, wanted.count};
      end = inverse_.aim_at(end, first_try(end));
      if (so_far.size() == wanted.count) {
        const double reach =
            -wanted.rank(found_.values[so_far.back()]) + found_.margin(so_far.back());
        end.count =
            smaller(wanted.count,
                    inverse_.eigenvalues_up_to(inverse_.edge_at(wanted.shift + now * reach, now)));
        inverse_.seek(end.count);
      }
      const search_outcome one = search(end, true);
      if (one.status != solver_status::converged) return one;
      outcome.is_proved &= one.is_proved;
    }
    return outcome;
  }

  // A shift that is likely to be just beyond the wanted end.
  std::optional<double> first_try(const wanted_values& wanted) const {
    const auto& operators = problem_.operators;
    const int side = wanted.side();
    if (side == 0) return std::nullopt;
    const ritz_value* const open = seen_.first_open();
    if (open != nullptr && (side * (open->value - seen_.wanted.back().value) <= 0)) {
      const double spread = std::abs(seen_.wanted.back().value - open->value);
      const double value =
          open->value - side * std::max({spread / 2, open->error, 1e-8 * std::abs(open->value)});
      // A rough estimate must not take the shift of a definite matrix far below zero.
      if (side < 0 || value > 0 || open->value < 0) return value;
    }
    if (side < 0) return std::nullopt;
    // A factorisation that finds a free body singular would be wasted.
    const auto ones = operators.make_block(1);
    fill_elements(problem_.context, ones[0], V(1));
    const pair_accuracy of_ones = operators.measure(ones, std::vector<double>(1))[0];
    if (found_.excluded == 0 && !(of_ones.residual <= 100 * of_ones.floor)) return std::nullopt;
    return -1e-11 * operators.typical_value();
  }

  // The GPU solves for several vectors in the time of one.
  search_outcome search(const wanted_values& wanted, bool has_searched) {
    return deflated_searches<V, Context>(found_, inverse_, wanted, problem_.progress)
        .run(problem_.facts.is_on_gpu ? 4 : 1, problem_.options.subspace, has_searched);
  }

  const eigenproblem<I, V, Space>& problem_;
  found_pairs<V, Context>& found_;
  shift_invert<V, Context> inverse_;
  const ritz_summary& seen_;
};

CUSP_NAMESPACE_END
