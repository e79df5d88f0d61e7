// One call of a Krylov solver: its checks, work vectors, steps, stopping test and verdict.
#pragma once

#include <cusp/krylov/detail/recovery.h>
#include <cusp/krylov/detail/solver_checks.h>
#include <cusp/system/kernel_chain.h>
#include <cusp/system/trace.h>

#include <algorithm>
#include <optional>

#if CUSP_HAS_KERNELS
#  include <cusp/krylov/detail/resident_run.h>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

struct run_options {
  bool is_square = true;
  bool waits = false;           // The host needs each iteration's scalars.
  bool holds_product = true;    // Or else the solver checks the matrix and multiplies by itself.
  bool keeps_residual = false;  // Other systems follow r, so a restart must not replace it.
};

// `Others` are the further operators that the method applies, such as an adjoint.
template <template <class> class Scalars, class Policy, class Matrix, class X, class Monitor,
          class Preconditioner, class... Others>
class solver_run : public solver_traits<Policy, Matrix, X, Monitor, Preconditioner, Others...> {
  using traits = typename solver_run::solver_traits;
  using V = typename traits::value_type;
  using Real = real_t<V>;
  using Context = typename traits::context_type;
  using State = solver_state<Scalars<V>, Real>;

 public:
  using vector = typename traits::vector;

  Scalars<V> first_scalars{};  // What each Krylov space begins with.

  template <class B>
  solver_run(const char* function, Policy& exec, const Matrix& A, X& x, const B& b,
             Monitor& monitor, const Preconditioner& M, run_options options = {})
      : function_(function),
        exec_(exec),
        A_(A),
        M_(M),
        x_(x),
        monitor_(monitor),
        options_(options),
        context_(context_for<Matrix, X, B, Preconditioner, Others...>(function, exec)),
        ranks_(x),
        state_(context_, traits::keeps_state_nearby ? 1 : 0),
        trace_(function) {
    if constexpr (traits::is_spread) {
      require_spread_system(function, ranks_, A, x, b, monitor, M);
    } else {
      require_system(function, A, x, b, M, options.is_square);
    }
    if (!options.holds_product) return;
    require_safe_indices(function, context_, A);
    if constexpr (!traits::is_spread) require_safe_indices(function, context_, M);
  }

  const Context& context() const { return context_; }
  ranks_t<X>& ranks() const { return ranks_; }

  vector make_vector() const { return make_vector(A_.num_rows); }

  vector make_vector(std::size_t size) const {
    if constexpr (traits::is_spread) {
      typename traits::part own;
      ranks_.together([&] { own = make_part(size == 0 ? 0 : x_.local.size()); });
      return vector(x_.layout(), std::move(own));
    } else {
      return make_part(size);
    }
  }

  template <class... Vectors>
  void clear(Vectors&... vectors) const {
    ranks_.attempt([&] { (fill_elements(context_, local_part(vectors), V{}), ...); });
  }

  // Where precondition(given, ...) leaves its result: in `given` itself if M is the identity.
  class preconditioned_vector {
   public:
    preconditioned_vector(const solver_run& run, vector& given)
        : stored_(run.make_vector(traits::skips_preconditioner ? 0 : given.size())),
          given_(given) {}
    vector& operator*() { return traits::skips_preconditioner ? given_ : stored_; }

   private:
    vector stored_;
    vector& given_;
  };

  // Sets r = b - A x and says whether there is work to do.
  template <class B>
  bool start(const B& b, vector& r, vector& spare) {
    return start(b, r, spare, [&](Real norm) { return ask_monitor(r, norm); });
  }

  template <class B, class Ask>
  bool start(const B& b, vector& r, vector& spare, Ask is_finished) {
    const auto b_norm = blas::nrm2(exec_, b);
    require_in_range<Real>(function_, b_norm);
    if (b_norm == 0) blas::fill(exec_, x_, 0);
    if constexpr (traits::fuses_product) {
      if (options_.holds_product && A_.num_rows != 0 && A_.num_cols != 0)
        product_.emplace(function_, context_, A_);
    }
    const Real norm = seen_.first_norm = residual(b, r, spare);
    if constexpr (traits::reports) as_monitor(&monitor_)->begin(b_norm, norm);
    if (is_finished(norm)) return false;
    if (norm == 0 || !is_finite(norm)) {
      if (norm != 0) seen_.failure = solver_status::not_finite;
      return false;
    }
    if constexpr (traits::fuses) seen_.scale = reciprocal_power_of_two(norm);
    if constexpr (traits::tests_itself) seen_.tolerance = monitor_.tolerance();
    seen_.scalars = first_scalars;
    store_state();
    return has_started_ = true;
  }

  // The same at the first call. Each later one says whether a solve that has failed goes on in a
  // new Krylov space, because its scale was at fault or because the method restarts.
  template <class B>
  bool attempt(const B& b, vector& r, vector& spare) {
    return attempt(b, r, spare, [&] { return measure_operators(r, spare); });
  }

  // measure() gives the operator_sizes along r.
  template <class B, class Measure>
  bool attempt(const B& b, vector& r, vector& spare, Measure measure) {
    if (!has_started_) {
      if (!start(b, r, spare)) return false;
      if (!may_underflow(seen_.first_norm)) return true;
      rescale(r, seen_.first_norm, measure);
      return begin_again(r);
    }
    if (has_drifted(b, r, spare)) return restart(b, r, spare);
    const bool broke_down = seen_.failure == solver_status::breakdown;
    if (!broke_down && seen_.failure != solver_status::not_finite) return false;
    const bool has_advanced = seen_.stop_at != 0;
    const bool restarts = Scalars<V>::restarts && broke_down && has_advanced;
    if (!restarts && seen_.is_rescaled) return false;
    if (restarts && options_.keeps_residual)
      return restarts_.allow(blas::nrm2(exec_, r)) && begin_again(r);
    if (has_moved_ && options_.keeps_residual) return false;
    const Real norm = true_residual(b, r, spare);
    if (!is_worth_going_on(r, norm)) return false;
    if (restarts && !restarts_.allow(norm)) return false;
    const bool was_extreme = rescale(r, norm, measure);
    return (restarts || was_extreme || (broke_down && !has_advanced)) && begin_again(r);
  }

  // Begins a new Krylov space at the current x, whatever has ended the last.
  template <class B>
  bool restart(const B& b, vector& r, vector& spare) {
    const Real norm = true_residual(b, r, spare);
    if (!is_worth_going_on(r, norm)) return false;
    rescale(r, norm, [&] { return measure_operators(r, spare); });
    return begin_again(r);
  }

  Real gain() const { return seen_.gain; }

  // Gives an array that is in the units of the rescaled system's solution those of x.
  template <class Array>
  void unscale(Array& y) const {
    if (solution_unit() != 1) blas::scal(exec_, y, solution_unit());
  }

  // Gives a product with A, or with its adjoint, the scale of the system that is being solved.
  template <class Array>
  void apply_gain(Array& y) const {
    if (seen_.gain != 1) blas::scal(exec_, y, seen_.gain);
  }

  // Begins the next iteration, or returns false. Those queued past the last one do nothing.
  bool next(const vector& r) {
    if (queued_ == look_at_) {
      if (queued_ != 0 && look(r)) return false;
      consider_encoding(queued_);
      look_at_ += iterations_to_queue();
    }
    iteration_ = queued_++;
    return true;
  }

  void consider_encoding([[maybe_unused]] std::size_t iterations) {
    if constexpr (traits::fuses_product) {
      // Under a strong preconditioner, a solve that has got that far is mostly near its end.
      constexpr std::size_t patience = is_costly_preconditioner<Preconditioner> ? 4 : 1;
      if (iterations == patience * iterations_before_encoding && product_ && !is_resident_)
        product_->encode();
    }
  }

  // Runs Iteration::apply(*this, arrays...) to the end of the solve. That calls only the members
  // that resident_run has too, so a small system can run it inside one kernel.
  template <class Iteration, class... Arrays>
  void repeat(const vector& r, Arrays&... arrays) {
#if CUSP_HAS_KERNELS
    if constexpr (traits::may_reside &&
                  (traits::tests_itself || State::checks != checks::halfway_too)) {
      const auto rows = product_->plain_rows();
      is_resident_ = is_small_and_even(context_, rows);
      for (; is_resident_ && next(r); queued_ = look_at_) {
        run_resident<Iteration, V>(context_, rows, weights_of(M_), state_.data(), iteration_,
                                   look_at_, prefix(arrays, arrays.size())...);
      }
    }
#endif
    while (!is_resident_ && next(r)) Iteration::apply(*this, arrays...);
  }

  template <class Step, class... Operands>
  void apply(const Operands&... operands) {
    backwards_ = !backwards_;
    using fused = fused_step<Step, V, State>;
    if constexpr (traits::keeps_state_nearby) {
      for_each_element(context_, fused{state_.data(), iteration_, backwards_}, operands...);
    } else if constexpr (traits::fuses) {
      finish_here<Step>([&] {
        return ranks_.run_step(context_, hosted_step<fused>{with_scalars<Step>()},
                               local_operand(operands)...);
      });
    } else {
      finish_here<Step>([&] {
        return Step::apply(array_blas<V, Policy>{exec_}, seen_.scalars, operands.array...);
      });
    }
  }

  // y = A x.
  void multiply(const vector& x, vector& y) {
    if constexpr (traits::fuses_product) {
      if (product_) {
        product_->multiply(raw_cbegin(x), store_row{raw_begin(y)});
        return apply_gain(y);
      }
    }
    multiply(A_, x, y);
    apply_gain(y);
  }

  // The same for any of the solve's operators. Ours need no check, and so no word between the
  // ranks.
  template <class Operator>
  void multiply(const Operator& A, const vector& x, vector& y) {
    if constexpr (!traits::is_spread) {
      cusp::multiply(exec_, A, x, y);
    } else if constexpr (!traits::template applies_unseen<Operator>) {
      ranks_.together([&] { cusp::multiply(exec_, A, x, y); });
    } else if constexpr (is_distributed<Operator>) {
      distributed_access::apply(A, context_, ranks_, raw_cbegin(x.local), raw_begin(y.local));
    } else {
      ranks_.attempt([&] { cusp::multiply(exec_, A, x.local, y.local); });
    }
  }

  // y = A x, and then the step on `other` and y.
  template <class Step>
  void multiply_and_apply(const vector& x, vector& y, const vector& other) {
    backwards_ = false;
    using fused = fused_row_step<Step, V, State>;
    if constexpr (traits::fuses_product) {
      product_->multiply(
          raw_cbegin(x),
          fused{{state_.data(), iteration_}, raw_cbegin(other), raw_begin(y), seen_.gain});
    } else if constexpr (traits::fuses && is_distributed<Matrix> &&
                         traits::template applies_unseen<Matrix>) {
      finish_here<Step>([&] {
        const hosted_step<fused> step{
            {with_scalars<Step>(), raw_cbegin(other.local), raw_begin(y.local), seen_.gain}};
        return distributed_access::multiply(A_, context_, ranks_, raw_cbegin(x.local), step.y,
                                            step);
      });
    } else {
      multiply(x, y);
      apply<Step>(reads(other), reads(y));
    }
  }

  // z = M r, where z is a preconditioned_vector of r.
  void precondition([[maybe_unused]] const vector& r, [[maybe_unused]] vector& z) {
    if constexpr (!traits::skips_preconditioner) multiply(M_, r, z);
  }

  // Whether ask(), which consults the monitor, ends the solve. All ranks get one answer.
  template <class Ask>
  bool decide(Ask ask) {
    const auto gap = kernel_chain::gap();  // Even a monitor of ours may have a callback.
    if constexpr (!traits::is_spread) {
      return ask();
    } else if constexpr (traits::tests_itself) {
      ranks_.attempt(ask);
      return monitor_.status() != solver_status::running;
    } else {
      return ranks_.together([&] { return ask() ? 1.0 : 0.0; }) != 0;
    }
  }

  // Follows the step that reports halfway, for a monitor that must see the vector.
  void check_halfway([[maybe_unused]] const vector& r) {
    if constexpr (!traits::tests_itself) {
      if (iteration_ >= state().stop_at || !ask_monitor(r, 0)) return;
      seen_.stop_at = iteration_, seen_.stopped_halfway = true;
      store_state();
    }
  }

  // After the steps that are queued.
  const State& state() {
    if (traits::keeps_state_nearby && has_started_) seen_ = fetch(context_, state_.data());
    return seen_;
  }

  // As of the last call of state() or next().
  const State& last_seen() const { return seen_; }

  // Whether the current iteration ran to its end, as of state().
  bool completed_iteration() const { return iteration_ < seen_.stop_at; }

  // Sets r = b - A x and returns its norm. x goes through `spare` because an operator may take
  // nothing but a work vector.
  template <class B>
  Real residual(const B& b, vector& r, vector& spare) {
    blas::copy(exec_, x_, spare);
    multiply(spare, r);
    blas::axpby(exec_, b, r, r, V(1), V(-1));
    return blas::nrm2(exec_, r);
  }

  // The same for the system as it was given, which ends any rescaling.
  template <class B>
  Real true_residual(const B& b, vector& r, vector& spare) {
    end_rescaling();
    return residual(b, r, spare);
  }

  void end_rescaling() {
    unscale(x_);
    seen_.gain = 1;
    seen_.unit = 1;
  }

  // Tells a monitor of ours how the solve ended.
  template <class B>
  void conclude([[maybe_unused]] const B& b, [[maybe_unused]] vector& r,
                [[maybe_unused]] vector& spare) {
    end_rescaling();
    Real true_norm = seen_.first_norm;
    if constexpr (traits::reports) true_norm = has_started_ ? residual(b, r, spare) : true_norm;
    conclude(true_norm, seen_.failure);
  }

  void conclude([[maybe_unused]] Real true_norm, [[maybe_unused]] solver_status failure) {
    if constexpr (traits::is_spread) ranks_.together([&] { context_.wait(); });
    if constexpr (traits::reports) as_monitor(&monitor_)->conclude(true_norm, failure);
  }

 private:
  typename traits::part make_part(std::size_t size) const {
    if constexpr (traits::is_unseen) {
      return typename traits::part(make_scratch<V>(context_, size));
    } else {
      typename traits::part fresh;
      allocate_unfilled(fresh, size);
      fill_elements(context_, fresh, V{});  // A user's operator may leave some rows alone.
      return fresh;
    }
  }

  Real solution_unit() const { return seen_.gain * seen_.unit; }

  operator_sizes<Real> measure_operators(const vector& r, vector& spare) {
    multiply(M_, r, spare);
    vector image = make_vector();
    multiply(spare, image);
    return {blas::nrm2(exec_, spare), blas::nrm2(exec_, image)};
  }

  // Brings r and A M near 1, by powers of two. Returns whether either was far from that.
  // It does nothing if x would then leave its range.
  template <class Measure>
  bool rescale(vector& r, Real norm, Measure measure) {
    const Real per_unit = reciprocal_power_of_two(norm);
    blas::scal(exec_, r, per_unit);
    const operator_sizes<Real> sizes = measure();
    const Real gain = reciprocal_power_of_two(sizes.product);
    const Real per_solution_unit = per_unit / gain;
    seen_.is_rescaled = true;
    if (!has_headroom(blas::nrmmax(exec_, x_), per_solution_unit)) {
      blas::scal(exec_, r, 1 / per_unit);
      if constexpr (traits::fuses) seen_.scale = per_unit;
      return false;
    }
    seen_.gain = gain;
    seen_.unit = 1 / per_unit;
    // Half of the preconditioner's scale goes to the norms, and half to the products with it.
    if constexpr (traits::fuses)
      seen_.scale = reciprocal_power_of_two(std::sqrt(std::sqrt(sizes.preconditioner)));
    blas::scal(exec_, x_, per_solution_unit);
    return is_extreme(norm) || is_extreme(sizes.preconditioner) || is_extreme(sizes.product);
  }

  // A residual that has peaked far above its start keeps that peak's rounding error, so it may meet
  // the tolerance where the true one does not. If so, the monitor is shown the true one.
  template <class B>
  bool has_drifted([[maybe_unused]] const B& b, [[maybe_unused]] vector& r,
                   [[maybe_unused]] vector& spare) {
    if constexpr (Scalars<V>::restarts && traits::tests_itself) {
      if (options_.keeps_residual || !monitor_.converged() ||
          peak_ <= 100 * seen_.first_norm * seen_.unit)
        return false;
      const Real norm = true_residual(b, r, spare);
      return norm > 10 * seen_.tolerance && restarts_.allow(norm) && !ask_monitor(r, norm);
    } else {
      return false;
    }
  }

  bool is_worth_going_on(const vector& r, Real true_norm) {
    if (true_norm == 0 && ask_monitor(r, true_norm)) seen_.failure = solver_status::running;
    return true_norm != 0 && is_finite(true_norm);
  }

  // Forgets the Krylov space.
  bool begin_again(const vector& r) {
    seen_.first_norm = blas::nrm2(exec_, r);
    seen_.scalars = first_scalars;
    seen_.stop_at = SIZE_MAX;
    seen_.stopped_halfway = false;
    peak_ = 0;
    seen_.failure = solver_status::running;
    iteration_ = queued_ = counted_ = look_at_ = 0;
    store_state();
    return true;
  }

  void store_state() { context_.transfer(state_.data(), &seen_, state_.size() * sizeof(State)); }

  template <class Step>
  fused_step<Step, V, State> with_scalars() const {
    return {nullptr, iteration_, backwards_, seen_.scalars, {seen_.scale}};
  }

  // For a state that the host keeps: run() does the step's work and returns its sum, if any.
  template <class Step, class Run>
  void finish_here(Run run) {
    if (iteration_ >= seen_.stop_at) return;
    if constexpr (std::is_void_v<decltype(run())>) {
      run();
    } else {
      Step::finish(solver_control<State>{seen_, seen_.scalars, iteration_}, run());
    }
  }

  bool ask_monitor([[maybe_unused]] const vector& r, [[maybe_unused]] Real norm) {
    if constexpr (traits::tests_itself) {
      return decide([&] { return monitor_.record(norm); });
    } else {
      if (seen_.unit == 1 && seen_.gain == 1) return show_monitor(r);
      // It may look at x too.
      vector given = make_vector(r.size());
      blas::axpby(exec_, r, r, given, V(seen_.unit), V(0));
      unscale(x_);
      const bool finished = show_monitor(given);
      blas::scal(exec_, x_, 1 / solution_unit());
      return finished;
    }
  }

  bool show_monitor(const vector& r) {
    return decide([&]() -> bool {
      if constexpr (takes_policy<Monitor, Policy, const vector>) {
        return monitor_.finished(exec_, r);
      } else {
        bool finished = false;
        context_.call_out([&] { finished = monitor_.finished(r); });
        return finished;
      }
    });
  }

  // Passes the queued iterations' results to the monitor, and says whether the solve is over.
  bool look(const vector& r) {
    constexpr bool replays_halves = State::checks == checks::halfway_too && traits::tests_itself;
    state();
    for (; counted_ < smaller(queued_, seen_.stop_at); ++counted_) {
      if (replays_halves) ask_monitor(r, seen_.halfway_norm(counted_));
      if (State::checks != checks::before_counting) ++monitor_;
      has_moved_ = true;
      peak_ = larger(peak_, seen_.norm(counted_));
      if (ask_monitor(r, seen_.norm(counted_))) {
        seen_.failure = solver_status::running;  // Nothing after this iteration counts.
        return true;
      }
      if (State::checks == checks::before_counting) ++monitor_;
    }
    if (replays_halves && seen_.stopped_halfway) ask_monitor(r, seen_.halfway_norm(counted_));
    return seen_.stop_at <= queued_;
  }

  // Looking stalls the GPU, and queuing too far wastes launches; half the iterations so far
  // keeps both small. A resident kernel ends with the solve.
  std::size_t iterations_to_queue() const {
    if constexpr (traits::queues && traits::keeps_state_nearby) {
      if (options_.waits) return 1;
      const std::size_t left = monitor_.iteration_limit() - monitor_.iteration_count() +
                               (State::checks == checks::before_counting ? 1 : 0);
      if (is_resident_) return smaller(left, State::most_queued);
      const std::size_t wanted = smaller(left, std::clamp<std::size_t>(queued_ / 2, 2, 32));
      return queued_ < iterations_before_encoding
                 ? smaller(wanted, iterations_before_encoding - queued_)
                 : wanted;
    } else {
      return 1;
    }
  }

  const char* function_;
  Policy& exec_;
  const Matrix& A_;
  const Preconditioner& M_;
  X& x_;
  Monitor& monitor_;
  run_options options_;
  Context context_;
  mutable ranks_t<X> ranks_;
  scratch<State, Context> state_;
  traced_range trace_;
  kernel_chain chain_ = kernel_chain::begin_if(traits::is_unseen && !traits::is_spread);
  State seen_;  // The host's copy, which may be the only one.
  std::optional<std::conditional_t<traits::fuses_product, solver_product<Context, Matrix>, int>>
      product_;
  bool has_started_ = false, is_resident_ = false, backwards_ = false;
  bool has_moved_ = false;
  Real peak_ = 0;  // The largest residual norm in this Krylov space.
  restart_budget<Real> restarts_;
  std::size_t iteration_ = 0, queued_ = 0, counted_ = 0, look_at_ = 0;
};

CUSP_NAMESPACE_END

/// CUSP's solver headers declare this name, and programs rely on it.
namespace blas = cusp::blas;
