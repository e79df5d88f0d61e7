/// \file
/// Smoothed aggregation as CUSP 0.3 spelled it.
#pragma once

#include <cusp/legacy/aggregation_options.h>

CUSP_NAMESPACE_BEGIN_IN(precond)

/// The old name of aggregation::smoothed_aggregation.
template <class IndexType, class ValueType, class MemorySpace>
class smoothed_aggregation
    : public aggregation::smoothed_aggregation<IndexType, ValueType, MemorySpace> {
 public:
  /// `theta` is that of aggregation::symmetric_strength_of_connection.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  smoothed_aggregation(const Matrix& A, ValueType theta = 0)
      : aggregation::smoothed_aggregation<IndexType, ValueType, MemorySpace>(
            A,
            aggregation::smoothed_aggregation_options<IndexType, ValueType, MemorySpace>(theta)) {}
};

CUSP_NAMESPACE_END
