// The plan: which attempt comes next. It is a pure function of the facts, the options and the
// history, so tests/solver/plan.cpp tests it with no matrix.
#pragma once

#include <cusp/solver/detail/ranking.h>
#include <cusp/solver/detail/reuse.h>

#include <optional>

namespace cusp::detail {

struct failed_attempt {
  candidate choice;
  solver_status status;
  bool is_final = false;     // Rounding would stop any other method too.
  bool hides_error = false;  // The residual is small, but the method cannot lower the error.
  bool is_outdated = false;  // Its set-up was stale, or more is now known of the null space.
};

struct failed_set_up {
  candidate choice;
  bool found_singular = false;
};

struct plan_history {
  // These last from solve to solve.
  std::optional<candidate> first_to_try;  // The one that ended the last search.
  double lost_to_gamble = 0;  // The iterations that Jacobi has cost beyond multigrid's solves.
  double last_loss = 0;       // Those of its last solve.
  reuse_account reuse;
  std::optional<candidate> old_factors;  // The attempt with them, which comes before all others.
  std::vector<failed_set_up> failed_set_ups;

  std::vector<failed_attempt> attempts;  // Of the current solve.

  bool has_found_singular() const {
    return std::any_of(failed_set_ups.begin(), failed_set_ups.end(),
                       std::mem_fn(&failed_set_up::found_singular));
  }

  // `kept` is the choice whose set-up there is, or null.
  void note_new_values(const matrix_facts& facts, const candidate* kept) {
    old_factors = reuse.note_new_values(facts, kept);
    if (const auto iteration = reuse.take_return()) {
      first_to_try = iteration;
      old_factors.reset();
    }
  }

  void note_answer(const matrix_facts& facts, const candidate& choice, std::size_t iterations) {
    reuse.note_solve(facts, choice, iterations);
    if (!choice.has_old_factors) first_to_try = choice;
    if (!choice.is_gamble) return;
    // Multigrid's solve is about a third of its cost, and the rest is its set-up.
    last_loss = static_cast<double>(iterations) - choice.budget / 3;
    lost_to_gamble = larger(0.0, lost_to_gamble + last_loss);
  }

  // So many right-hand sides are waiting, so a change that they will repay is made now.
  void expect_solves(const matrix_facts& facts, std::size_t count) {
    reuse.expect_solves(facts, count);
    if (!first_to_try || !first_to_try->is_gamble) return;
    const double lost = lost_to_gamble + static_cast<double>(count) * last_loss / 2;
    if (lost > first_to_try->budget) lost_to_gamble = lost;
  }
};

inline bool has_run_out(const failed_attempt& attempt, const solver_options& options) {
  return attempt.status == solver_status::iteration_limit && options.max_iterations;
}

// The ranking, begun with what worked last. What that had passed over follows the rest, since it
// may suit another right-hand side.
inline std::vector<candidate> in_order_of_trial(const matrix_facts& facts,
                                                const solver_options& options,
                                                const plan_history& history) {
  std::vector<candidate> all = ranking(facts, options).candidates;
  if (!history.first_to_try) return all;
  const auto find = [&](auto is_like) {
    return std::find_if(all.begin(), all.end(),
                        [&](const candidate& c) { return (c.*is_like)(*history.first_to_try); });
  };
  auto first = find(&candidate::is_same_as);
  if (first == all.end()) first = find(&candidate::shares_set_up_with);
  if (const auto factors =
          std::find_if(all.begin(), all.end(), std::mem_fn(&candidate::is_by_cost));
      history.reuse.prefers_factors() && !options.iterate_first && factors != all.end()) {
    first = factors;
    // They are now known to pay. The host's whole limit still leaves half of its memory.
    if (!facts.is_on_gpu) first->memory_share = 1;
  }
  if (first == all.end()) return all;
  if (first->is_gamble && history.lost_to_gamble > first->budget) ++first;
  std::rotate(all.begin(), first, all.end());
  return all;
}

// Whether new values call for the same methods, so that what was learnt of the old ones holds.
inline bool have_same_ranking(const matrix_facts& before, const matrix_facts& after,
                              const solver_options& options) {
  const auto old = ranking(before, options).candidates, fresh = ranking(after, options).candidates;
  return std::equal(old.begin(), old.end(), fresh.begin(), fresh.end(),
                    [](const candidate& a, const candidate& b) {
                      return a.method == b.method && a.preconditioner == b.preconditioner;
                    });
}

// No elimination helps a singular matrix that dense QR can solve at once.
inline bool is_in_vain(const candidate& choice, const matrix_facts& facts,
                       const plan_history& history) {
  const auto& failed = history.failed_set_ups;
  // Damped factors get one try, and outlast the values that showed the need for them.
  const auto is_alike = [&](const failed_attempt& attempt) {
    return attempt.choice.is_damped && attempt.choice.method == choice.method;
  };
  if (choice.is_damped && std::any_of(history.attempts.begin(), history.attempts.end(), is_alike))
    return true;
  const bool has_worked =
      choice.is_damped && history.first_to_try && history.first_to_try->is_damped;
  if (choice.is_for_singular && !has_worked && !history.has_found_singular()) return true;
  const auto rules_out = [&](const failed_set_up& earlier) {
    if (earlier.choice.shares_set_up_with(choice))
      return earlier.found_singular || choice.memory_share <= earlier.choice.memory_share;
    const bool is_same_kind = choice.method == earlier.choice.method &&
                              choice.preconditioner == earlier.choice.preconditioner;
    return earlier.found_singular && choice.factors() &&
           (is_same_kind || ranking::is_qr_quick(facts));
  };
  return std::any_of(failed.begin(), failed.end(), rules_out);
}

inline std::optional<candidate> next_attempt(const matrix_facts& facts,
                                             const solver_options& options,
                                             const plan_history& history) {
  if (history.old_factors) return history.old_factors;
  const std::vector<candidate> all = in_order_of_trial(facts, options, history);
  auto next = all.begin();
  if (!history.attempts.empty()) {
    const failed_attempt& last = history.attempts.back();
    if (last.is_outdated && !is_in_vain(last.choice, facts, history)) return last.choice;
    if (last.is_final || last.status == solver_status::stopped || has_run_out(last, options))
      return {};
    next = std::find_if(all.begin(), all.end(),
                        [&](const candidate& c) { return c.is_same_as(last.choice); });
    if (next != all.end()) ++next;
    const auto factoring = std::find_if(
        next, all.end(), [](const candidate& c) { return c.factors() && !c.is_damped; });
    if (last.hides_error && !last.choice.is_gamble && factoring != all.end()) next = factoring;
  }
  next = std::find_if(next, all.end(),
                      [&](const candidate& c) { return !is_in_vain(c, facts, history); });
  return next == all.end() ? std::nullopt : std::optional(*next);
}

// Whether the next choice depends on a structure that is not yet known. A small system or a
// dominant diagonal is solved in about the time that it would take to find.
inline bool needs_structure(const matrix_facts& facts, const solver_options& options,
                            const plan_history& history) {
  const bool may_choose = options.preconditioner == preconditioner_kind::automatic ||
                          options.preconditioner == preconditioner_kind::amg;
  if (facts.structure.is_known || !facts.is_square() || !facts.has_entries || !may_choose ||
      facts.has_user_preconditioner)
    return false;
  const auto next = next_attempt(facts, options, history);
  return next && (!next->is_sure || (next->is_gamble && history.reuse.solves() != 0));
}

}  // namespace cusp::detail
