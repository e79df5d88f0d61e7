/// \file
/// Incomplete LU factorisation with no fill.
#pragma once

#include <cusp/precond/detail/incomplete_factors.h>

CUSP_NAMESPACE_BEGIN_IN(precond)

/// The operator (L U)^-1, where L and U have A's pattern, with a full diagonal, and L U equals A on
/// it. It is computed and applied in its memory space, with the speed of a triangular_solver.
/// \snippet tour_of_solvers.cpp ilu0
template <class ValueType, class MemorySpace>
class ilu0 : public detail::incomplete_factors<ilu0<ValueType, MemorySpace>, ValueType, MemorySpace,
                                               false> {
 public:
  /// An operator of order 0, to be assigned to.
  ilu0() = default;

  /// Factorises a square matrix in any format and space, with fewer than 2^31 entries.
  /// \throws invalid_input_exception naming the first row whose pivot is zero or not finite.
  template <class Policy, class Matrix, detail::if_matrix<Matrix> = 0>
  ilu0(const any_policy<Policy>& exec, const Matrix& A) {
    this->build(exec, A);
  }

  /// The constructor with no policy: it runs where the operator is.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  ilu0(const Matrix& A) : ilu0(MemorySpace{}, A) {}

 private:
  friend typename ilu0::stored_operator;
  friend typename ilu0::incomplete_factors;
  static constexpr const char* name = "cusp::precond::ilu0";
};

CUSP_NAMESPACE_END
