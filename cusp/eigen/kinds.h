/// \file
/// The parts of a spectrum that cusp::eigen::solve finds, and its methods.
#pragma once

#include <cstdint>

namespace cusp::eigen {

/// Which eigenvalues are wanted.
enum class part : std::uint8_t {
  /// `nearest` if there is a shift, `interval` if there is a bound, and otherwise `smallest`. Of
  /// singular values it is `largest`.
  automatic,
  smallest,            ///< The lowest, by their real parts.
  largest,             ///< The highest, by their real parts.
  smallest_magnitude,  ///< Those nearest to zero.
  largest_magnitude,   ///< Those farthest from zero, or from the shift if there is one.
  both_ends,           ///< Half from each end of a real spectrum, and an odd one from the top.
  nearest,             ///< Those nearest to the shift.
  /// The first from the shift upwards. In a complex spectrum, those for which 1 / (lambda - shift)
  /// has the largest real part.
  above,
  below,     ///< The same downwards.
  interval,  ///< All from `lower` to `upper`, both included, of a real spectrum.
  /// By the imaginary part, or for a real matrix by its modulus. With a shift it is that of
  /// 1 / (lambda - shift).
  smallest_imaginary,
  largest_imaginary  ///< Likewise.
};

/// How the pairs are found.
enum class method_kind : std::uint8_t {
  automatic,     ///< Chosen by cost.
  lanczos,       ///< Thick-restart block Lanczos, for the ends of a real spectrum.
  lobpcg,        ///< LOBPCG with a preconditioner, for one end of a real spectrum.
  shift_invert,  ///< Lanczos or Krylov-Schur on the inverse of K - shift M.
  krylov_schur   ///< Krylov-Schur, for the edge of a complex spectrum.
};

}  // namespace cusp::eigen
