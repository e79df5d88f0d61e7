/// \file
/// The restriction that goes with a prolongator.
#pragma once

#include <cusp/transpose.h>

CUSP_DECLARE_HOOK(form_restriction)

CUSP_NAMESPACE_BEGIN_IN(precond::aggregation)

/// The fifth step of the set-up: R is the conjugate transpose of P.
template <class Policy, class Prolongator, class Restriction>
void form_restriction(const any_policy<Policy>& exec, const Prolongator& P, Restriction&& R) {
  CUSP_UNLESS_REPLACED(form_restriction, exec, P, R) {
    cusp::adjoint(exec, P, R);
  }
}

/// `form_restriction` with no policy: it runs where the operands are.
template <class Prolongator, class Restriction,
          std::enable_if_t<!detail::is_policy<Prolongator>, int> = 0>
void form_restriction(const Prolongator& P, Restriction&& R) {
  aggregation::form_restriction(detail::default_policy<Prolongator>{}, P, R);
}

CUSP_NAMESPACE_END
