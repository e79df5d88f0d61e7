/// \file
/// The matrix of the next level.
#pragma once

#include <cusp/csr_matrix.h>
#include <cusp/multiply.h>

CUSP_DECLARE_HOOK(galerkin_product)

CUSP_NAMESPACE_BEGIN_IN(precond::aggregation)

/// The last step of the set-up: RAP = R A P.
template <class Policy, class Restriction, class Matrix, class Prolongator, class Coarse>
void galerkin_product(const any_policy<Policy>& exec, const Restriction& R, const Matrix& A,
                      const Prolongator& P, Coarse&& RAP) {
  CUSP_UNLESS_REPLACED(galerkin_product, exec, R, A, P, RAP) {
    csr_matrix<typename Matrix::index_type, detail::value_t<Coarse>,
               detail::space_under<Policy, Matrix>>
        AP;
    cusp::multiply(exec, A, P, AP);
    cusp::multiply(exec, R, AP, RAP);
  }
}

/// `galerkin_product` with no policy: it runs where the operands are.
template <class Restriction, class Matrix, class Prolongator, class Coarse,
          std::enable_if_t<!detail::is_policy<Restriction>, int> = 0>
void galerkin_product(const Restriction& R, const Matrix& A, const Prolongator& P, Coarse&& RAP) {
  aggregation::galerkin_product(detail::default_policy<Restriction>{}, R, A, P, RAP);
}

CUSP_NAMESPACE_END
