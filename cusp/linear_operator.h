/// \file
/// Operators that are applied by calling them, with no stored matrix.
#pragma once

#include <cusp/blas/blas.h>
#include <cusp/matrix_base.h>

CUSP_NAMESPACE_BEGIN

/// The base of an operator. Add `operator()(x, y)`, which sets y = A x, and the operator works in
/// multiply and in the solvers. Those hand it contiguous arrays.
///
/// Add `operator()(exec, x, y)` to follow the caller's stream. Without it, a call on another stream
/// than the default one waits before and after the operator.
/// \snippet matrix_free.cpp operator
template <class ValueType, class MemorySpace, class IndexType = int>
class linear_operator
    : public detail::matrix_base<IndexType, ValueType, MemorySpace, unknown_format> {
 public:
  /// 0 x 0, which leaves the shape unchecked.
  linear_operator() = default;
  /// The given shape.
  linear_operator(std::size_t rows, std::size_t columns, std::size_t entries = 0)
      : linear_operator::matrix_base(rows, columns, entries) {}
};

/// The operator y = x, which is the solvers' default preconditioner.
template <class ValueType, class MemorySpace, class IndexType = int>
class identity_operator : public linear_operator<ValueType, MemorySpace, IndexType> {
 public:
  /// An identity of any order.
  identity_operator() = default;
  /// An identity of the given shape.
  identity_operator(std::size_t rows, std::size_t columns)
      : identity_operator::linear_operator(rows, columns) {}

  /// Copies x to y under a policy.
  template <class Policy, class X, class Y>
  void operator()(const any_policy<Policy>& exec, const X& x, Y&& y) const {
    blas::copy(exec, x, y);
  }

  /// Copies x to y.
  template <class X, class Y>
  void operator()(const X& x, Y&& y) const {
    blas::copy(x, y);
  }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(detail)

// What a solver for the array X uses when it is given no preconditioner.
template <class X>
using no_preconditioner = identity_operator<value_t<X>, any_memory>;

CUSP_NAMESPACE_END
