/// \file
/// The conjugate gradient method.
#pragma once

#include <cusp/krylov/detail/solver_run.h>

CUSP_NAMESPACE_BEGIN
CUSP_DECLARE_HOOK(cg)

namespace detail::cg_steps {

template <class V>
struct scalars {
  V rho{}, alpha{}, beta{};
};

struct first_direction {
  CUSP_CALLS_ANYTHING
  template <class Blas, class S, class R, class Z, class P>
  CUSP_HOST_DEVICE static auto apply(const Blas& blas, const S&, const R& r, const Z& z, P& p) {
    blas.copy(z, p);
    return blas.dotc(r, z);
  }
  template <class Control, class V>
  CUSP_HOST_DEVICE static void finish(const Control& control, const V& rho) {
    control.scalars.rho = rho;
  }
};

struct inner_product {
  CUSP_CALLS_ANYTHING
  template <class Blas, class S, class U, class W>
  CUSP_HOST_DEVICE static auto apply(const Blas& blas, const S&, const U& u, const W& w) {
    return blas.dotc(u, w);
  }
};

struct choose_alpha : inner_product {
  template <class Control, class V>
  CUSP_HOST_DEVICE static void finish(const Control& control, const V& curvature) {
    auto& s = control.scalars;
    if (!is_finite(curvature) || !is_finite(s.rho)) return control.stop(solver_status::not_finite);
    s.alpha = s.rho / curvature;
    if (s.rho == V{} || !is_finite(s.alpha)) control.stop(solver_status::breakdown);
  }
};

struct choose_beta : inner_product {
  template <class Control, class V>
  CUSP_HOST_DEVICE static void finish(const Control& control, const V& rho) {
    control.scalars.beta = rho / control.scalars.rho;
    control.scalars.rho = rho;
  }
};

struct update_residual {
  CUSP_CALLS_ANYTHING
  template <class Blas, class S, class Q, class R>
  CUSP_HOST_DEVICE static auto apply(const Blas& blas, const S& s, const Q& q, R& r) {
    blas.axpy(q, r, -s.alpha);
    return blas.squared_nrm2(r);
  }
  template <class Control, class Real>
  CUSP_HOST_DEVICE static void finish(const Control& control, Real squared_norm) {
    control.report(squared_norm);
  }
};

// Both at once, where z is r or r times a weight.
struct update_residual_and_choose_beta {
  template <class Blas, class S, class V, class... Weight>
  CUSP_HOST_DEVICE static auto apply(const Blas& blas, const S& s, const V& q, V& r,
                                     const Weight&... weight) {
    const auto squared_norm = update_residual::apply(blas, s, q, r);
    return two_sums<real_t<V>, V>{squared_norm, (static_cast<V>(weight) * ... * V(squared_norm))};
  }
  template <class Control, class Sums>
  CUSP_HOST_DEVICE static void finish(const Control& control, const Sums& sums) {
    update_residual::finish(control, sums.first);
    choose_beta::finish(control, sums.second);
  }
};

struct advance {
  CUSP_CALLS_ANYTHING
  template <class Blas, class S, class Z, class P, class X>
  CUSP_HOST_DEVICE static void apply(const Blas& blas, const S& s, const Z& z, P& p, X& x) {
    blas.axpy(p, x, s.alpha);
    blas.xpby(z, p, s.beta);
  }
};

// Where z is r or r times a weight.
struct fused_iteration {
  CUSP_CALLS_ANYTHING
  template <class Run, class X, class Vector, class Z, class... Weights>
  CUSP_HOST_DEVICE static void apply(Run& run, X& x, Vector& r, Vector& p, Vector& q, const Z& z,
                                     const Weights&... weights) {
    run.template multiply_and_apply<choose_alpha>(p, q);
    run.template apply<update_residual_and_choose_beta>(reads(q), updates(r), reads(weights)...);
    run.template apply<advance>(reads(z), updates(p), updates(x));
  }
};

// An iteration reads the matrix once and moves 10 vectors, or 12 with a diagonal preconditioner.
template <class Policy, class Matrix, class X, class B, class Monitor, class Preconditioner>
void solve(Policy& exec, const Matrix& A, X& x, const B& b, Monitor& monitor,
           const Preconditioner& M) {
  using Run = solver_run<scalars, Policy, Matrix, X, Monitor, Preconditioner>;
  constexpr bool stores_z = !Run::skips_preconditioner && !Run::fuses_preconditioner;
  Run run("cusp::krylov::cg", exec, A, x, b, monitor, M);
  auto r = run.make_vector(), p = run.make_vector(), q = run.make_vector();
  auto stored_z = run.make_vector(stores_z);

  if (run.start(b, r, p)) {
    const auto& z = preconditioned<Run>(M, r, stored_z);
    if constexpr (stores_z) cusp::multiply(exec, M, r, stored_z);
    run.template apply<first_direction>(reads(r), reads(z), writes(p));
    if constexpr (Run::fuses_preconditioner) {
      run.template repeat<fused_iteration>(r, x, r, p, q, z, M.reciprocals());
    } else if constexpr (Run::skips_preconditioner) {
      run.template repeat<fused_iteration>(r, x, r, p, q, z);
    } else {
      while (run.next(r)) {
        run.template multiply_and_apply<choose_alpha>(p, q);
        run.template apply<update_residual>(reads(q), updates(r));
        cusp::multiply(exec, M, r, stored_z);
        run.template apply<choose_beta>(reads(r), reads(z));
        run.template apply<advance>(reads(z), updates(p), updates(x));
      }
    }
  }
  run.conclude(b, r, p);
}

}  // namespace detail::cg_steps

/// Iterative solvers for linear systems.
namespace krylov {

/// Solves A x = b by conjugate gradients, for a Hermitian positive definite A and M.
///
/// \param exec Where to run. The call waits for its stream.
/// \param A A square matrix or operator.
/// \param x The first guess, and then the result. If b is zero, so is the result. After a failure
///          it holds the last completed iterate.
/// \param b The right-hand side.
/// \param monitor It sees b - A x, without M, before every iteration. monitor::status() says how
/// the
///          solve ended; failing to converge throws nothing.
/// \param M A matrix or operator that applies an approximate *inverse* of A.
/// \throws invalid_input_exception if the shapes do not match, or x and b share memory.
///
/// With the library's own types, the GPU runs many iterations without waiting for the host, and the
/// result is the same to the bit as if it had waited.
/// \code
/// cusp::monitor<double> monitor(b, 1000, 1e-8);
/// cusp::precond::diagonal<double, cusp::device_memory> M(A);
/// cusp::krylov::cg(A, x, b, monitor, M);
/// \endcode
template <class Policy, class Matrix, class X, class B, class Monitor, class Preconditioner>
void cg(const any_policy<Policy>& exec, const Matrix& A, X&& x, const B& b, Monitor& monitor,
        Preconditioner&& M) {
  CUSP_UNLESS_REPLACED(cg, exec, A, x, b, monitor, M) {
    detail::cg_steps::solve(detail::derived(exec), A, x, b, monitor, M);
  }
}

/// Solves A x = b under a policy, with no preconditioner.
template <class Policy, class Matrix, class X, class B, class Monitor>
void cg(const any_policy<Policy>& exec, const Matrix& A, X&& x, const B& b, Monitor& monitor) {
  krylov::cg(exec, A, x, b, monitor, identity_operator<detail::value_t<X>, any_memory>());
}

/// Solves A x = b where the operands are.
template <class Matrix, class X, class B, class Monitor, class Preconditioner,
          std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void cg(const Matrix& A, X&& x, const B& b, Monitor& monitor, Preconditioner&& M) {
  krylov::cg(detail::default_policy<Matrix, X, B>{}, A, x, b, monitor, M);
}

/// Solves A x = b with no preconditioner.
template <class Matrix, class X, class B, class Monitor>
void cg(const Matrix& A, X&& x, const B& b, Monitor& monitor) {
  krylov::cg(detail::default_policy<Matrix, X, B>{}, A, x, b, monitor);
}

/// Solves A x = b to a relative 1e-5 in at most 500 iterations, without saying whether it did.
template <class Matrix, class X, class B>
void cg(const Matrix& A, X&& x, const B& b) {
  cusp::monitor<detail::value_t<X>> monitor(b);
  krylov::cg(A, x, b, monitor);
}

}  // namespace krylov
CUSP_NAMESPACE_END
