// Preconditioned conjugate gradients (Hestenes and Stiefel, 1952), for one system.
#pragma once

#include <cusp/krylov/detail/restarting_run.h>

CUSP_NAMESPACE_BEGIN_IN(detail::cg_steps)

template <class V>
struct scalars : checked<> {
  using only_epilogue = choose_alpha;
  V rho{}, alpha{}, beta{};
};

// p = z, rho = (r, z), where z = M r.
struct first_direction : sets_rho {
  CUSP_CALLS_ANYTHING
  template <class Blas, class S, class R, class Z, class P>
  CUSP_HOST_DEVICE static auto apply(const Blas& blas, const S&, const R& r, const Z& z, P& p) {
    blas.copy(z, p);
    return blas.dotc(r, z);
  }
};

// beta = (r, z) / rho, rho = (r, z).
struct choose_beta : inner_product {
  template <class Control, class V>
  CUSP_HOST_DEVICE static void finish(const Control& control, const V& rho) {
    control.scalars.beta = rho / control.scalars.rho;
    control.scalars.rho = rho;
  }
};

// r -= alpha q.
struct update_residual : reports_norm {
  CUSP_CALLS_ANYTHING
  template <class Blas, class S, class Q, class R>
  CUSP_HOST_DEVICE static auto apply(const Blas& blas, const S& s, const Q& q, R& r) {
    blas.axpy(q, r, -s.alpha);
    return blas.squared_nrm2(r);
  }
};

// update_residual and choose_beta in one pass, where z is r times a weight.
struct update_residual_and_choose_beta {
  template <class Blas, class S, class V, class Weight>
  CUSP_HOST_DEVICE static auto apply(const Blas& blas, const S& s, const V& q, V& r,
                                     const Weight& weight) {
    const auto squared_norm = update_residual::apply(blas, s, q, r);
    return two_sums<real_t<V>, V>{squared_norm, times<V>{}(weight, squared_norm)};
  }
  template <class Control, class Sums>
  CUSP_HOST_DEVICE static void finish(const Control& control, const Sums& sums) {
    update_residual::finish(control, sums.first);
    choose_beta::finish(control, sums.second);
  }
};

// x += alpha p, p = z + beta p.
struct advance {
  CUSP_CALLS_ANYTHING
  template <class Blas, class S, class Z, class P, class X>
  CUSP_HOST_DEVICE static void apply(const Blas& blas, const S& s, const Z& z, P& p, X& x) {
    blas.axpy(p, x, s.alpha);
    blas.xpby(z, p, s.beta);
  }
};

template <class Weights, class Vector>
struct weighted_at {
  Weights weights;
  Vector vector;
  CUSP_HOST_DEVICE iterator_value_t<Vector> operator()(std::ptrdiff_t i) const {
    return times<iterator_value_t<Vector>>{}(weights[i], vector[i]);
  }
};

// z = M r is stored, unless M is the identity or diagonal. Then z is computed as it is read.
template <class Run>
constexpr bool stores_z = !Run::skips_preconditioner && !Run::fuses_preconditioner;

template <class Real>
struct unit_weight {
  CUSP_HOST_DEVICE Real operator()(std::ptrdiff_t) const { return 1; }
};

// What multiplies r to give a z that is not stored.
template <class Run>
auto weights_for(const Run& run) {
  if constexpr (Run::fuses_preconditioner) {
    return range{weights_of(run.M), run.M.reciprocals().size()};
  } else {
    return tabulated(local_part(run.x).size(), unit_weight<real_t<typename Run::value_type>>{});
  }
}

template <class Run, class Vector>
decltype(auto) z_for([[maybe_unused]] const Run& run, Vector& r, [[maybe_unused]] Vector& stored) {
  if constexpr (Run::fuses_preconditioner) {
    using at = weighted_at<decltype(weights_of(run.M)), decltype(raw_cbegin(local_part(r)))>;
    return tabulated(run.M.reciprocals().size(), at{weights_of(run.M), raw_cbegin(local_part(r))});
  } else {
    return stores_z<Run> ? stored : r;
  }
}

// q = A p, alpha = rho / (p, q), and then the steps above.
template <bool StoresZ>
struct iteration : std::conditional_t<StoresZ, asks_host, std::false_type> {
  CUSP_CALLS_ANYTHING
  template <class Run, class X, class Vector, class Z, class Weights>
  CUSP_HOST_DEVICE static void apply(Run& run, X& x, Vector& r, Vector& p, Vector& q, Z& z,
                                     const Weights& weights) {
    run.template multiply_and_apply<choose_alpha>(p, q, p);
    after_alpha(run, x, r, p, q, z, weights);
  }

  CUSP_CALLS_ANYTHING
  template <class Run, class X, class R, class P, class Z, class Weights>
  CUSP_HOST_DEVICE static void after_alpha(Run& run, X& x, R& r, P& p, const P& q, Z& z,
                                           [[maybe_unused]] const Weights& weights) {
    if constexpr (StoresZ) {
      run.template apply<update_residual>(reads(q), updates(r));
      if (!run.has_last_residual()) {
        run.precondition(r, z);
        run.template apply<choose_beta>(reads(r), reads(z));
      }
    } else {
      run.template apply<update_residual_and_choose_beta>(reads(q), updates(r), reads(weights));
    }
    run.template apply<advance>(reads(z), updates(p), updates(x));
  }
};

// An iteration reads the matrix once and moves 10 vectors, or 12 with a diagonal preconditioner.
template <class Policy, class Matrix, class X, class B, class Monitor, class Preconditioner>
void solve(Policy& exec, const Matrix& A, X& x, const B& b, Monitor& monitor,
           const Preconditioner& M) {
  using Run = restarting_run<scalars, Policy, Matrix, X, Monitor, Preconditioner>;
  Run run("cusp::krylov::cg", exec, A, x, b, monitor, M);
  auto r = run.make_vector(), p = run.make_vector(), q = run.make_vector();
  auto stored = run.make_vector(stores_z<Run> ? r.size() : 0);
  auto&& z = z_for(run, r, stored);
  const auto weights = weights_for(run);
  while (run.attempt(b, r, p)) {
    if constexpr (stores_z<Run>) run.precondition(r, z);
    run.template apply<first_direction>(reads(r), reads(z), writes(p));
    run.template repeat<iteration<stores_z<Run>>>(r, x, r, p, q, z, weights);
  }
  run.conclude(b, r, p);
}

CUSP_NAMESPACE_END
