/// \file
/// relaxation::gauss_seidel as the Smoother of a multilevel hierarchy.
#pragma once

#include <cusp/precond/smoother/detail/relaxation_smoother.h>
#include <cusp/relaxation/gauss_seidel.h>

CUSP_NAMESPACE_BEGIN_IN(precond)

/// Symmetric Gauss-Seidel sweeps.
template <class ValueType, class MemorySpace>
struct gauss_seidel_smoother
    : detail::relaxation_smoother<relaxation::gauss_seidel<ValueType, MemorySpace>> {
  /// A smoother for no matrix, to be initialised.
  gauss_seidel_smoother() = default;

  /// See initialize.
  template <class Matrix, class Level>
  gauss_seidel_smoother(const Matrix& A, const Level& level) {
    initialize(A, level);
  }

  /// Prepares for a level's matrix, with the sweeps that its sa_level asks for.
  template <class Matrix, class Level>
  void initialize(const Matrix& A, const Level& level) {
    this->num_iters = level.num_iters;
    this->M = relaxation::gauss_seidel<ValueType, MemorySpace>(A);
  }
};

CUSP_NAMESPACE_END
