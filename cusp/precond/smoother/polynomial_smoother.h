/// \file
/// relaxation::polynomial as the Smoother of a multilevel hierarchy.
#pragma once

#include <cusp/precond/smoother/detail/relaxation_smoother.h>
#include <cusp/relaxation/polynomial.h>

CUSP_NAMESPACE_BEGIN_IN(precond)

/// Sweeps of Chebyshev's cubic.
template <class ValueType, class MemorySpace>
struct polynomial_smoother
    : detail::relaxation_smoother<relaxation::polynomial<ValueType, MemorySpace>> {
  /// A smoother for no matrix, to be initialised.
  polynomial_smoother() = default;

  /// See initialize.
  template <class Matrix, class Level>
  polynomial_smoother(const Matrix& A, const Level& level) {
    initialize(A, level);
  }

  /// Prepares for a level's matrix, with the sweeps that its sa_level asks for.
  template <class Matrix, class Level>
  void initialize(const Matrix& A, const Level& level) {
    this->num_iters = level.num_iters;
    this->M = relaxation::polynomial<ValueType, MemorySpace>(A);
  }
};

CUSP_NAMESPACE_END
