// Tries a matrix's candidates in turn, until one solves the system or none could do better.
#pragma once

#include <cusp/detail/stopwatch.h>
#include <cusp/solver/detail/attempt.h>
#include <cusp/solver/detail/checks.h>
#include <cusp/solver/detail/kept_set_up.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// What cusp::solver holds, whether its matrix is distributed or not.
template <class V, class Space>
class any_engine {
 public:
  virtual ~any_engine() = default;
  // This process's rows and columns.
  virtual std::pair<std::size_t, std::size_t> own_shape() const = 0;
  virtual solver_options options() const = 0;
  // Does work that every rank does, for `count` right-hand sides. A failure is thrown on all.
  virtual void together(std::size_t count, const std::function<void()>& work) const = 0;
  virtual solver_report solve(const context_in<Space>& context, range<const V*> b, range<V*> x) = 0;
  // The time of the set-ups that solve() has made since the last call.
  virtual double take_setup_seconds() = 0;
};

template <class Examined, class V = typename Examined::value_type,
          class Space = typename Examined::memory_space>
class solver_engine final : public any_engine<V, Space> {
  using context_type = context_in<Space>;
  using matrix_type = typename Examined::matrix_type;
  using system_type = true_residual<Examined>;
  static constexpr bool is_float = sizeof(real_t<V>) == sizeof(float);

 public:
  // `modes` are multigrid's near-nullspace vectors, and may be empty.
  solver_engine(const context_type& context, std::shared_ptr<const matrix_type> A,
                const solver_options& options, array2d<V, Space> modes,
                const array2d<V, Space>& null_space)
      : options_(options),
        set_up_(std::move(modes)),
        given_null_space_(copy_of(context, null_space)),
        matrix_(context, std::move(A), options, given_null_space_),
        candidates_(solver_rules(matrix_.facts, options).candidates) {
    prepare_first(context);
  }

  const matrix_type& matrix() const { return *matrix_.A; }

  std::pair<std::size_t, std::size_t> own_shape() const override {
    return {matrix_.own_rows().num_rows, matrix_.own_columns()};
  }

  void together(std::size_t count, const std::function<void()>& work) const override {
    matrix_.together(count, work);
  }

  // The options with the tolerances and the iteration limit filled in.
  solver_options options() const override {
    solver_options all = options_;
    all.tolerance = options_.tolerance.value_or(is_float ? 1e-5 : 1e-8);
    all.error_tolerance =
        verdict(*all.tolerance, options_.error_tolerance, is_float).error_tolerance();
    all.max_iterations = iteration_limit(options_, larger(matrix().num_rows, matrix().num_cols));
    return all;
  }

  // A has the pattern of the last matrix.
  void update_values(const context_type& context, std::shared_ptr<const matrix_type> A) {
    Examined fresh(context, std::move(A), options_, given_null_space_);
    // What a failed solve had to search for is searched for at once.
    if constexpr (Examined::is_whole) {
      if (matrix_.facts.has_null_space && fresh.find_floating_components(context))
        fresh.test_symmetry(context);
      if (matrix_.has_tried_adjoint) find_outside_range(context, fresh);
    }
    const auto candidates = solver_rules(fresh.facts, options_).candidates;
    const auto is_same = [](const candidate& a, const candidate& b) {
      return a.method == b.method && a.preconditioner == b.preconditioner;
    };
    const bool keeps_choice = std::equal(candidates.begin(), candidates.end(), candidates_.begin(),
                                         candidates_.end(), is_same);
    matrix_ = std::move(fresh);
    has_probed_null_space_ = false;
    candidates_ = candidates;
    if (!keeps_choice) turn_ = 0;
    set_up_.update_values(context, matrix_, keeps_choice && !matrix_.facts.not_finite);
    prepare_first(context);
  }

  solver_report solve(const context_type& context, range<const V*> b, range<V*> x) override {
    solver_report report;
    const solver_options all = options();
    report.tolerance = *all.tolerance;
    const double b_norm = matrix_.norm(context, b);
    if (const auto row = matrix_.facts.not_finite) {
      end_not_finite(concatenate("row ", row.position, " (counting from 0) is not finite"), report);
    } else if (!is_finite(b_norm)) {
      end_not_finite("the right-hand side is not finite", report);
    } else if (b_norm == 0 || matrix_.facts.norms == 0) {
      end_with_zero(context, b_norm, x, report);
    } else {
      try_candidates(context, all, b, b_norm, x, report);
    }
    report.null_space_dimension = matrix_.null_space.dimension();
    return report;
  }

  double take_setup_seconds() override { return std::exchange(setup_seconds_, 0); }

 private:
  static array2d<V, Space> copy_of(const context_type& context, const array2d<V, Space>& given) {
    array2d<V, Space> copy;
    if (given.num_cols != 0) cusp::copy(policy_of(context), given, copy);
    return copy;
  }

  void prepare_first(const context_type& context) {
    if (!matrix_.facts.not_finite && matrix().num_rows != 0 && matrix().num_cols != 0)
      prepare(context);
    setup_seconds_ = 0;  // The caller counts these.
  }

  // Sets up for the current candidate, or the next one for which that works. False if there is
  // none.
  bool prepare(const context_type& context) {
    const stopwatch clock;
    const bool is_given = options_.preconditioner != preconditioner_kind::automatic;
    while (turn_ < candidates_.size() &&
           !set_up_.prepare(context, matrix_, candidates_[turn_], options_,
                            is_given || turn_ + 1 == candidates_.size()))
      ++turn_;
    setup_seconds_ += clock.seconds();
    return turn_ < candidates_.size();
  }

  solver_attempt& begin_without_method(solver_report& report) const {
    solver_attempt& result = report;
    return result = candidates_[smaller(turn_, candidates_.size() - 1)].begin_attempt();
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

  // Replaces a guess by zero if that leaves less of the scaled residual. Returns a copy of any
  // other, which is empty if it is zero.
  scratch<V, context_type> take_guess(system_type system, double guess_norm) const {
    if (guess_norm == 0) return {};
    system.solve_fixed_rows();
    auto guess = scratch_copy<V>(system.context, system.x);
    system.measure();
    if (std::islessequal(system.norms.scaled, system.units.scaled)) return guess;
    fill_elements(system.context, system.x, V{});
    return {};
  }

  // Each attempt starts from the guess, and x ends as the best of their results.
  void try_candidates(const context_type& context, const solver_options& all, range<const V*> b,
                      double b_norm, range<V*> x, solver_report& report) {
    const residual_units units = system_type::units_of(context, matrix_, b, b_norm);
    const auto system = [&] { return system_type(context, matrix_, b, x, units); };
    const verdict wanted(report.tolerance + all.absolute_tolerance / b_norm,
                         options_.error_tolerance, is_float);
    const double guess_norm = matrix_.norm(context, {x.first, x.size()});
    if (!is_finite(guess_norm) && has_non_finite_element(context, x))
      return end_not_finite("the guess is not finite", report);
    const auto guess = take_guess(system(), guess_norm);
    scratch<V, context_type> best;
    std::optional<solution_measures> of_best;
    bool may_wrap = std::exchange(has_solved_, false) && turn_ != 0;
    for (bool is_first = true;; is_first = false) {
      const double seconds_before = setup_seconds_;
      // What suited an earlier right-hand side or matrix may have passed over what suits this one.
      if (!prepare(context) && std::exchange(may_wrap, false)) {
        turn_ = 0;
        prepare(context);
      }
      set_up_.report_to(report);
      if (turn_ == candidates_.size()) break;
      if (!is_first)
        guess.size() != 0 ? copy_elements(context, guess, x) : fill_elements(context, x, V{});

      const stopwatch clock;
      solver_attempt& attempt = report.attempts.emplace_back(candidates_[turn_].begin_attempt());
      const attempt_outcome outcome =
          attempt_run<Examined>(system(), set_up_.get(), all, wanted, attempt)
              .run(set_up_.condition());
      attempt.setup_seconds = setup_seconds_ - seconds_before;
      attempt.solve_seconds = clock.seconds();

      if (is_answer(attempt.status) || !of_best || wanted.is_better(outcome.measures, *of_best)) {
        static_cast<solver_attempt&>(report) = attempt;
        report.removed_from_b = outcome.measures.removed;
        if (is_answer(attempt.status)) return learn_from(attempt);
        of_best = outcome.measures;
        best = scratch_copy<V>(context, x);
      }
      if (!move_on(context, attempt, outcome)) break;
    }
    if (turn_ == candidates_.size()) turn_ = 0;
    if (best.size() != 0) copy_elements(context, best, x);
  }

  bool has_non_finite_element(const context_type& context, range<V*> x) const {
    const auto zeros = scratch_copy<V>(context, x);
    blas::axpy(policy_of(context), x, zeros, V(-1));
    return !is_finite(matrix_.norm(context, {zeros.data(), zeros.size()}));
  }

  // Decides what follows a failed attempt. Returns false if nothing could do better.
  bool move_on(const context_type& context, const solver_attempt& failed,
               const attempt_outcome& outcome) {
    if constexpr (Examined::is_whole) {
      if (find_more_null_space(context)) return true;
    }
    if (outcome.is_final) return false;
    if (set_up_.note_failed_solve()) return true;
    if (failed.status == solver_status::iteration_limit && options_.max_iterations &&
        !candidates_[turn_].is_gamble)
      return false;
    if (outcome.may_be_singular && probe_null_space(context, failed)) return true;
    const bool needs_factors = outcome.hides_error && !candidates_[turn_].is_gamble;
    const auto next = candidates_.begin() + static_cast<std::ptrdiff_t>(++turn_);
    const auto factoring = std::find_if(next, candidates_.end(), std::mem_fn(&candidate::factors));
    if (needs_factors && factoring != candidates_.end()) turn_ += factoring - next;
    return true;
  }

  // Finds null vectors that the rows do not show, such as a free structure's. In `float` a regular
  // matrix would often seem to have some, so there it serves only the scaled LSQR, which needs it.
  bool probe_null_space(const context_type& context, const solver_attempt& failed) {
    const bool is_needed = set_up_.get().scales_columns;
    if (candidates_[turn_].is_exact() ||
        (!is_needed && (is_float || options_.null_space == null_space_kind::none ||
                        !matrix_.facts.is_square() || has_probed_null_space_)))
      return false;
    [[maybe_unused]] const auto pooled = pool_arrays(context);
    const null_search outcome =
        add_null_vectors(context, matrix_,
                         aside_corrector<Examined>(set_up_.get(), options_, failed.iterations,
                                                   failed.relative_residual));
    has_probed_null_space_ = outcome != null_search::needs_better_method;
    if (outcome != null_search::has_added) return false;
    start_again(context);
    return true;
  }

  // For a null space that has grown.
  void start_again(const context_type& context) {
    matrix_.test_symmetry(context);
    candidates_ = solver_rules(matrix_.facts, options_).candidates;
    turn_ = 0;
    set_up_.note_new_null_space();
  }

  // Searches that cost too much for every matrix are made once a solve has failed.
  bool find_more_null_space(const context_type& context) {
    [[maybe_unused]] const auto pooled = pool_arrays(context);
    if (matrix_.find_floating_components(context)) {
      start_again(context);
      return true;
    }
    if (!find_outside_range(context, matrix_)) return false;
    set_up_.condition() = {};
    return true;
  }

  // A null vector z becomes one of the adjoint by a solve of A^H y = 0 from y = z. Returns whether
  // that has found them all.
  static bool find_outside_range(const context_type& context, Examined& matrix) {
    using I = typename matrix_type::index_type;
    if (!matrix.facts.has_null_space || matrix.outside_range ||
        matrix.facts.rows != matrix.facts.columns || std::exchange(matrix.has_tried_adjoint, true))
      return false;
    const auto exec = policy_of(context);
    const auto adjoint = std::make_shared<const matrix_type>(matrix.adjoint(context));
    solver_options tight;
    tight.tolerance = 100 * std::numeric_limits<real_t<V>>::epsilon();
    tight.error_tolerance = HUGE_VAL;
    tight.max_iterations = 1000;
    tight.null_space = null_space_kind::none;
    solver_engine inner(context, adjoint, tight, {}, {});
    const auto found = std::make_shared<projector<I, V, Space>>();
    matrix.null_space.for_each_piece([&](const auto& z, const I* labels, std::size_t parts) {
      const auto image = make_scratch<V>(context, z.size());
      const auto y = filled(context, z.size(), V{});
      cusp::multiply(exec, *adjoint, z, image);
      inner.solve(context, {image.data(), z.size()}, {y.data(), z.size()});
      blas::axpy(exec, z, y, V(-1));
      if (imbalance_along(context, *adjoint, static_cast<const V*>(y.data())) <=
          100 * rounding_imbalance<V>)
        found->add(context, {y.data(), z.size()}, labels, parts);
    });
    if (found->dimension() == matrix.null_space.dimension()) matrix.outside_range = found;
    return matrix.outside_range != nullptr;
  }

  void learn_from(const solver_attempt& solved) {
    has_solved_ = true;
    set_up_.note_solve(solved);
    const candidate& choice = candidates_[turn_];
    if (!choice.is_gamble) return;
    // Multigrid's solve is about a third of its cost, so enough solves pay for its set-up.
    const double lost = static_cast<double>(solved.iterations) - choice.budget / 3;
    lost_to_gamble_ = larger(0.0, lost_to_gamble_ + lost);
    if (lost_to_gamble_ > choice.budget) ++turn_;
  }

  solver_options options_;
  kept_set_up<Examined> set_up_;
  array2d<V, Space> given_null_space_;
  Examined matrix_;
  std::vector<candidate> candidates_;
  std::size_t turn_ = 0;
  double lost_to_gamble_ = 0;
  double setup_seconds_ = 0;
  bool has_solved_ = false;
  bool has_probed_null_space_ = false;
};

CUSP_NAMESPACE_END
