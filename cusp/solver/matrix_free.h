/// \file
/// An operator for cusp::solver, with what helps to solve with it.
#pragma once

#include <cusp/any_operator.h>
#include <cusp/csr_matrix.h>

CUSP_NAMESPACE_BEGIN

/// A matrix that is known by its products. cusp::solver takes an operator alone too; this adds the
/// adjoint, or a matrix to precondition from.
/// \snippet own_operators.cpp matrix_free_operator
template <class IndexType, class ValueType, class MemorySpace>
struct matrix_free_operator {
  using index_type = IndexType;  ///< The type of the approximation's indices.

  /// y = A x. It must have a shape.
  any_operator<ValueType, MemorySpace> apply;
  /// y = A^H x, which a transposed solve and least squares need. It may stay empty.
  any_operator<ValueType, MemorySpace> adjoint = {};
  /// A matrix of the same shape that is close to A, such as that of a lower order. The solver
  /// chooses and makes its preconditioner from this. It may stay empty.
  csr_matrix<IndexType, ValueType, MemorySpace> approximation = {};
};

CUSP_NAMESPACE_END
