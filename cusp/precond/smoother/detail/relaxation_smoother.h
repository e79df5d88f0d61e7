// What the smoothers have in common.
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

  /// Smooths an x that is zero. The arguments are `(A, b, x)`, after a policy if there is one.
  template <class... Arguments>
  void presmooth(Arguments&&... arguments) {
    postsmooth(arguments...);
  }

  /// Smooths any x. The arguments are `(A, b, x)`, after a policy if there is one.
  template <class... Arguments>
  void postsmooth(Arguments&&... arguments) {
    for (std::size_t sweep = 0; sweep < num_iters; ++sweep) M(arguments...);
  }
};

CUSP_NAMESPACE_END
