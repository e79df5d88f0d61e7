// The systems (A + sigma I) x = b, which follow the unshifted one: their residuals are multiples of
// its residual, so they need no products of their own. The method is Jegerlehner's.
#pragma once

#include <cusp/krylov/detail/restarting_run.h>

#include <vector>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Its residual is zeta times damping times the unshifted one.
template <class V>
struct shift {
  V given;  // sigma before any rescaling.
  V sigma{}, alpha{}, beta{}, zeta = 1, old_zeta = 1, damping = 1;
};

template <class V>
struct scaled_copy_step {
  V factor;

  CUSP_HOST_DEVICE void operator()(const V& from, V& to) const { to = factor * from; }
};

template <template <class> class Scalars, class Policy, class Matrix, class X, class Monitor>
class shifted_systems {
  using identity = identity_operator<value_t<X>, any_memory>;
  using traits = solver_traits<Policy, Matrix, X, Monitor, identity>;
  using V = typename traits::value_type;
  using Real = real_t<V>;
  using Seed = typename traits::array;

  identity identity_;

 public:
  using value_type = V;

  template <class B, class Shifts>
  shifted_systems(const char* function, Policy& exec, const Matrix& A, X& x, const B& b,
                  const Shifts& sigma, Monitor& monitor)
      : seed(unfilled(A.num_cols)),
        run(function, exec, A, seed, b, monitor, identity_, {true, true, true}),
        exec_(exec),
        A_(A),
        x_(x),
        directions_(run.context, x.size()) {
    if (x.size() != checked_product(function, b.size(), sigma.size())) {
      fail(function, "x has ", x.size(), " elements, but needs ", b.size(), " for each of ",
           sigma.size(), " shifts");
    }
    if (overlap(x, b)) fail(function, "x and b share memory");
    array1d<V, host_memory> given;
    cusp::copy(exec, sigma, given);
    for (const V& value : given) shifts_.push_back({value});
    run.clear(seed, x_);
  }

  // As restarting_run::attempt. Each system's direction begins as its residual.
  template <class B, class Vector>
  bool attempt(const B& b, Vector& r, Vector& spare) {
    if (!run.attempt(b, r, spare)) return false;
    beta_per_alpha_ = V{};
    for (std::size_t s = 0; s < shifts_.size(); ++s) {
      shift<V>& own = shifts_[s];
      const V factor = own.zeta * own.damping;
      own = {own.given, own.given * run.last_state().gain, V{}, V{}, factor, factor};
      for_each_element(run.context, scaled_copy_step<V>{factor}, reads(r),
                       writes(part(directions_, s)));
    }
    return true;
  }

  // Takes the unshifted iteration's scalars, and calls follow(shift, its direction, its x).
  template <class Follow>
  void advance(const V& alpha, const V& beta, Follow follow) {
    constexpr Real negligible =
        std::numeric_limits<Real>::epsilon() * std::numeric_limits<Real>::epsilon();
    for (std::size_t s = 0; s < shifts_.size(); ++s) {
      shift<V>& own = shifts_[s];
      if (cusp::abs(own.zeta) < negligible) continue;  // It has converged, and would underflow.
      const V ratio = V(1) / (V(1) + own.sigma * alpha +
                              alpha * beta_per_alpha_ * (V(1) - own.zeta / own.old_zeta));
      own.old_zeta = own.zeta;
      own.zeta *= ratio;
      own.alpha = alpha * ratio;
      own.beta = beta * ratio * ratio;
      follow(own, part(directions_, s), part(x_, s));
    }
    beta_per_alpha_ = beta / alpha;
  }

  template <class B, class Vector>
  void conclude([[maybe_unused]] const B& b, [[maybe_unused]] Vector& r,
                [[maybe_unused]] Vector& own) {
    run.unscale(x_);
    if constexpr (is_derived_monitor<Monitor>) {
      Real worst = 0;
      for (std::size_t s = 0; s < shifts_.size() && is_finite(worst); ++s) {
        copy_elements(run.context, part(x_, s), own);
        cusp::multiply(exec_, A_, own, r);
        blas::axpbypcz(exec_, b, r, own, r, V(1), V(-1), -shifts_[s].given);
        const Real norm = blas::nrm2(exec_, r);
        if (!(norm <= worst)) worst = norm;
      }
      run.conclude(worst, run.last_state().failure);
    }
  }

  Seed seed;  // The unshifted system's x.
  restarting_run<Scalars, Policy, Matrix, Seed, Monitor, identity> run;

 private:
  static Seed unfilled(std::size_t size) {
    Seed fresh;
    allocate_unfilled(fresh, size);
    return fresh;
  }

  template <class Array>
  auto part(Array& array, std::size_t s) const {
    return range{raw_begin(array) + s * seed.size(), seed.size()};
  }

  Policy& exec_;
  const Matrix& A_;
  X& x_;
  scratch<V, typename traits::context_type> directions_;
  std::vector<shift<V>> shifts_;
  V beta_per_alpha_{};
};

CUSP_NAMESPACE_END
