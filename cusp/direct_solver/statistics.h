/// \file
/// What a direct_solver reports.
#pragma once

#include <cusp/direct_solver/options.h>

namespace cusp {

/// The form of a direct_solver's factors.
enum class factorization_kind : std::uint8_t {
  cholesky,  ///< L D L^H with a positive diagonal D, of a Hermitian positive definite matrix.
  ldlh,      ///< L D L^H with 1 x 1 and 2 x 2 pivots, of any other Hermitian or real symmetric one.
  ldlt,      ///< L D L^T with such pivots, of a complex symmetric matrix.
  lu         ///< L U, of any other matrix.
};

/// The size of a factorisation. After the analysis alone it is a prediction, which is exact unless
/// pivots are delayed.
struct direct_statistics {
  /// Before the factorisation, a definite matrix too has `ldlh`.
  factorization_kind factorization = factorization_kind::lu;
  ordering_kind ordering = ordering_kind::automatic;    ///< The one that was used.
  factor_precision precision = factor_precision::full;  ///< Likewise.
  std::size_t factor_entries = 0;  ///< Of L and U together, or of L if that is the only factor.
  double operations = 0;           ///< The real additions and multiplications.
  double bytes = 0;                ///< The most that the fronts take at once, on one thread.
  std::size_t fronts = 0;          ///< The dense matrices in which the unknowns are eliminated.
  std::size_t largest_front = 0;   ///< The order of the largest.
  std::size_t delayed_pivots = 0;  ///< How often an unknown was passed on to a later front.
};

/// The signs of a regular Hermitian matrix's eigenvalues.
struct inertia {
  std::size_t positive = 0;  ///< How many are above zero.
  std::size_t negative = 0;  ///< How many are below it.
};

/// A determinant as sign * exp(log_modulus), which does not overflow.
template <class ValueType>
struct log_determinant {
  ValueType sign;      ///< Its modulus is 1.
  double log_modulus;  ///< The natural logarithm.
};

}  // namespace cusp
