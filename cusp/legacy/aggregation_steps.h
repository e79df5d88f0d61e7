/// \file
/// The prolongator's smoothing as CUSP 0.4 and 0.5 spelled it.
#pragma once

#include <cusp/precond/aggregation/smooth_prolongator.h>

CUSP_NAMESPACE_BEGIN_IN(precond::aggregation)

/// As the function of smooth_prolongator.h, with omega before rho. Once this header is included,
/// this is the one that a call without a policy finds.
template <class Matrix, class Tentative, class Prolongator,
          std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void smooth_prolongator(const Matrix& S, const Tentative& T, Prolongator& P, double omega = 4.0 / 3,
                        double rho_Dinv_S = 0) {
  aggregation::smooth_prolongator(detail::default_policy<Matrix>{}, S, T, P, rho_Dinv_S, omega);
}

CUSP_NAMESPACE_END
