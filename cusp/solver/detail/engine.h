// Makes the attempts that the plan asks for, until one solves the system or none is left.
#pragma once

#include <cusp/detail/stopwatch.h>
#include <cusp/solver/detail/attempt.h>
#include <cusp/solver/detail/checks.h>
#include <cusp/solver/detail/kept_set_up.h>
#include <cusp/solver/detail/plan.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Examined, class I = typename Examined::index_type,
          class V = typename Examined::value_type, class Space = typename Examined::memory_space>
class solver_engine {
  using context_type = context_in<Space>;
  using matrix_type = typename Examined::matrix_type;
  using system_type = true_residual<Examined>;
  static constexpr bool is_float = sizeof(real_t<V>) == sizeof(float);

 public:
  // If A is the adjoint of another engine's matrix, it takes what it can from that one's set-up.
  solver_engine(const context_type& context, std::shared_ptr<const matrix_type> A,
                solver_options options, solver_aids<I, V, Space> aids,
                const solver_engine* forward = nullptr)
      : options_(std::move(options)),
        aids_(std::move(aids)),
        matrix_(context, std::move(A), options_, aids_),
        forward_(forward) {
    if (forward != nullptr && forward->set_up_.get() != nullptr)
      history_.first_to_try = forward->set_up_.get()->choice;
    prepare_first(context);
  }

  const Examined& examined() const { return matrix_; }
  const solver_options& given_options() const { return options_; }
  const solver_aids<I, V, Space>& aids() const { return aids_; }

  // With the tolerances and the iteration limit filled in.
  solver_options filled_in(solver_options options) const {
    options.tolerance = options.tolerance.value_or(default_tolerance(is_float));
    options.error_tolerance =
        verdict(*options.tolerance, options.error_tolerance, is_float).error_tolerance();
    options.max_iterations =
        iteration_limit(options, larger(matrix_.facts.rows, matrix_.facts.columns));
    return options;
  }

  void update_values(const context_type& context, std::shared_ptr<const matrix_type> A,
                     bool has_same_pattern) {
    Examined fresh(context, std::move(A), options_, aids_);
    // What a failed solve had to search for is searched for at once.
    if constexpr (Examined::is_whole) {
      if (matrix_.facts.has_null_space && fresh.find_floating_components(context))
        fresh.test_symmetry(context);
      if (matrix_.has_tried_adjoint) find_outside_range(context, fresh);
    }
    if (has_same_pattern && fresh.facts.is_hermitian == matrix_.facts.is_hermitian)
      fresh.facts.structure = matrix_.facts.structure;
    const bool keeps_choice = has_same_pattern && !fresh.facts.not_finite &&
                              have_same_ranking(matrix_.facts, fresh.facts, options_);
    matrix_ = std::move(fresh);
    has_probed_null_space_ = false;
    if (!keeps_choice) history_ = {};
    history_.failed_set_ups.clear();
    unreported_.clear();
    const auto* const kept = set_up_.get();
    history_.note_new_values(matrix_.facts, keeps_choice && kept ? &kept->choice : nullptr);
    history_.old_factors ? set_up_.keep_old_factors(*history_.old_factors)
                         : set_up_.update_values(context, matrix_, keeps_choice);
    if (!has_same_pattern) set_up_.note_rebuilt();
    prepare_first(context);
  }

  // `options` are the engine's own, with this solve's changes. `start` may be null.
  solver_report solve(const context_type& context, const solver_options& options, range<const V*> b,
                      range<V*> x, const head_start<V>* start = nullptr) {
    solver_report report;
    history_.attempts.clear();
    if (start == nullptr) history_.reuse.note_next_solve(matrix_.facts);
    if (history_.old_factors && history_.reuse.are_old_factors_spent(matrix_.facts))
      refactorize(context);
    const double b_norm = matrix_.norm(context, b);
    if (const auto row = matrix_.facts.not_finite) {
      end_not_finite(concatenate("row ", row.position, " (counting from 0) is not finite"), report);
    } else if (!is_finite(b_norm)) {
      end_not_finite("the right-hand side is not finite", report);
    } else if (b_norm == 0 || matrix_.facts.norms == 0) {
      end_with_zero(context, b_norm, x, report);
    } else {
      make_attempts(context, options, b, b_norm, x, start, report);
    }
    report.null_space_dimension = matrix_.null_space.dimension();
    report.found_singular |= is_known_singular();
    report.rebuilt = set_up_.take_rebuilt();
    return report;
  }

  // Sets up for so many right-hand sides. Returns null if the next should be solved alone, to show
  // whether the method suits.
  const typename Examined::set_up_type* prepare_for(const context_type& context,
                                                    const solver_options& options,
                                                    std::size_t count) {
    history_.attempts.clear();
    if (history_.old_factors) refactorize(context);
    if (!prepare(context, options, true)) return nullptr;
    history_.expect_solves(matrix_.facts, count);
    if (!prepare(context, options, true)) return nullptr;
    const candidate& choice = set_up_.get()->choice;
    const bool has_worked = history_.first_to_try && history_.first_to_try->is_same_as(choice);
    return has_worked || choice.is_exact() ? set_up_.get() : nullptr;
  }

  // What is asked of a system whose right-hand side has that norm.
  verdict verdict_for(const solver_options& options, double b_norm) const {
    const double tolerance = *filled_in(options).tolerance + options.absolute_tolerance / b_norm;
    return tolerance == 0 && matrix_.facts.is_square()
               ? verdict::at_rounding(options.error_tolerance, is_float)
               : verdict(tolerance, options.error_tolerance, is_float);
  }

  // A transposed solve shares the factors, so they must be those of the current values.
  void keep_factors_current(const context_type& context) {
    history_.reuse.keep_factors_current();
    if (history_.old_factors) refactorize(context);
  }

  // The time of the set-ups that solve() has made since the last call.
  double take_setup_seconds() { return std::exchange(setup_seconds_, 0); }

 private:
  // The factors of an approximation, or of a rank's block, say nothing of the matrix.
  bool is_known_singular() const {
    const matrix_facts& facts = matrix_.facts;
    const bool factors_itself = !facts.is_matrix_free && !facts.is_distributed;
    return facts.is_square() &&
           (facts.has_null_space || (factors_itself && history_.has_found_singular()));
  }

  void prepare_first(const context_type& context) {
    history_.attempts.clear();
    const matrix_facts& facts = matrix_.facts;
    if (!facts.not_finite && facts.rows != 0 && facts.columns != 0)
      prepare(context, options_, true);
    setup_seconds_ = 0;  // The caller counts these.
  }

  void refactorize(const context_type& context) {
    [[maybe_unused]] const auto pooled = pool_arrays(context);
    const stopwatch clock;
    history_.old_factors.reset();
    history_.reuse.note_refactorization();
    set_up_.update_values(context, matrix_, true);
    set_up_.note_rebuilt();
    setup_seconds_ += clock.seconds();
  }

  std::optional<candidate> choose(const context_type& context, const solver_options& options) {
    if (needs_structure(matrix_.facts, options, history_)) {
      const matrix_structure* const known = forward_ ? &forward_->matrix_.facts.structure : nullptr;
      matrix_.find_structure(context, options.preconditioner == preconditioner_kind::automatic,
                             known && known->is_known ? &known->fill : nullptr);
    }
    return next_attempt(matrix_.facts, options, history_);
  }

  // Sets up for the plan's next attempt, and says whether there is one. If it `must_succeed`, the
  // last failure is thrown where no set-up works.
  bool prepare(const context_type& context, const solver_options& options, bool must_succeed) {
    const stopwatch clock;
    std::exception_ptr failure;
    std::optional<candidate> choice;
    const auto note_failure = [&](const std::exception& error, bool is_singular) {
      failure = std::current_exception();
      const bool is_direct =
          choice->is_exact() || choice->preconditioner == preconditioner_kind::direct;
      history_.failed_set_ups.push_back({*choice, is_singular && is_direct});
      // The methods for a singular matrix need what a named direct method did not.
      if (is_singular && choice->is_exact() && !ranking::needs_symmetry(options_))
        matrix_.test_symmetry(context);
      solver_attempt& attempt = unreported_.emplace_back(choice->begin_attempt());
      attempt.status = solver_status::breakdown;
      attempt.error = error.what();
    };
    while ((choice = choose(context, options))) {
      try {
        set_up_.prepare(*choice, [&] { return make_set_up(context, *choice); });
        break;
      } catch (const singular_matrix& error) {
        note_failure(error, true);
      } catch (const exception& error) {
        note_failure(error, false);
      } catch (const std::bad_alloc& error) {
        note_failure(error, false);
      }
    }
    setup_seconds_ += clock.seconds();
    if (choice || !failure || !must_succeed) return choice.has_value();
    history_.failed_set_ups.clear();
    unreported_.clear();
    std::rethrow_exception(failure);
  }

  auto make_set_up(const context_type& context, const candidate& choice) const {
    [[maybe_unused]] const auto pooled = pool_arrays(context);
    if constexpr (Examined::is_whole) {
      return matrix_.set_up(context, choice, options_, aids_, inherited_stage(context, choice));
    } else {
      return matrix_.set_up(context, choice, options_, aids_);
    }
  }

  stage_pointer<I, V, Space> inherited_stage(const context_type& context,
                                             const candidate& choice) const {
    const auto* const given = forward_ == nullptr ? nullptr : forward_->set_up_.get();
    if (given == nullptr || !given->choice.shares_set_up_with(choice) || choice.scales_columns ||
        choice.is_damped || choice.preconditioner == preconditioner_kind::user)
      return nullptr;
    const matrix_facts& facts = forward_->matrix_.facts;
    const bool is_own_adjoint = facts.is_hermitian && facts.count(equation_kind::fixed) == 0;
    return is_own_adjoint ? given->M : given->M->adjoint(context);
  }

  solver_attempt& begin_without_method(solver_report& report) const {
    const auto first = next_attempt(matrix_.facts, options_, history_);
    solver_attempt& result = report;
    return result = first ? first->begin_attempt() : solver_attempt{};
  }

  void end_not_finite(std::string reason, solver_report& report) const {
    solver_attempt& result = begin_without_method(report);
    result.status = solver_status::not_finite;
    result.reason = std::move(reason);
    report.attempts.push_back(result);
  }

  // For a zero b or a zero matrix.
  void end_with_zero(const context_type& context, double b_norm, range<V*> x,
                     solver_report& report) const {
    solver_attempt& result = begin_without_method(report);
    fill_elements(context, x, V{});
    result.status = b_norm == 0 ? solver_status::converged : solver_status::least_squares;
    result.relative_residual = b_norm == 0 ? 0 : 1;
    result.error_estimate = 0;
    report.attempts.push_back(result);
  }

  // Returns a copy of the guess, which is empty if that is zero or has been replaced by zero.
  static scratch<V, context_type> take_guess(system_type system, double guess_norm) {
    if (guess_norm == 0 || system.drop_bad_guess()) return {};
    return scratch_copy<V>(system.context, system.x);
  }

  // Each attempt starts from the guess, and x ends as the best of their results.
  void make_attempts(const context_type& context, const solver_options& options, range<const V*> b,
                     double b_norm, range<V*> x, const head_start<V>* start,
                     solver_report& report) {
    const solver_options all = filled_in(options);
    const residual_units units = system_type::units_of(context, matrix_, b, b_norm);
    const auto system = [&] { return system_type(context, matrix_, b, x, units); };
    const verdict wanted = verdict_for(options, b_norm);
    const double guess_norm = matrix_.norm(context, {x.first, x.size()});
    if (!is_finite(guess_norm) && has_non_finite_element(context, x))
      return end_not_finite("the guess is not finite", report);
    const auto guess = take_guess(system(), guess_norm);
    scratch<V, context_type> best;
    std::optional<solution_measures> of_best;
    for (;;) {
      const double seconds_before = setup_seconds_;
      const bool has_next = prepare(context, options, !of_best);
      report.attempts.insert(report.attempts.end(), unreported_.begin(), unreported_.end());
      unreported_.clear();
      if (!has_next) break;
      if (of_best)
        guess.size() != 0 ? copy_elements(context, guess, x) : fill_elements(context, x, V{});

      const stopwatch clock;
      const candidate choice = set_up_.get()->choice;
      solver_attempt& attempt = report.attempts.emplace_back(choice.begin_attempt());
      const head_start<V>* const used = start && start->choice.is_same_as(choice) ? start : nullptr;
      start = nullptr;
      const attempt_outcome outcome =
          attempt_run<Examined>(system(), *set_up_.get(), all, wanted, attempt)
              .run(set_up_.condition(), used);
      attempt.setup_seconds = setup_seconds_ - seconds_before;
      attempt.solve_seconds = clock.seconds() + (used ? used->seconds : 0);

      const bool ends = is_answer(attempt.status) || attempt.status == solver_status::stopped;
      if (ends || !of_best || wanted.is_better(outcome.measures, *of_best)) {
        static_cast<solver_attempt&>(report) = attempt;
        report.removed_from_b = outcome.measures.removed;
        if (ends && (!used || used->is_last)) learn_from(choice, attempt);
        if (ends) return;
        of_best = outcome.measures;
        best = scratch_copy<V>(context, x);
      }
      // The method itself gets a try where its stand-in has failed.
      if (attempt.method != choice.method && !has_run_out({choice, attempt.status}, options))
        continue;
      learn_from_failure(context, options,
                         {choice, attempt.status, outcome.is_final, outcome.hides_error},
                         outcome.may_be_singular ? &attempt : nullptr);
    }
    if (best.size() != 0) copy_elements(context, best, x);
  }

  bool has_non_finite_element(const context_type& context, range<V*> x) const {
    const auto zeros = scratch_copy<V>(context, x);
    blas::axpy(policy_of(context), x, zeros, V(-1));
    return !is_finite(matrix_.norm(context, {zeros.data(), zeros.size()}));
  }

  void learn_from(const candidate& choice, const solver_attempt& ended) {
    if (!is_answer(ended.status)) return;
    set_up_.note_solve(ended);
    history_.note_answer(matrix_.facts, choice, ended.iterations);
  }

  // Searches that cost too much for every matrix are made once a solve has failed. `suspect` is the
  // attempt, if it has seen a sign of an unknown null space.
  void learn_from_failure(const context_type& context, const solver_options& options,
                          failed_attempt failed, const solver_attempt* suspect) {
    if (failed.choice.has_old_factors) return refactorize(context);
    [[maybe_unused]] const auto pooled = pool_arrays(context);
    const bool is_last = has_run_out(failed, options);
    bool has_more_null_space = false;
    if constexpr (Examined::is_whole) {
      has_more_null_space = matrix_.find_floating_components(context);
      failed.is_outdated = !has_more_null_space && find_outside_range(context, matrix_);
      if (failed.is_outdated) set_up_.condition() = {};
    }
    if (!has_more_null_space && !failed.is_outdated && !failed.is_final) {
      failed.is_outdated = set_up_.note_failed_solve();
      // The factors, if they are next, tell a singular matrix sooner.
      has_more_null_space = !failed.is_outdated && !is_last && suspect != nullptr &&
                            failed.choice.allowance == HUGE_VAL &&
                            probe_null_space(context, failed.choice, *suspect);
    }
    if (has_more_null_space) {
      matrix_.test_symmetry(context);
      set_up_.note_new_null_space();
      history_ = {};
      if (!is_last) return;
      failed.is_outdated = true;
    }
    if (failed.is_final) history_.first_to_try = failed.choice;
    history_.attempts.push_back(std::move(failed));
  }

  // Finds null vectors that the rows do not show, such as a free structure's. In `float` a regular
  // matrix would often seem to have some, so there it serves only the scaled LSQR, which needs it.
  bool probe_null_space(const context_type& context, const candidate& choice,
                        const solver_attempt& failed) {
    const bool is_needed = set_up_.get()->scales_columns;
    if (choice.is_exact() ||
        (!is_needed && (is_float || options_.null_space == null_space_kind::none ||
                        !matrix_.facts.is_square() || has_probed_null_space_)))
      return false;
    const null_search outcome =
        add_null_vectors(context, matrix_,
                         aside_corrector<Examined>(*set_up_.get(), options_, failed.iterations,
                                                   failed.relative_residual));
    has_probed_null_space_ = outcome != null_search::needs_better_method;
    return outcome == null_search::has_added;
  }

  // A null vector z becomes one of the adjoint by a solve of A^H y = 0 from y = z. Returns whether
  // that has found them all.
  static bool find_outside_range(const context_type& context, Examined& matrix) {
    if (!matrix.facts.has_null_space || matrix.outside_range || matrix.facts.is_matrix_free ||
        matrix.facts.rows != matrix.facts.columns || std::exchange(matrix.has_tried_adjoint, true))
      return false;
    const auto exec = policy_of(context);
    const auto adjoint = matrix_type::owning(adjoint_of(context, matrix.own_rows()));
    solver_options tight;
    tight.tolerance = 100 * std::numeric_limits<real_t<V>>::epsilon();
    tight.error_tolerance = HUGE_VAL;
    tight.max_iterations = 1000;
    tight.null_space = null_space_kind::none;
    solver_engine inner(context, adjoint, tight, {});
    const auto found = std::make_shared<projector<I, V, Space>>();
    matrix.null_space.for_each_piece([&](const auto& z, const I* labels, std::size_t parts) {
      const auto image = make_scratch<V>(context, z.size());
      const auto y = filled(context, z.size(), V{});
      inner.matrix_.multiply(context, {raw_cbegin(z), z.size()}, {image.data(), z.size()});
      inner.solve(context, tight, {image.data(), z.size()}, {y.data(), z.size()});
      blas::axpy(exec, z, y, V(-1));
      if (inner.matrix_.imbalance(context, {y.data(), z.size()}) <= 100 * rounding_imbalance<V>)
        found->add(context, {y.data(), z.size()}, labels, parts);
    });
    if (found->dimension() == matrix.null_space.dimension()) matrix.outside_range = found;
    return matrix.outside_range != nullptr;
  }

  solver_options options_;
  solver_aids<I, V, Space> aids_;
  Examined matrix_;
  const solver_engine* forward_;
  kept_set_up<Examined> set_up_;
  plan_history history_;
  std::vector<solver_attempt> unreported_;  // Set-ups that have failed.
  double setup_seconds_ = 0;
  bool has_probed_null_space_ = false;
};

CUSP_NAMESPACE_END
