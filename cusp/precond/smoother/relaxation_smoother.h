/// \file
/// What the smoothers have in common.
#pragma once

#include <cusp/eigen/spectral_radius.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Matrix, class Level>
double smoothing_weight(const Matrix& A, const Level& level, double weight = 4.0 / 3) {
  return weight / (level.rho_DinvA != 0 ? level.rho_DinvA : eigen::estimate_rho_Dinv_A(A));
}

/// Smooths by sweeps of a relaxation.
template <class Relaxation>
struct relaxation_smoother {
  std::size_t num_iters = 1;  ///< The sweeps of each call.
  Relaxation M;               ///< The relaxation.

  /// Smooths an x that is zero.
  template <class Matrix, class B, class X>
  void presmooth(const Matrix& A, const B& b, X& x) {
    postsmooth(A, b, x);
  }

  /// Smooths any x.
  template <class Matrix, class B, class X>
  void postsmooth(const Matrix& A, const B& b, X& x) {
    for (std::size_t sweep = 0; sweep < num_iters; ++sweep) M(A, b, x);
  }
};

CUSP_NAMESPACE_END
