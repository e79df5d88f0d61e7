/// \file
/// Incomplete Cholesky factorisation with no fill.
#pragma once

#include <cusp/precond/detail/incomplete_factors.h>

CUSP_NAMESPACE_BEGIN_IN(precond)

/// The operator (L D L^H)^-1 for a Hermitian positive definite A, which stores both its triangles.
/// L has the pattern of the lower one. It is computed and applied as ilu0 is, with U = D L^H.
/// \snippet tour_of_solvers.cpp ic0
template <class ValueType, class MemorySpace>
class ic0
    : public detail::incomplete_factors<ic0<ValueType, MemorySpace>, ValueType, MemorySpace, true> {
 public:
  /// An operator of order 0, to be assigned to.
  ic0() = default;

  /// Factorises A + shift diag(A). A definite matrix may need a shift to keep its pivots positive.
  /// \throws invalid_input_exception naming the first row whose pivot is not positive.
  template <class Policy, class Matrix, detail::if_matrix<Matrix> = 0>
  ic0(const any_policy<Policy>& exec, const Matrix& A, double shift = 0) {
    if (!(shift >= 0)) detail::fail(name, "the shift cannot be ", shift);
    this->shift_ = static_cast<detail::real_t<ValueType>>(shift);
    this->build(exec, A);
  }

  /// The constructor with no policy: it runs where the operator is.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  ic0(const Matrix& A, double shift = 0) : ic0(MemorySpace{}, A, shift) {}

 private:
  friend typename ic0::stored_operator;
  friend typename ic0::incomplete_factors;
  static constexpr const char* name = "cusp::precond::ic0";
};

CUSP_NAMESPACE_END
