/// \file
/// relaxation::sor as the Smoother of a multilevel hierarchy.
#pragma once

#include <cusp/precond/smoother/detail/relaxation_smoother.h>
#include <cusp/relaxation/sor.h>

CUSP_NAMESPACE_BEGIN_IN(precond)

/// Symmetric SOR sweeps with the weight of jacobi_smoother.
template <class ValueType, class MemorySpace>
struct sor_smoother : detail::relaxation_smoother<relaxation::sor<ValueType, MemorySpace>> {
  /// A smoother for no matrix, to be initialised.
  sor_smoother() = default;

  /// See initialize.
  template <class Matrix, class Level>
  sor_smoother(const Matrix& A, const Level& level) {
    initialize(A, level);
  }

  /// Prepares for a level's matrix, with the sweeps that its sa_level asks for.
  template <class Matrix, class Level>
  void initialize(const Matrix& A, const Level& level) {
    this->num_iters = level.num_iters;
    this->M =
        relaxation::sor<ValueType, MemorySpace>(A, ValueType(detail::smoothing_weight(A, level)));
  }
};

CUSP_NAMESPACE_END
