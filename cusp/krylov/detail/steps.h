// How a solver's steps are written once and run in two ways.
//
// A step is a struct with `apply(blas, scalars, vectors...)`, written in BLAS calls, and, if that
// returns a sum, `finish(control, sum)`. Normally `vectors` are single elements and `blas` is
// element_blas, which makes the whole step one pass over memory. If the policy replaces a BLAS
// routine, they are whole arrays and `blas` is array_blas, which calls it.
#pragma once

#include <cusp/blas/blas.h>
#include <cusp/solver_status.h>

CUSP_NAMESPACE_BEGIN
namespace detail {

// The host queues at most so many iterations before it looks at their residuals.
constexpr std::size_t most_queued = 256;

// It lives beside the vectors, so that no step waits for the host.
template <class Scalars, class Real>
struct solver_state {
  using real = Real;

  Scalars scalars{};
  // A power of two that is applied to both sides of every inner product. It cancels in the ratios
  // that solvers take, and keeps squares in range however large or small b is.
  Real scale = 1;
  Real tolerance = -1;
  std::size_t stop_at = SIZE_MAX;  // Steps of this iteration and later ones do nothing.
  solver_status failure = solver_status::running;
  Real norms[most_queued] = {};
};

// What a step's finish() may do.
template <class State>
struct solver_control {
  State& state;
  decltype(State::scalars)& scalars;
  std::size_t iteration;

  // Abandons this iteration.
  CUSP_HOST_DEVICE void stop(solver_status failure) const {
    state.failure = failure;
    state.stop_at = iteration;
  }

  // Gives the iteration's residual. Its remaining steps still run.
  CUSP_HOST_DEVICE void report(typename State::real squared_norm) const {
    const auto norm = ::cuda::std::sqrt(squared_norm) / state.scale;
    state.norms[iteration % most_queued] = norm;
    if (norm <= state.tolerance || !is_finite(norm)) state.stop_at = iteration + 1;
  }
};

template <class V>
struct element_blas {
  real_t<V> scale;

  CUSP_HOST_DEVICE void copy(const V& x, V& y) const { y = x; }
  template <class Y>
  CUSP_HOST_DEVICE void axpy(const V& x, Y& y, const V& alpha) const {
    axpy_step<promoted_t<V, Y>>{alpha}(x, y);
  }
  CUSP_HOST_DEVICE void xpby(const V& x, V& y, const V& beta) const { y = x + beta * y; }
  CUSP_HOST_DEVICE V dotc(const V& x, const V& y) const {
    return cusp::conj(scale * x) * (scale * y);
  }
  CUSP_HOST_DEVICE real_t<V> squared_nrm2(const V& x) const { return squared_modulus(scale * x); }
};

template <class V, class Policy>
struct array_blas {
  Policy& exec;

  template <class X, class Y>
  void copy(const X& x, Y& y) const {
    blas::copy(exec, x, y);
  }
  template <class X, class Y>
  void axpy(const X& x, Y& y, const V& alpha) const {
    blas::axpy(exec, x, y, alpha);
  }
  template <class X, class Y>
  void xpby(const X& x, Y& y, const V& beta) const {
    blas::axpby(exec, x, y, y, V(1), beta);
  }
  template <class X, class Y>
  V dotc(const X& x, const Y& y) const {
    return blas::dotc(exec, x, y);
  }
  template <class X>
  real_t<V> squared_nrm2(const X& x) const {
    return squared_modulus(blas::nrm2(exec, x));
  }

  template <class Array>
  static constexpr bool is_replaced_on =
      is_replaced<hooks::copy_hook, Policy, const Array, Array> ||
      is_replaced<hooks::axpy_hook, Policy, const Array, Array, const V> ||
      is_replaced<hooks::axpby_hook, Policy, const Array, const Array, Array, const V, const V> ||
      is_replaced<hooks::dotc_hook, Policy, const Array, const Array> ||
      is_replaced<hooks::nrm2_hook, Policy, const Array>;
};

// A solver's step as the element-wise primitives take it.
template <class Step, class V, class State>
struct fused_step {
  State* state;
  std::size_t iteration;
  bool backwards = false;
  decltype(State::scalars) scalars = {};
  element_blas<V> blas = {};

  CUSP_HOST_DEVICE bool begin() {
    scalars = state->scalars;
    blas.scale = state->scale;
    return iteration < state->stop_at;
  }

  template <class... Elements>
  CUSP_HOST_DEVICE auto operator()(Elements&... elements) const {
    return Step::apply(blas, scalars, elements...);
  }

  template <class Total>
  CUSP_HOST_DEVICE void finish(const Total& total) const {
    Step::finish(solver_control<State>{*state, state->scalars, iteration}, total);
  }
};

// The same as the row step of the product y = A x: Step::apply(blas, scalars, x, y) follows it.
template <class Step, class V, class State>
struct fused_row_step : fused_step<Step, V, State> {
  const V* x;
  V* y;

  template <class Index>
  CUSP_HOST_DEVICE auto operator()(Index row, const V& sum) const {
    const V own = x[row];
    y[row] = sum;
    return Step::apply(this->blas, this->scalars, own, sum);
  }
};

}  // namespace detail
CUSP_NAMESPACE_END
