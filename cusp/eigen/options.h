/// \file
/// The options of cusp::eigen::solve.
#pragma once

#include <cusp/eigen/kinds.h>
#include <cusp/solver/options.h>

namespace cusp::eigen {

/// What to find, and how. As text, each is `key=value`, with the member's name as the key.
struct options {
  std::size_t count = 6;         ///< How many pairs. An interval has as many as it holds.
  part which = part::automatic;  ///< See part.
  std::optional<double> shift;   ///< The point for `nearest`, `above` and `below`.
  double imaginary_shift = 0;    ///< Its imaginary part, for a complex spectrum.
  std::optional<double> lower;   ///< Where an interval begins. Unset, it is the spectrum's end.
  std::optional<double> upper;   ///< Where it ends, likewise.
  /// Whether to leave out the zero eigenvalues of a semidefinite K, however many there are, as of a
  /// cavity's gradients. The hint `gradient` implies it.
  bool skip_zero = false;

  /// The largest residual to accept, relative to the eigenvalue. A residual at the level of
  /// rounding passes too, so 0 asks for that. Unset, it is 1e-8, or 1e-6 for `float`.
  std::optional<double> tolerance;
  double absolute_tolerance = 0;  ///< It is added to the residual that `tolerance` allows.
  /// The most iterations of LOBPCG and restarts of the other methods, together. Unset, it is 5,000.
  std::optional<std::size_t> max_iterations;
  method_kind method = method_kind::automatic;  ///< See method_kind.
  std::size_t subspace = 0;  ///< The vectors that a Krylov method keeps. With 0 they are chosen.

  /// For LOBPCG's preconditioner, the factors and any inner solves; its `on_progress` is called
  /// too. The text takes `preconditioner`, `block_size`, and the keys with a dot, such as
  /// `direct.memory_limit`.
  solver_options solver;
};

/// The method's name in the options' text.
constexpr const char* to_string(method_kind method) {
  constexpr const char* names[] = {"automatic", "lanczos", "lobpcg", "shift_invert",
                                   "krylov_schur"};
  return names[static_cast<int>(method)];
}

}  // namespace cusp::eigen
