/// \file
/// relaxation::jacobi as the Smoother of a multilevel hierarchy.
#pragma once

#include <cusp/precond/smoother/detail/relaxation_smoother.h>
#include <cusp/relaxation/jacobi.h>

CUSP_NAMESPACE_BEGIN_IN(precond)

/// Jacobi sweeps with `weight` over the spectral radius of D^-1 A.
template <class ValueType, class MemorySpace>
struct jacobi_smoother : detail::relaxation_smoother<relaxation::jacobi<ValueType, MemorySpace>> {
  /// A smoother for no matrix, to be initialised.
  jacobi_smoother() = default;

  /// See initialize.
  template <class Matrix, class Level>
  jacobi_smoother(const Matrix& A, const Level& level, double weight = 4.0 / 3) {
    initialize(A, level, weight);
  }

  /// Prepares for a level's matrix, with the sweeps that its sa_level asks for.
  template <class Matrix, class Level>
  void initialize(const Matrix& A, const Level& level, double weight = 4.0 / 3) {
    this->num_iters = level.num_iters;
    this->M = relaxation::jacobi<ValueType, MemorySpace>(
        A, ValueType(detail::smoothing_weight(A, level, weight)));
  }
};

CUSP_NAMESPACE_END
