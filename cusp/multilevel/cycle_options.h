/// \file
/// How a multilevel hierarchy is applied.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cusp {

/// The built-in smoothers.
enum class smoother_kind : std::uint8_t {
  /// For aggregation, Jacobi with one near-nullspace vector and Chebyshev with several. See also
  /// precond::amg.
  automatic,
  jacobi,     ///< Sweeps with the weight 4/3 over the spectral radius of D^-1 A.
  chebyshev,  ///< A polynomial in D^-1 A that damps the upper part of its spectrum.
  /// Jacobi with each row weighted by the sum of its moduli, which needs no spectral radius.
  l1_jacobi,
  /// l1-Jacobi on the fine points and then on the coarse ones, and the other way round before the
  /// correction. It needs the C/F splitting of classical coarsening.
  fine_coarse
};

/// How often a level visits the next one.
enum class cycle_kind : std::uint8_t {
  automatic,  ///< A V-cycle from the finest level, and a W-cycle below it where that costs little.
  V,          ///< A V-cycle: one visit.
  W           ///< A W-cycle: two visits.
};

/// How a multilevel hierarchy is applied. Only `cycle` holds for a Smoother or Format of your own.
struct cycle_options {
  smoother_kind smoother = smoother_kind::automatic;  ///< See smoother_kind.
  /// The sweeps before and after each visit; 0 is 2 for Chebyshev and 1 for the others.
  std::size_t sweeps = 0;
  cycle_kind cycle = cycle_kind::automatic;  ///< See cycle_kind.
  /// Whether the cycle may read `float` copies of the coarse levels and the transfers. The vectors
  /// and the finest matrix keep their precision, so the answer does too.
  bool single_precision = true;
};

}  // namespace cusp
