/// \file
/// What a program may tell cusp::eigen::solve beside the matrices.
#pragma once

#include <cusp/solver/hints.h>

CUSP_NAMESPACE_BEGIN_IN(eigen)

/// What the matrices do not show. Each may stay empty. Of solver_hints, the vectors stay orthogonal
/// to `null_space` in M's inner product, `preconditioner` is LOBPCG's, and `gradient` implies
/// options::skip_zero.
template <class ValueType, class MemorySpace>
struct hints : solver_hints<ValueType, MemorySpace> {
  /// Columns to start from, such as the modes of the last design.
  array2d<ValueType, MemorySpace> guess = {};
  /// Your own exact solve with K - shift M, which then takes the place of factors.
  any_operator<ValueType, MemorySpace> shifted_inverse = {};
  /// Your own exact solve with M.
  any_operator<ValueType, MemorySpace> mass_inverse = {};
};

CUSP_NAMESPACE_END
