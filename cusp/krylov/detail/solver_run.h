// One call of a Krylov solver: its checks, work vectors, steps, stopping test and verdict.
#pragma once

#include <cusp/krylov/detail/solver_checks.h>
#include <cusp/system/trace.h>

#include <algorithm>
#include <optional>

#if CUSP_HAS_KERNELS
#  include <cusp/krylov/detail/resident_run.h>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

struct run_options {
  bool is_square = true;
  bool waits = false;         // The host needs each iteration's scalars.
  bool holds_product = true;  // Or else the solver multiplies by itself.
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

  Scalars<V>& first_scalars() { return seen_.scalars; }

  // Sets r = b - A x and says whether there is work to do.
  template <class B>
  bool start(const B& b, vector& r, vector& spare) {
    return start(b, r, spare, [&](Real norm) { return ask_monitor(r, norm); });
  }

  template <class B, class Ask>
  bool start(const B& b, vector& r, vector& spare, Ask is_finished) {
    if (blas::nrm2(exec_, b) == 0) blas::fill(exec_, x_, 0);
    if constexpr (traits::fuses_product) {
      if (options_.holds_product && A_.num_rows != 0 && A_.num_cols != 0)
        product_.emplace(function_, context_, A_);
    }
    const Real norm = seen_.first_norm = residual(b, r, spare);
    if (is_finished(norm)) return false;
    if (norm == 0 || !is_finite(norm)) {
      if (norm != 0) seen_.failure = solver_status::not_finite;
      return false;
    }
    if constexpr (traits::fuses) {
      const int widest = std::numeric_limits<Real>::max_exponent - 2;
      seen_.scale = std::ldexp(Real(1), -std::clamp(std::ilogb(norm), -widest, widest));
    }
    if constexpr (traits::tests_itself) seen_.tolerance = monitor_.tolerance();
    store_state();
    return has_started_ = true;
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
      if (product_) return product_->multiply(raw_cbegin(x), store_row{raw_begin(y)});
    }
    multiply(A_, x, y);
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
      product_->multiply(raw_cbegin(x),
                         fused{{state_.data(), iteration_}, raw_cbegin(other), raw_begin(y)});
    } else if constexpr (traits::fuses && is_distributed<Matrix> &&
                         traits::template applies_unseen<Matrix>) {
      finish_here<Step>([&] {
        const hosted_step<fused> step{
            {with_scalars<Step>(), raw_cbegin(other.local), raw_begin(y.local)}};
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

  // Tells a monitor of ours how the solve ended.
  template <class B>
  void conclude([[maybe_unused]] const B& b, [[maybe_unused]] vector& r,
                [[maybe_unused]] vector& spare) {
    Real true_norm = seen_.first_norm;
    if constexpr (traits::reports) true_norm = has_started_ ? residual(b, r, spare) : true_norm;
    conclude(true_norm, seen_.failure);
  }

  void conclude([[maybe_unused]] Real true_norm, [[maybe_unused]] solver_status failure) {
    if constexpr (traits::is_spread) ranks_.together([&] { context_.wait(); });
    if constexpr (traits::reports) {
      as_monitor(&monitor_)->conclude(static_cast<typename Monitor::Real>(true_norm), failure);
    }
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
    return decide([&]() -> bool {
      if constexpr (traits::tests_itself) {
        return monitor_.record(norm);
      } else if constexpr (takes_policy<Monitor, Policy, const vector>) {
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
      if (ask_monitor(r, seen_.norm(counted_))) return true;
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
  State seen_;  // The host's copy, which may be the only one.
  std::optional<std::conditional_t<traits::fuses_product, solver_product<Context, Matrix>, int>>
      product_;
  bool has_started_ = false, is_resident_ = false, backwards_ = false;
  std::size_t iteration_ = 0, queued_ = 0, counted_ = 0, look_at_ = 0;
};

CUSP_NAMESPACE_END

/// CUSP's solver headers declare this name, and programs rely on it.
namespace blas = cusp::blas;
