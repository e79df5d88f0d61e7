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

template <class Matrix, class X, class B, class Preconditioner>
void require_square_system(const char* function, const Matrix& A, const X& x, const B& b,
                           const Preconditioner& M) {
  const std::size_t order = A.num_rows;
  if (A.num_cols != order)
    fail(function, "the matrix must be square, but is ", order, " x ", A.num_cols);
  if (x.size() != order || b.size() != order) {
    fail(function, "the matrix has order ", order, " but x has ", x.size(), " elements and b has ",
         b.size());
  }
  const bool has_shape = M.num_rows != 0 || M.num_cols != 0 || is_diagonal<Preconditioner>;
  if (has_shape && (M.num_rows != order || M.num_cols != order)) {
    fail(function, "the matrix has order ", order, " but the preconditioner is ", M.num_rows, " x ",
         M.num_cols);
  }
  if (overlap(x, b)) fail(function, "x and b share memory");
}

template <template <class> class Scalars, class Policy, class Matrix, class X, class Monitor,
          class Preconditioner>
class solver_run : public solver_traits<Policy, Matrix, X, Monitor, Preconditioner> {
  using traits = typename solver_run::solver_traits;
  using V = typename traits::value_type;
  using Real = real_t<V>;
  using Context = typename traits::context_type;
  using State = solver_state<Scalars<V>, Real>;

 public:
  using vector = typename traits::vector;

  template <class B>
  solver_run(const char* function, Policy& exec, const Matrix& A, X& x, const B& b,
             Monitor& monitor, const Preconditioner& M)
      : function_(function),
        exec_(exec),
        A_(A),
        x_(x),
        monitor_(monitor),
        context_(context_for<Matrix, X, B, Preconditioner>(function, exec)),
        state_(context_, 1) {
    require_square_system(function, A, x, b, M);
  }

  // It is empty if not `needed`.
  vector make_vector(bool needed = true) const {
    const std::size_t size = needed ? A_.num_rows : 0;
    if constexpr (traits::is_unseen) {
      return vector(make_scratch<V>(context_, size));
    } else {
      vector fresh;
      allocate_unfilled(fresh, size);
      fill_elements(context_, fresh, V{});  // A user's operator may leave some rows alone.
      return fresh;
    }
  }

  // Sets r = b - A x and says whether there is work to do.
  template <class B>
  bool start(const B& b, vector& r, vector& spare) {
    if (blas::nrm2(exec_, b) == 0) blas::fill(exec_, x_, 0);
    const Real norm = residual(b, r, spare);
    if (ask_monitor(r, norm)) return false;
    if (norm == 0 || !is_finite(norm)) {
      if (norm != 0) seen_.failure = solver_status::not_finite;
      return false;
    }
    if constexpr (traits::fuses) {
      const int widest = std::numeric_limits<Real>::max_exponent - 2;
      seen_.scale = std::ldexp(Real(1), -std::clamp(std::ilogb(norm), -widest, widest));
    }
    if constexpr (traits::tests_itself) seen_.tolerance = monitor_.tolerance();
    if constexpr (traits::fuses_product) product_.emplace(function_, context_, A_);
    context_.transfer(state_.data(), &seen_, sizeof(State));
    return true;
  }

  // Begins the next iteration, or returns false. Those queued past the last one do nothing.
  bool next(const vector& r) {
    if (queued_ == look_at_) {
      if (queued_ != 0 && look(r)) return false;
      if constexpr (traits::fuses_product) {
        if (queued_ == iterations_before_encoding && !is_resident_) product_->encode();
      }
      look_at_ += iterations_to_queue();
    }
    iteration_ = queued_++;
    return true;
  }

  // Runs Iteration::apply(*this, arrays...) to the end of the solve. That calls nothing but apply
  // and multiply_and_apply, so a small system can run it inside one kernel.
  template <class Iteration, class... Arrays>
  void repeat(const vector& r, Arrays&... arrays) {
#if CUSP_HAS_KERNELS
    if constexpr (traits::fuses_product && std::is_same_v<Context, cuda_context>) {
      const auto rows = product_->plain_rows();
      is_resident_ = is_small_and_even(context_, rows);
      for (; is_resident_ && next(r); queued_ = look_at_) {
        run_resident<Iteration, V>(context_, rows, state_.data(), iteration_, look_at_,
                                   prefix(arrays, arrays.size())...);
      }
    }
#endif
    while (!is_resident_ && next(r)) Iteration::apply(*this, arrays...);
  }

  template <class Step, class... Operands>
  void apply(const Operands&... operands) {
    if constexpr (traits::fuses) {
      for_each_element(
          context_, fused_step<Step, V, State>{state_.data(), iteration_, backwards_ = !backwards_},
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

  // y = A x, and then the step on x and y.
  template <class Step>
  void multiply_and_apply(const vector& x, vector& y) {
    backwards_ = false;
    if constexpr (traits::fuses_product) {
      product_->multiply(
          raw_cbegin(x),
          fused_row_step<Step, V, State>{{state_.data(), iteration_}, raw_cbegin(x), raw_begin(y)});
    } else {
      cusp::multiply(exec_, A_, x, y);
      apply<Step>(reads(x), reads(y));
    }
  }

  // Tells a monitor of ours how the solve ended.
  template <class B>
  void conclude([[maybe_unused]] const B& b, [[maybe_unused]] vector& r,
                [[maybe_unused]] vector& spare) {
    if constexpr (!std::is_null_pointer_v<decltype(as_monitor(&monitor_))>) {
      const Real norm =
          queued_ == 0 ? static_cast<Real>(blas::nrm2(exec_, r)) : residual(b, r, spare);
      as_monitor(&monitor_)->conclude(static_cast<typename Monitor::Real>(norm), seen_.failure);
    }
  }

 private:
  // x goes through `spare` because an operator may take nothing but a work vector.
  template <class B>
  Real residual(const B& b, vector& r, vector& spare) {
    blas::copy(exec_, x_, spare);
    cusp::multiply(exec_, A_, spare, r);
    blas::axpby(exec_, b, r, r, V(1), V(-1));
    return blas::nrm2(exec_, r);
  }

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
    if constexpr (traits::fuses) seen_ = fetch(context_, state_.data());
    for (; counted_ < smaller(queued_, seen_.stop_at); ++counted_) {
      ++monitor_;
      if (ask_monitor(r, seen_.norms[counted_ % most_queued])) return true;
    }
    return seen_.stop_at <= queued_;
  }

  // Looking stalls the GPU, and queuing too far wastes launches; a quarter of the iterations so far
  // keeps both small.
  std::size_t iterations_to_queue() const {
    if constexpr (traits::is_unseen && !std::is_same_v<Context, cpu_context>) {
      const std::size_t left = monitor_.iteration_limit() - monitor_.iteration_count();
      if (is_resident_) return smaller(left, most_queued);  // Its kernel ends with the solve.
      const std::size_t wanted = smaller(left, std::clamp<std::size_t>(queued_ / 4, 2, 32));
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
  X& x_;
  Monitor& monitor_;
  Context context_;
  scratch<State, Context> state_;
  State seen_;  // The host's copy, which is the only one if steps are not fused.
  std::optional<std::conditional_t<traits::fuses_product, solver_product<Context, Matrix>, int>>
      product_;
  bool is_resident_ = false, backwards_ = false;
  std::size_t iteration_ = 0, queued_ = 0, counted_ = 0, look_at_ = 0;
};

template <class Weights, class Vector>
struct weighted_at {
  Weights weights;
  Vector vector;
  CUSP_HOST_DEVICE iterator_value_t<Vector> operator()(std::ptrdiff_t i) const {
    return times<iterator_value_t<Vector>>{}(weights[i], vector[i]);
  }
};

// M r as an array: r itself, an array that is computed as it is read, or else `stored`.
template <class Run, class Preconditioner, class Vector>
decltype(auto) preconditioned([[maybe_unused]] const Preconditioner& M,
                              [[maybe_unused]] const Vector& r,
                              [[maybe_unused]] const Vector& stored) {
  if constexpr (Run::skips_preconditioner) {
    return r;
  } else if constexpr (Run::fuses_preconditioner) {
    using at = weighted_at<decltype(raw_cbegin(M.reciprocals())), decltype(raw_cbegin(r))>;
    return tabulated(r.size(), at{raw_cbegin(M.reciprocals()), raw_cbegin(r)});
  } else {
    return stored;
  }
}

}  // namespace detail
CUSP_NAMESPACE_END

/// CUSP's solver headers declare this name, and programs rely on it.
namespace blas = cusp::blas;
