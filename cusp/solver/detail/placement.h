// What a candidate costs, and where that puts the factors among the iterations.
#pragma once

#include <cusp/solver/detail/candidate.h>

#include <algorithm>

namespace cusp::detail {

inline price cost_of(const candidate& c, const matrix_facts& A, const solver_options& options) {
  const price of_method = row_of(c.method).cost(A);
  if (c.is_exact()) return of_method;
  const price of_stage = row_of(c.preconditioner).cost(A);
  const double digits = std::clamp(-std::log10(options.tolerance.value_or(1e-8)), 2.0, 16.0);
  // The error's estimate takes a few more, and for a small system as many again.
  const double work = (digits + (A.rows > 20000 ? 3 : 8)) / 8;
  return {of_stage.set_up,
          of_method.application + (c.has(trait::applies_twice) ? 2 : 1) * of_stage.application,
          work * (c.is_gamble ? c.patience : of_stage.iterations)};
}

// The first candidates, for as long as each should cost less than the factors, and then those. An
// iteration among them is given up once it seems to cost more.
inline std::vector<candidate> up_to_factors(const std::vector<candidate>& all,
                                            const matrix_facts& A, const solver_options& options,
                                            double most_operations) {
  candidate factors{method_kind::direct, preconditioner_kind::none,
                    "a factorisation should be quicker than iteration"};
  factors.is_by_cost = true;
  factors.memory_share = 0.5;
  const factor_price parts(A);
  factors.operation_limit =
      smaller(most_operations, (A.structure.fill.is_mesh ? 20 : 3) * parts.operations + 3e8);
  std::vector<candidate> first;
  bool is_second_chance = false;
  for (candidate c : all) {
    if (c.is_damped) continue;
    // What follows a method that should have suited seldom works, so its trial must cost little.
    const double seconds = is_second_chance ? 20 * (c.cost.set_up + c.patience * c.cost.application)
                                            : c.cost.expected_seconds();
    const bool must_iterate = options.iterate_first && !is_second_chance;
    if (!c.is_sure && !must_iterate && (c.is_exact() || seconds > parts.whole())) break;
    is_second_chance |= !c.is_gamble && !c.is_exact();
    if (!c.is_exact() && !must_iterate) {
      const double affordable = parts.whole() / c.cost.application;
      c.budget = smaller(c.budget, affordable);
      c.allowance = larger(affordable, 2 * c.cost.iterations);
      if (!c.is_gamble)
        c.patience = smaller(c.patience, larger(affordable / 8, c.cost.iterations / 2));
    }
    first.push_back(std::move(c));
  }
  first.push_back(std::move(factors));
  return first;
}

}  // namespace cusp::detail
