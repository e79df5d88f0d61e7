// One call of a Krylov solver, from its first residual to its verdict. It joins these parts:
//
//   solver_system.h, distributed_system.h  the operands and the work vectors
//   solver_matrix.h                        SpMV with an epilogue
//   step_runners.h                         the scalars, and the steps that use them
//   iteration_queue.h                      the stopping test
//   resident_run.h                         all of the iterations in one kernel
//
// restarting_run.h adds rescaling and restarts.
#pragma once

#include <cusp/detail/backend/pooled_arrays.h>
#include <cusp/krylov/detail/distributed_system.h>
#include <cusp/krylov/detail/iteration_queue.h>
#include <cusp/krylov/detail/scaling.h>
#include <cusp/krylov/detail/step_runners.h>

#include <optional>

#if CUSP_HAS_KERNELS
#  include <cusp/krylov/detail/resident_run.h>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

struct run_options {
  bool is_square = true;
  bool waits = false;           // The host needs each iteration's scalars.
  bool keeps_residual = false;  // Other systems follow r, so a restart must not replace it.
};

template <template <class> class Scalars, class Policy, class Matrix, class X, class Monitor,
          class Preconditioner, class... Others>
class solver_run : public system_for<Policy, Matrix, X, Monitor, Preconditioner, Others...> {
 protected:
  using System = system_for<Policy, Matrix, X, Monitor, Preconditioner, Others...>;
  using V = typename System::value_type;
  using Real = real_t<V>;
  using State = solver_state<Scalars<V>, Real>;

 public:
  using System::context, System::exec, System::monitor;
  using typename System::vector;
  using checked_matrix = solver_matrix<typename System::context_type, Matrix, System::fuses_spmv>;

  Scalars<V> first_scalars{};  // What each Krylov space begins with.

  // Runs that advance together pass a `shared` matrix, and have checked the preconditioner.
  template <class B>
  solver_run(const char* function, Policy& policy, const Matrix& matrix, X& solution, const B& b,
             Monitor& stopping_rule, const Preconditioner& inverse, run_options options = {},
             checked_matrix* shared = nullptr)
      : System(policy, matrix, solution, stopping_rule, inverse,
               context_for<Matrix, X, B, Preconditioner, Others...>(function, policy)),
        function_(function),
        options_(options),
        matrix_(shared) {
    System::check(function, b, options.is_square);
    if (shared != nullptr) return;
    matrix_ = &own_matrix_.emplace(function, context, matrix);
    if (!is_distributed<X>) require_safe_indices(function, context, inverse);
    if constexpr (System::is_trusted)
      matrix_->borrow(context, borrower::from(std::addressof(inverse)));
  }

  vector make_vector(std::optional<std::size_t> size = {}) const {
    return System::make_vector(size.value_or(this->A.num_rows));
  }

  template <class... Vectors>
  void clear(Vectors&... vectors) const {
    this->ranks.attempt([&] { (fill_elements(context, local_part(vectors), V{}), ...); });
  }

  // Where precondition(given, ...) leaves its result: in `given` itself if M is the identity.
  class preconditioned_vector {
   public:
    preconditioned_vector(const solver_run& run, vector& given)
        : stored_(run.make_vector(System::skips_preconditioner ? 0 : given.size())),
          given_(given) {}
    vector& operator*() { return System::skips_preconditioner ? given_ : stored_; }

   private:
    vector stored_;
    vector& given_;
  };

  // Sets r = b - A x and says whether there is work to do.
  template <class B>
  bool start(const B& b, vector& r, vector& spare) {
    return start(b, r, spare, [&](Real norm) { return ask_monitor(r, norm); });
  }

  // As start, where is_finished(norm) asks the monitor.
  template <class B, class Ask>
  bool start(const B& b, vector& r, vector& spare, Ask is_finished) {
    const auto b_norm = blas::nrm2(exec, b);
    require_in_range<Real>(function_, b_norm);
    if (b_norm == 0) blas::fill(exec, this->x, 0);
    const Real norm = state_.first_norm = residual(b, r, spare);
    if constexpr (is_derived_monitor<Monitor>)
      monitor_access::begin(monitor, exec, b, b_norm, norm);
    if (is_finished(norm) || norm == 0) return false;
    if (!is_finite(norm)) {
      state_.failure = solver_status::not_finite;
      return false;
    }
    if (System::fuses_blas) state_.scale = reciprocal_power_of_two(norm);
    // The steps know only the plain norm, so they leave a scaled one to the monitor.
    if constexpr (System::fuses_monitor)
      state_.tolerance = monitor.scales_rows() ? 0 : monitor.tolerance();
    state_.scalars = first_scalars;
    steps_.store();
    return has_started_ = true;
  }

  // Whether iterations may be queued past the last one, which must then cost little.
  bool queues_ahead() const {
    return System::is_trusted && (is_on_gpu_ || is_distributed<X>) &&
           operator_cost::is_cheap(this->M) && !is_watched();
  }

  // Whether code of the user's sees each iteration of a solve that is trusted all the same.
  bool is_watched() const {
    if constexpr (System::fuses_monitor) {
      return monitor_access::reads_x(monitor) || is_matrix_free();
    } else {
      return true;
    }
  }

  bool is_matrix_free() const {
    if constexpr (may_lack_entries) {
      return this->A.callable != nullptr;
    } else {
      return false;
    }
  }

  // Begins the next iteration, or returns false. Those queued past the last one do nothing.
  [[gnu::noinline]] bool next(const vector& r) {
    if (queue_.queued == queue_.batch_end) {
      const bool has_halves = State::checks == checks::halfway_too && System::fuses_monitor;
      const auto is_finished = [&](Real norm) { return ask_monitor(r, norm); };
      if (queue_.queued != 0 && !std::exchange(has_looked_early_, false)) fetch_state();
      if (queue_.queued != 0 && queue_.report(state_, monitor, has_halves, is_finished))
        return false;
      consider_encoding(queue_.queued);
      queue_.batch_end += next_batch();
    }
    steps_.iteration = queue_.queued++;
    return true;
  }

  // Whether the residual that was just reported ends the solve, which spares a costly
  // preconditioner. The host's wait moves here, so no later step of the iteration may stop it.
  bool has_last_residual() {
    if (!System::fuses_monitor || queues_ahead() || queue_.queued != queue_.batch_end) return false;
    has_looked_early_ = true;
    return fetch_state().stop_at <= queue_.queued;
  }

  void consider_encoding(std::size_t iterations) {
    if (iterations == encoding_time() && !is_resident_) matrix_->encode(context);
  }

  // Runs Iteration::apply(*this, arrays...) to the end of the solve. That calls only the members
  // that resident_run has too, so a small system can run it inside one kernel.
  template <class Iteration, class... Arrays>
  void repeat(const vector& r, Arrays&... arrays) {
#if CUSP_HAS_KERNELS
    if constexpr (may_reside<System, Iteration, Preconditioner> &&
                  (System::fuses_monitor || State::checks != checks::halfway_too)) {
      is_resident_ = !is_matrix_free() && has_weights(this->M) && matrix_->fits_one_kernel(context);
      for (; is_resident_ && next(r); queue_.queued = queue_.batch_end) {
        run_resident<Iteration, V>(context, matrix_->rows, weights_of(this->M), steps_.stored(),
                                   steps_.iteration, queue_.batch_end,
                                   prefix(arrays, arrays.size())...);
      }
    }
#endif
    while (!is_resident_ && next(r)) Iteration::apply(*this, arrays...);
  }

  template <class Step, class... Operands>
  void apply(const Operands&... operands) {
    steps_.template apply<Step>(operands...);
  }

  // to = A from.
  void multiply(const vector& from, vector& to) {
    if constexpr (may_lack_entries) {
      if (is_matrix_free()) {
        this->apply_operator(*this->A.callable, from, to);
        return apply_gain(to);
      }
    }
    if constexpr (System::fuses_spmv) {
      if (from.size() == 0 || to.size() == 0) return fill_elements(context, to, V{});
      matrix_->encoding().template multiply<V>(context, matrix_->rows, raw_cbegin(from),
                                               storing_epilogue(raw_cbegin(from), raw_begin(to)));
    } else {
      this->apply_operator(this->A, from, to);
    }
    apply_gain(to);
  }

  // to = A from, and then the step on `other` and `to`.
  template <class Step>
  void multiply_and_apply(const vector& from, vector& to, const vector& other) {
    if constexpr (may_lack_entries) {
      if (is_matrix_free()) {
        multiply(from, to);
        return apply<Step>(reads(other), reads(to));
      }
    }
    if constexpr (System::fuses_spmv) {
      matrix_->template multiply_in_iteration<V>(
          context, raw_cbegin(from),
          steps_.template epilogue<Step>(raw_cbegin(other), raw_begin(to)));
    } else if constexpr (System::fuses_blas && is_distributed<Matrix> &&
                         System::template trusts<Matrix>) {
      steps_.template multiply_and_apply<Step>(raw_cbegin(from.local), raw_begin(to.local),
                                               raw_cbegin(other.local));
    } else {
      multiply(from, to);
      apply<Step>(reads(other), reads(to));
    }
  }

  // z = M r, where z is a preconditioned_vector of r.
  void precondition([[maybe_unused]] const vector& r, [[maybe_unused]] vector& z) {
    if constexpr (!System::skips_preconditioner) this->apply_operator(this->M, r, z);
  }

  // Gives a product with A, or with its adjoint, the scale of the system that is being solved.
  template <class Array>
  void apply_gain(Array& y) const {
    if (state_.gain != 1) blas::scal(exec, y, state_.gain);
  }

  // Gives an array that is in the units of the rescaled system's solution those of x.
  template <class Array>
  void unscale(Array& y) const {
    if (state_.gain * state_.unit != 1) blas::scal(exec, y, state_.gain * state_.unit);
  }

  // Follows the step that reports halfway, for a monitor that must see the vector.
  void check_halfway(const vector& r) {
    if (System::fuses_monitor || steps_.iteration >= fetch_state().stop_at || !ask_monitor(r, 0))
      return;
    state_.stop_at = steps_.iteration;
    state_.stopped_halfway = true;
    steps_.store();
  }

  // Waits for the steps that are queued.
  State& fetch_state() {
    if (has_started_) steps_.fetch();
    return state_;
  }

  // The state as of the last call of fetch_state() or next().
  const State& last_state() const { return state_; }

  // Whether the current iteration ran to its end, as of fetch_state().
  bool completed_iteration() const { return steps_.iteration < state_.stop_at; }

  // Sets r = b - A x and returns its norm. x goes through `spare` because an operator may take
  // nothing but a work vector.
  template <class B>
  Real residual(const B& b, vector& r, vector& spare) {
    blas::copy(exec, this->x, spare);
    multiply(spare, r);
    blas::axpby(exec, b, r, r, V(1), V(-1));
    if constexpr (is_derived_monitor<Monitor>) monitor_access::see_residual(monitor, exec, r);
    return blas::nrm2(exec, r);
  }

  // As residual, for the system as it was given. That ends any rescaling.
  template <class B>
  Real true_residual(const B& b, vector& r, vector& spare) {
    end_rescaling();
    return residual(b, r, spare);
  }

  // Computes the true residual, if the monitor is ours, and tells it how the solve ended.
  template <class B>
  void conclude(const B& b, vector& r, vector& spare) {
    end_rescaling();
    const bool has_moved = is_derived_monitor<Monitor> && has_started_;
    conclude(has_moved ? residual(b, r, spare) : state_.first_norm, state_.failure);
  }

  void conclude([[maybe_unused]] Real true_norm, [[maybe_unused]] solver_status failure) {
    System::finish();
    if constexpr (is_derived_monitor<Monitor>)
      monitor_access::conclude(monitor, true_norm, failure);
  }

 protected:
  // Says whether the residual r, of the given norm, ends the solve.
  bool ask_monitor([[maybe_unused]] const vector& r, [[maybe_unused]] Real norm) {
    if constexpr (System::fuses_monitor) {
      monitor_access::see_residual(monitor, exec, r, state_.unit);
      const auto record = [&] { return monitor_access::record(monitor, norm); };
      return monitor_access::reads_x(monitor) ? decide_with_true_x(record) : this->decide(record);
    } else {
      const vector* shown = &r;
      const auto show = [&] { return is_finished_with(monitor, exec, context, *shown); };
      if (state_.unit == 1 && state_.gain == 1) return this->decide(show);
      // A user's monitor may read x as well as r, so both return to the given system's scale.
      vector given = make_vector(r.size());
      blas::axpby(exec, r, r, given, V(state_.unit), V(0));
      shown = &given;
      return decide_with_true_x(show);
    }
  }

  template <class Ask>
  bool decide_with_true_x(Ask ask) {
    const Real factor = state_.gain * state_.unit;
    unscale(this->x);
    const bool finished = this->decide(ask);
    if (factor != 1) blas::scal(exec, this->x, 1 / factor);
    return finished;
  }

  const char* function_;
  run_options options_;
  traced_range trace_{function_};
  std::conditional_t<System::fuses_blas && !is_distributed<X>, device_steps<System, State>,
                     host_steps<System, State>>
      steps_{*this};
  State& state_ = steps_.state;
  iteration_queue<State> queue_;
  bool has_started_ = false;

 private:
  static constexpr bool is_on_gpu_ = !std::is_same_v<typename System::context_type, cpu_context>;
  static constexpr bool may_lack_entries = std::is_base_of_v<may_be_matrix_free, Matrix>;

  static auto storing_epilogue([[maybe_unused]] const V* from, V* to) {
    using Step = typename Scalars<V>::only_epilogue;
    if constexpr (std::is_void_v<Step>) {
      return store_row{to};
    } else {
      return fused_epilogue<Step, V, State>{{nullptr, 0}, from, to, 1};
    }
  }

  void end_rescaling() {
    unscale(this->x);
    state_.gain = state_.unit = 1;
  }

  // Under a strong preconditioner, a solve that has got that far is mostly near its end.
  std::size_t encoding_time() const {
    const bool is_strong = is_library_operator<Preconditioner> && !operator_cost::is_cheap(this->M);
    return (is_strong ? 4 : 1) * iterations_before_encoding;
  }

  std::size_t next_batch() const {
    if constexpr (System::is_trusted && !is_distributed<X>) {
      if (options_.waits || monitor.scales_rows() || is_watched()) return 1;
      if (queues_ahead()) return queue_.next_batch(monitor, is_resident_);
      if (is_on_gpu_ && operator_cost::is_ours(this->M))
        return queue_.surely_needed(monitor, encoding_time());
    }
    return 1;
  }

  kernel_chain chain_ = kernel_chain::begin_if(System::is_trusted && !is_distributed<X>);
  decltype(reuse_temporaries(std::declval<typename System::context_type>())) temporaries_ =
      reuse_temporaries(context);
  std::optional<checked_matrix> own_matrix_;
  checked_matrix* matrix_;
  bool is_resident_ = false;
  bool has_looked_early_ = false;
};

CUSP_NAMESPACE_END

/// CUSP's solver headers declare this name, and programs rely on it.
namespace blas = cusp::blas;
