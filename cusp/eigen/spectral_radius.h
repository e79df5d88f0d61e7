/// \file
/// Bounds on and estimates of the largest modulus of an eigenvalue.
#pragma once

#include <cusp/eigen/arnoldi.h>
#include <cusp/eigen/detail/power_method.h>
#include <cusp/precond/diagonal.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct modulus_term {
  using sum_type = double;
  template <class A>
  CUSP_HOST_DEVICE double operator()(const A& a, int) const {
    return static_cast<double>(cusp::abs(a));
  }
};

// The spectral radius of M A, from Arnoldi's process.
template <class Policy, class Matrix, class Preconditioner>
double scaled_ritz_radius(const any_policy<Policy>& exec, const Matrix& A, const Preconditioner& M,
                          std::size_t steps) {
  return small_spectral_radius(hessenberg_of("cusp::eigen::estimate_rho_Dinv_A", derived(exec), A,
                                             steps, [&](const auto& x, auto& y) {
                                               cusp::multiply(exec, A, x, y);
                                               M(exec, y, y);
                                             }));
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(eigen)

/// Gershgorin's upper bound: the largest sum of the moduli in a row.
template <class Policy, class Matrix>
double disks_spectral_radius(const any_policy<Policy>& exec, const Matrix& A) {
  using namespace detail;
  const char* const function = "cusp::eigen::disks_spectral_radius";
  const auto context = context_for<Matrix>(function, exec);
  const auto sums = make_scratch<double>(context, A.num_rows);
  spmv(function, context, A, repeating_iterator<int>(1), modulus_term{}, store_row{sums.data()});
  return sum_elements(context, max_norm_step{}, reads(sums)).modulus;
}

/// An estimate from `k` steps of the power method.
template <class Policy, class Matrix>
double estimate_spectral_radius(const any_policy<Policy>& exec, const Matrix& A,
                                std::size_t k = 20) {
  const char* const function = "cusp::eigen::estimate_spectral_radius";
  const detail::subspace<Policy, Matrix> none(function, detail::derived(exec), A, 0);
  detail::require_safe_indices(function, detail::context_for<Matrix>(function, exec), A);
  auto x = none.make_vector(), y = none.make_vector();
  none.randomise(y, 0);
  const auto norm = [&](const auto& vector) { return blas::nrm2(exec, vector); };
  const auto multiply = [&](auto& from, auto& to) {
    if (const auto size = norm(from); size > 0) blas::scal(exec, from, 1 / size);
    cusp::multiply(exec, A, from, to);
  };
  return detail::power_method(x, y, detail::larger<std::size_t>(k, 1), multiply, norm);
}

/// An estimate from `k` steps of arnoldi, which is closer than the power method's. For a symmetric
/// matrix those are Lanczos's steps, whether or not the last argument says so.
template <class Policy, class Matrix>
double ritz_spectral_radius(const any_policy<Policy>& exec, const Matrix& A, std::size_t k = 10,
                            bool = false) {
  detail::small_matrix<typename detail::subspace<Policy, Matrix>::V> H;
  eigen::arnoldi(exec, A, H, k);
  return detail::small_spectral_radius(H);
}

/// Estimates the spectral radius of D^-1 A, where D is A's diagonal, from 8 steps of arnoldi.
/// \throws invalid_input_exception naming the first row whose diagonal is zero or missing.
template <class Policy, class Matrix>
double estimate_rho_Dinv_A(const any_policy<Policy>& exec, const Matrix& A) {
  using V = typename detail::subspace<Policy, Matrix>::V;
  return detail::scaled_ritz_radius(
      exec, A, precond::diagonal<V, detail::space_under<Policy, Matrix>>(exec, A), 8);
}

/// Gershgorin's bound, where A is.
template <class Matrix>
double disks_spectral_radius(const Matrix& A) {
  return eigen::disks_spectral_radius(detail::default_policy<Matrix>{}, A);
}

/// The power method's estimate, where A is.
template <class Matrix, std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
double estimate_spectral_radius(const Matrix& A, std::size_t k = 20) {
  return eigen::estimate_spectral_radius(detail::default_policy<Matrix>{}, A, k);
}

/// Arnoldi's estimate, where A is.
template <class Matrix, std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
double ritz_spectral_radius(const Matrix& A, std::size_t k = 10, bool symmetric = false) {
  return eigen::ritz_spectral_radius(detail::default_policy<Matrix>{}, A, k, symmetric);
}

/// The estimate for D^-1 A, where A is.
template <class Matrix>
double estimate_rho_Dinv_A(const Matrix& A) {
  return eigen::estimate_rho_Dinv_A(detail::default_policy<Matrix>{}, A);
}

CUSP_NAMESPACE_END
