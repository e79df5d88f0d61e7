// One call of a Krylov solver: its checks, work vectors, steps, stopping test and verdict.
#pragma once

#include <cusp/krylov/detail/solver_traits.h>

#include <algorithm>
#include <optional>

#if CUSP_HAS_KERNELS
#  include <cusp/krylov/detail/resident_run.h>
#endif

CUSP_NAMESPACE_BEGIN
namespace detail {

template <class Operator>
void require_shape(const char* function, const char* name, const Operator& M, std::size_t rows,
                   std::size_t columns) {
  const bool has_shape = M.num_rows != 0 || M.num_cols != 0 || is_diagonal<Operator>;
  if (has_shape && (M.num_rows != rows || M.num_cols != columns)) {
    fail(function, name, " is ", M.num_rows, " x ", M.num_cols, " but must be ", rows, " x ",
         columns);
  }
}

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
        state_(context_, 1) {
    if (options.is_square) require_square(function, A);
    if (x.size() != A.num_cols || b.size() != A.num_rows) {
      if (!options.is_square)
        fail(function, "the matrix is ", A.num_rows, " x ", A.num_cols, " but x has ", x.size(),
             " elements and b has ", b.size());
      fail(function, "the matrix has order ", A.num_rows, " but x has ", x.size(),
           " elements and b has ", b.size());
    }
    require_shape(function, "the preconditioner", M, A.num_cols, A.num_cols);
    if (overlap(x, b)) fail(function, "x and b share memory");
  }

  const Context& context() const { return context_; }

  vector make_vector() const { return make_vector(A_.num_rows); }

  vector make_vector(std::size_t size) const {
    if constexpr (traits::is_unseen) {
      return vector(make_scratch<V>(context_, size));
    } else {
      vector fresh;
      allocate_unfilled(fresh, size);
      fill_elements(context_, fresh, V{});  // A user's operator may leave some rows alone.
      return fresh;
    }
  }

  template <class... Vectors>
  void clear(Vectors&... vectors) const {
    (fill_elements(context_, vectors, V{}), ...);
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
    context_.transfer(state_.data(), &seen_, sizeof(State));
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
    if constexpr (traits::fuses) {
      backwards_ = !backwards_;
      for_each_element(context_, fused_step<Step, V, State>{state_.data(), iteration_, backwards_},
                       operands...);
    } else if (iteration_ < seen_.stop_at) {
      const auto call = [&] {
        return Step::apply(array_blas<V, Policy>{exec_}, seen_.scalars, operands.array...);
      };
      if constexpr (std::is_void_v<decltype(call())>) {
        call();
      } else {
        Step::finish(solver_control<State>{seen_, seen_.scalars, iteration_}, call());
      }
    }
  }

  // y = A x.
  void multiply(const vector& x, vector& y) {
    if constexpr (traits::fuses_product) {
      if (product_) return product_->multiply(raw_cbegin(x), store_row{raw_begin(y)});
    }
    cusp::multiply(exec_, A_, x, y);
  }

  // y = A x, and then the step on `other` and y.
  template <class Step>
  void multiply_and_apply(const vector& x, vector& y, const vector& other) {
    backwards_ = false;
    if constexpr (traits::fuses_product) {
      product_->multiply(raw_cbegin(x),
                         fused_row_step<Step, V, State>{
                             {state_.data(), iteration_}, raw_cbegin(other), raw_begin(y)});
    } else {
      multiply(x, y);
      apply<Step>(reads(other), reads(y));
    }
  }

  // z = M r, where z is a preconditioned_vector of r.
  void precondition([[maybe_unused]] const vector& r, [[maybe_unused]] vector& z) {
    if constexpr (!traits::skips_preconditioner) cusp::multiply(exec_, M_, r, z);
  }

  // Follows the step that reports halfway, for a monitor that must see the vector.
  void check_halfway([[maybe_unused]] const vector& r) {
    if constexpr (!traits::tests_itself) {
      if (iteration_ >= state().stop_at || !ask_monitor(r, 0)) return;
      seen_.stop_at = iteration_, seen_.stopped_halfway = true;
      context_.transfer(state_.data(), &seen_, sizeof(State));
    }
  }

  // After the steps that are queued.
  const State& state() {
    if (traits::fuses && has_started_) seen_ = fetch(context_, state_.data());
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
    if constexpr (traits::reports) {
      conclude(has_started_ ? residual(b, r, spare) : seen_.first_norm, seen_.failure);
    }
  }

  void conclude([[maybe_unused]] Real true_norm, [[maybe_unused]] solver_status failure) {
    if constexpr (traits::reports) {
      as_monitor(&monitor_)->conclude(static_cast<typename Monitor::Real>(true_norm), failure);
    }
  }

 private:
  bool ask_monitor([[maybe_unused]] const vector& r, [[maybe_unused]] Real norm) {
    if constexpr (traits::tests_itself) {
      return monitor_.record(norm);
    } else if constexpr (takes_policy<Monitor, Policy, const vector>) {
      return monitor_.finished(exec_, r);
    } else {
      bool finished = false;
      context_.call_out([&] { finished = monitor_.finished(r); });
      return finished;
    }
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
    if constexpr (traits::queues) {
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
  scratch<State, Context> state_;
  State seen_;  // The host's copy, which is the only one if steps are not fused.
  std::optional<std::conditional_t<traits::fuses_product, solver_product<Context, Matrix>, int>>
      product_;
  bool has_started_ = false, is_resident_ = false, backwards_ = false;
  std::size_t iteration_ = 0, queued_ = 0, counted_ = 0, look_at_ = 0;
};

}  // namespace detail
CUSP_NAMESPACE_END

/// CUSP's solver headers declare this name, and programs rely on it.
namespace blas = cusp::blas;
