// How a solver's steps are written once and run in two ways.
//
// A step is a struct with `apply(blas, scalars, vectors...)`, written in BLAS calls, and, if that
// returns a sum, `finish(control, sum)`. Normally `vectors` are single elements and `blas` is
// element_blas, which makes the whole step one pass over memory. If the policy replaces a BLAS
// routine, they are whole arrays and `blas` is array_blas, which calls it.
#pragma once

#include <cusp/blas/blas.h>
#include <cusp/solver_status.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// When a method shows the monitor a residual, besides the first. These are CUSP's conventions.
enum class checks : std::uint8_t { after_counting, before_counting, halfway_too };

// The base of a method's scalars.
template <checks When = checks::after_counting>
struct checked {
  static constexpr auto checks = When;
  static constexpr bool restarts = false;  // Whether a new Krylov space gets past a breakdown.
  // The epilogue of every SpMV in the iterations, if there is one. The few SpMVs outside them then
  // use its kernels too, so that no others are compiled.
  using only_epilogue = void;
};

template <class V>
struct no_scalars : checked<> {};

// A solve's scalars and stopping test. step_runners.h says where they live.
template <class Scalars, class Real>
struct solver_state {
  using real = Real;
  static constexpr auto checks = Scalars::checks;
  // The most iterations that the host queues before it reads their residuals.
  static constexpr std::size_t most_queued = checks == checks::halfway_too ? 128 : 256;

  Scalars scalars{};
  // A power of two that is applied to both sides of every inner product. It cancels in the ratios
  // that solvers take, and keeps squares in range however large or small b is.
  Real scale = 1;
  // Powers of two, which are 1 unless the system is far from that scale. The method then solves
  // (gain A) y = b / unit, and x is gain unit y.
  Real gain = 1;
  Real unit = 1;
  bool is_rescaled = false;
  Real first_norm = 0, tolerance = -1;
  std::size_t stop_at = SIZE_MAX;  // Steps of this iteration and later ones do nothing.
  solver_status failure = solver_status::running;
  bool stopped_halfway = false;
  Real norms[256] = {};

  CUSP_HOST_DEVICE Real& norm(std::size_t iteration) { return norms[iteration % most_queued]; }
  CUSP_HOST_DEVICE Real& halfway_norm(std::size_t iteration) {
    return norms[128 + iteration % 128];
  }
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

  // Ends the solve after this iteration, unless its residual has.
  CUSP_HOST_DEVICE void stop_after(solver_status failure) const {
    if (state.stop_at <= iteration + 1) return;
    state.failure = failure;
    state.stop_at = iteration + 1;
  }

  // Stops for a rescaling if one of the first inner products is so small that later ones would
  // underflow.
  template <class V>
  CUSP_HOST_DEVICE bool stops_for_scale(const V& product) const {
    const auto tiny = ::cuda::std::sqrt(::cuda::std::numeric_limits<real_t<V>>::min());
    if (iteration != 0 || state.is_rescaled || !(cusp::abs(product) < tiny)) return false;
    stop(solver_status::breakdown);
    return true;
  }

  // Sets `ratio`, or stops the solve if there is none. A zero ratio would make no progress.
  template <class V>
  CUSP_HOST_DEVICE void divide(const V& numerator, const V& denominator, V& ratio) const {
    if (!is_finite(numerator) || !is_finite(denominator)) return stop(solver_status::not_finite);
    if (stops_for_scale(denominator)) return;
    ratio = numerator / denominator;
    if (ratio == V{} || !is_finite(ratio)) stop(solver_status::breakdown);
  }

  // Gives the iteration's residual. Its remaining steps still run.
  CUSP_HOST_DEVICE void report(typename State::real squared_norm) const {
    if (ends_solve(state.norm(iteration), squared_norm)) state.stop_at = iteration + 1;
  }

  // Gives a residual in the middle of the iteration. If that ends the solve, so does the iteration.
  CUSP_HOST_DEVICE void report_halfway(typename State::real squared_norm) const {
    if (ends_solve(state.halfway_norm(iteration), squared_norm)) {
      state.stop_at = iteration;
      state.stopped_halfway = true;
    }
  }

  CUSP_HOST_DEVICE bool ends_solve(typename State::real& norm,
                                   typename State::real squared_norm) const {
    norm = ::cuda::std::sqrt(squared_norm) / state.scale * state.unit;
    return norm <= state.tolerance || !is_finite(norm);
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
  CUSP_HOST_DEVICE void axpby(const V& x, const V& y, V& z, const V& alpha, const V& beta) const {
    z = alpha * x + beta * y;
  }
  CUSP_HOST_DEVICE void scaled_copy(const V& x, V& y, const V& alpha) const { y = alpha * x; }
  CUSP_HOST_DEVICE void swap(V& x, V& y) const {
    const V old = x;
    x = y;
    y = old;
  }
  // For vectors whose size does not follow b's.
  CUSP_HOST_DEVICE element_blas unscaled() const { return {1}; }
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
  template <class X, class Y, class Z>
  void axpby(const X& x, const Y& y, Z& z, const V& alpha, const V& beta) const {
    blas::axpby(exec, x, y, z, alpha, beta);
  }
  template <class X, class Y>
  void scaled_copy(const X& x, Y& y, const V& alpha) const {
    axpby(x, x, y, alpha, V(0));
  }
  template <class X>
  void swap(X& x, X& y) const {
    x.swap(y);
  }
  array_blas unscaled() const { return *this; }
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

struct inner_product {
  CUSP_CALLS_ANYTHING
  template <class Blas, class S, class U, class W>
  CUSP_HOST_DEVICE static auto apply(const Blas& blas, const S&, const U& u, const W& w) {
    return blas.dotc(u, w);
  }
};

// Sets rho, and beta to its ratio to the rho before, or to 0 the first time.
struct next_beta : inner_product {
  template <class Control, class Sum>
  CUSP_HOST_DEVICE static void finish(const Control& control, const Sum& rho) {
    auto& s = control.scalars;
    s.beta = s.rho == Sum{} ? Sum{} : rho / s.rho;
    s.rho = rho;
  }
};

// Whether a shadow residual has turned orthogonal to the residual, but for rounding error.
template <class V>
CUSP_HOST_DEVICE bool has_collapsed(const V& rho, const V& rho_before) {
  return cusp::abs(rho) <=
         100 * ::cuda::std::numeric_limits<real_t<V>>::epsilon() * cusp::abs(rho_before);
}

// Sets alpha to rho over the inner product.
struct choose_alpha : inner_product {
  template <class Control, class Sum>
  CUSP_HOST_DEVICE static void finish(const Control& control, const Sum& divisor) {
    control.divide(control.scalars.rho, divisor, control.scalars.alpha);
  }
};

// The base of a step whose sum is the first rho.
struct sets_rho {
  template <class Control, class Sum>
  CUSP_HOST_DEVICE static void finish(const Control& control, const Sum& rho) {
    control.scalars.rho = rho;
  }
};

// The base of a step whose sum is the squared norm of the iteration's residual.
struct reports_norm {
  template <class Control, class Real>
  CUSP_HOST_DEVICE static void finish(const Control& control, Real squared_norm) {
    control.report(squared_norm);
  }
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

// A solver's step as the epilogue of the SpMV y = A x, which calls Step::apply(blas, scalars,
// other, y). With no state it only stores y.
template <class Step, class V, class State>
struct fused_epilogue : fused_step<Step, V, State> {
  const V* other;
  V* y;
  real_t<V> gain;

  CUSP_HOST_DEVICE bool begin() {
    return this->state == nullptr || fused_step<Step, V, State>::begin();
  }

  template <class Total>
  CUSP_HOST_DEVICE void finish(const Total& total) const {
    if (this->state != nullptr) fused_step<Step, V, State>::finish(total);
  }

  template <class Index>
  CUSP_HOST_DEVICE auto operator()(Index row, const V& product) const {
    const V own = other[row];
    const V sum = gain * product;
    y[row] = sum;
    return Step::apply(this->blas, this->scalars, own, sum);
  }
};

// A fused_step or fused_epilogue that is given its scalars. Where ranks add up their totals, the
// host keeps the state and finishes the step.
template <class Fused>
struct hosted_step : Fused {
  CUSP_HOST_DEVICE bool begin() { return true; }
};

CUSP_NAMESPACE_END
