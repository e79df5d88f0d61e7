// One method's try at one right-hand side. It iterates, corrects x until the true residual is small
// with and without the rows' scales, and then has the error estimated.
#pragma once

#include <cusp/solver/detail/dropped_part.h>
#include <cusp/solver/detail/error_estimate.h>
#include <cusp/solver/detail/system.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct attempt_outcome {
  solution_measures measures;
  bool is_final = false;         // Whether rounding would stop any other method too.
  bool hides_error = false;      // See failed_attempt.
  bool may_be_singular = false;  // Whether it has seen a sign of an unknown null space.
};

// The first run of a method, which it has made together with other right-hand sides.
template <class V>
struct head_start {
  candidate choice;    // Whose set-up it has used.
  method_kind method;  // BiCGStab stands in for GMRES.
  solver_status ending = solver_status::running;
  std::size_t iterations = 0;
  std::vector<std::pair<std::size_t, double>> history = {};
  range<V*> x = {};
  double seconds = 0;  // Its share.
  bool is_last =
      false;  // The plan learns only from that one, so that it keeps its choice till then.
};

// A method for solves that are not the user's. Their progress function sees the last `iterations`
// and `residual` again, so that it can still interrupt.
template <class Examined>
corrector<Examined> aside_corrector(const typename Examined::set_up_type& set_up,
                                    const solver_options& options, std::size_t iterations,
                                    double residual) {
  corrector<Examined> method(set_up, options.restart, larger<std::size_t>(1000, 5 * iterations),
                             [&options, iterations, residual](std::size_t, double) {
                               if (options.on_progress) options.on_progress(iterations, residual);
                             });
  method.grace = 4 * iterations + 1;
  return method;
}

template <class Examined, class V = typename Examined::value_type,
          class Space = typename Examined::memory_space>
class attempt_run {
  using status = solver_status;
  static constexpr double epsilon = std::numeric_limits<real_t<V>>::epsilon();

 public:
  // system.x holds the guess.
  attempt_run(true_residual<Examined> system, const typename Examined::set_up_type& set_up,
              const solver_options& options, const verdict& wanted, solver_attempt& result)
      : system_(std::move(system)),
        facts_(system_.matrix.facts),
        choice_(set_up.choice),
        options_(options),
        wanted_(wanted),
        result_(result),
        scales_(options.scale_rows && !facts_.has_even_rows()),
        method_(set_up, options.restart, *options.max_iterations,
                [this](std::size_t iteration, double norm) { record(iteration, norm); }) {
    if (!options.callback) return;
    method_.observer = [this](std::size_t iteration, double norm, const V* x, const V* change) {
      return call_back(iteration, norm, x, change);
    };
  }

  // `start` may be null.
  attempt_outcome run(known_condition& known, const head_start<V>* start) {
    const status lowered = is_factored_least_squares() ? status::converged : lower_residual(start);
    error_estimator<Examined> estimator(
        system_, wanted_, known, method_,
        aside_corrector<Examined>(method_.set_up, options_, method_.iterations,
                                  system_.whole / system_.units.plain));
    status ending = method_.is_stopped ? lowered : judge_error(estimator, lowered);
    if (method_.is_stopped) ending = status::stopped;
    attempt_outcome outcome{conclude(estimator, ending)};

    const bool is_small = wanted_.residual_excess(outcome.measures) <= 1;
    // A huge x is the sign of a b that is outside the range.
    const bool is_huge = std::isgreater(system_.x_norm * std::sqrt(epsilon), system_.units.scaled);
    outcome.may_be_singular =
        lowered == status::least_squares || estimator.is_singular || (is_huge && !is_small);
    // Incomplete or damped factors of a singular matrix may blow x up too, and with it the rounding
    // errors.
    const bool may_be_too_large = has_blown_up() || estimator.is_singular || choice_.is_damped ||
                                  choice_.preconditioner == preconditioner_kind::ilut;
    outcome.is_final = result_.status == status::precision_limit && (is_small || !may_be_too_large);
    outcome.hides_error = is_small && !estimator.is_singular;
    return outcome;
  }

 private:
  bool is_factored_least_squares() const {
    return choice_.method == method_kind::qr || (choice_.is_exact() && !facts_.is_square());
  }

  void record(std::size_t iteration, double norm) {
    result_.history.emplace_back(iteration, norm / system_.units.plain);
    if (options_.on_progress) options_.on_progress(iteration, norm / system_.units.plain);
  }

  // The iterate is x plus the corrections that are under way, of which one may correct the other.
  bool call_back(std::size_t iteration, double norm, const V* outer, const V* inner) const {
    const auto& context = system_.context;
    const V* const x = system_.x.first;
    scratch<V, context_in<Space>> sum;
    if (inner != x) {
      sum = scratch_copy<V>(context, system_.x);
      blas::axpy(policy_of(context), range{inner, sum.size()}, sum, V(1));
      if (outer != x && outer != inner)
        blas::axpy(policy_of(context), range{outer, sum.size()}, sum, V(1));
    }
    context.wait();
    const solver_progress progress{iteration, norm / system_.units.plain,
                                   inner != x ? sum.data() : x};
    return system_.matrix.on_any_rank([&] { return options_.callback(progress); });
  }

  solution_measures measures() const {
    const auto& [plain, scaled] = system_.units;
    solution_measures x;
    x.residual = system_.whole / plain;
    x.reachable = system_.norms.plain / plain;
    x.removed = removed_;
    x.scaled = scales_ ? system_.norms.scaled / scaled : 0;
    x.scaled_rounding = system_.norms.scaled_rounding / scaled;
    x.plain_rounding = system_.norms.plain_rounding / plain;
    return x;
  }

  // Whether x is so large that its rounding errors are as large as b.
  bool has_blown_up() const {
    return !std::isless(system_.norms.scaled_rounding, system_.units.scaled) &&
           !std::islessequal(wanted_.residual_excess(measures()), 1.0);
  }

  status lower_residual(const head_start<V>* start) {
    // A loose tolerance would call a solvable system's residual the least there is.
    method_.normal_tolerance = larger(1e-8, 10 * epsilon);
    if (start == nullptr) system_.solve_fixed_rows();
    status ending = status::converged;
    if (start != nullptr) {
      ending = resume(*start);
    } else if (facts_.has_null_space || method_.is_exact()) {
      system_.measure();
    } else {
      double norm = 0;
      std::tie(ending, norm) = method_.start(system_, wanted_.tolerance());
      const bool is_done = std::islessequal(norm, wanted_.tolerance() * system_.units.plain);
      const bool needs_only_norm = is_done && facts_.has_even_rows() && facts_.is_square();
      needs_only_norm ? system_.take(norm) : system_.measure();
    }
    if (!is_finite(system_.whole)) return status::not_finite;
    if (!has_met(ending) && reduction() < 1) return ending;
    return method_.lower(system_, [&] { return reduction(); });
  }

  status resume(const head_start<V>& start) {
    copy_elements(system_.context, start.x, system_.x);
    system_.measure();
    method_.iterations = start.iterations;
    result_.method = start.method;
    result_.history = start.history;
    return start.ending;
  }

  // A scaled residual that must fall aims at the tolerance itself.
  double reduction() {
    const double dropped = system_.whole - system_.norms.plain;
    removed_ = std::sqrt(larger(dropped, 0.0) / system_.units.plain) *
               std::sqrt((system_.whole + system_.norms.plain) / system_.units.plain);
    const solution_measures x = measures();
    if (wanted_.residual_excess(x) <= 1) return 1;
    const bool is_first = method_.iterations == 0;
    const double scaled = wanted_.scaled_excess(x);
    const double needed =
        larger(wanted_.plain_excess(x), is_first || scaled > 1 ? room_for_scaled_rows * scaled : 0);
    return (is_first ? 1 : wanted_.aim()) / needed;
  }

  // `lowered` is how the fall of the residual ended. Returns the status if x is no answer.
  status judge_error(error_estimator<Examined>& estimator, status lowered) {
    if (is_factored_least_squares()) return estimator.of_factored_least_squares();
    const bool is_least = choice_.minimises() && lowered == status::least_squares;
    if (wanted_.error_tolerance() == HUGE_VAL) {
      estimator.is_least = is_least;
      return lowered;
    }
    if (is_least || (choice_.method == method_kind::lsqr && has_met(lowered)))
      return estimator.of_iterated_least_squares(method_.set_up.scales_columns);
    if (!has_met(lowered) || has_blown_up()) return lowered;
    const status estimated = estimator.of_solution();
    if (lowered == status::precision_limit) return lowered;
    if (!has_met(estimated)) return estimated;
    // A correction of the error may have raised the plain residual.
    return method_.lower(system_, [&] { return reduction(); });
  }

  // Fills in the result.
  solution_measures conclude(const error_estimator<Examined>& estimator, status ending) {
    solution_measures x = measures();
    x.error = estimator.error;
    x.removed = dropped_share(system_);
    const bool leaves_only_rounding = ending == status::precision_limit &&
                                      x.removed > wanted_.tolerance() &&
                                      larger(x.reachable, x.scaled) <= x.removed / 10;
    x.is_least = estimator.is_least || leaves_only_rounding;
    const status failure = ending == status::converged       ? status::precision_limit
                           : ending == status::least_squares ? status::stagnation
                                                             : ending;
    if (wanted_.status(x, failure) == status::converged && system_.x_norm != 0)
      x.error = larger(x.error, norm_of_lost_mean(system_) / system_.x_norm);
    result_.status = wanted_.status(x, failure);
    result_.iterations = method_.iterations;
    result_.block_size = method_.set_up.block_size();
    result_.relative_residual = x.residual;
    if (scales_) result_.scaled_residual = x.scaled;
    if (is_finite(x.error)) result_.error_estimate = x.error;
    result_.found_singular = estimator.is_singular && facts_.is_square();
    if (result_.found_singular)
      result_.reason += "; it is singular to working precision, so x is one of many solutions";
    return x;
  }

  true_residual<Examined> system_;
  const matrix_facts& facts_;
  const candidate& choice_;
  const solver_options& options_;
  const verdict& wanted_;
  solver_attempt& result_;
  bool scales_;
  corrector<Examined> method_;
  double removed_ = 0;
};

CUSP_NAMESPACE_END
