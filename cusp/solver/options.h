/// \file
/// The options of cusp::solver.
#pragma once

#include <cusp/direct_solver/options.h>
#include <cusp/precond/amg/options.h>
#include <cusp/precond/field_split/options.h>
#include <cusp/precond/ilut/options.h>

#include <functional>

namespace cusp {

/// How a solver iterates. All but the last two are in cusp::krylov.
enum class method_kind : std::uint8_t {
  automatic,  ///< Chosen from the matrix.
  cg,         ///< Conjugate gradients.
  cr,         ///< Conjugate residuals.
  minres,     ///< MINRES.
  bicg,       ///< BiCG.
  bicgstab,   ///< BiCGStab.
  gmres,      ///< Restarted GMRES.
  lsqr,       ///< LSQR, for a matrix of any shape.
  direct,     ///< direct_solver, which needs SuperLU and takes no preconditioner.
  qr          ///< Dense QR on the host, for a small matrix of any shape and rank.
};

/// A solver's preconditioner, from cusp::precond.
enum class preconditioner_kind : std::uint8_t {
  automatic,     ///< Chosen from the matrix.
  none,          ///< The identity.
  jacobi,        ///< The diagonal, or for MINRES its moduli.
  block_jacobi,  ///< The diagonal blocks.
  chebyshev,     ///< A polynomial.
  ilu0,          ///< ILU(0).
  ic0,           ///< IC(0), shifted as far as its pivots need.
  ilut,          ///< ILUT, with scaling and a permutation.
  ainv,          ///< A sparse approximate inverse.
  amg,           ///< Algebraic multigrid.
  field_split    ///< A block preconditioner, as for a saddle point.
};

/// Which null space a solver projects out, besides the one in its solver_hints.
enum class null_space_kind : std::uint8_t {
  /// The constants on each connected part whose rows sum to zero within rounding, and a saddle
  /// point's constant pressure.
  automatic,
  none,     ///< It looks for none.
  constant  ///< The constant vector, even if the rows sum to zero only to 6 digits.
};

/// The options of cusp::solver. As text, each is `key=value`, with the member's name as the key,
/// and `amg.strength` and the like for those of the parts.
struct solver_options {
  /// The largest true residual to accept, relative to b. Unset, it is 1e-8, or 1e-5 for `float`.
  std::optional<double> tolerance;
  double absolute_tolerance = 0;  ///< It is added to the residual that `tolerance` allows.
  /// The largest solver_attempt::error_estimate to accept. Unset, it is 1e-4, or 1e-2 for `float`,
  /// or the square root of the tolerance if that is larger. With infinity, none is made.
  std::optional<double> error_tolerance;
  /// Whether the residual must be small with the rows scaled too; see solver_attempt::status.
  bool scale_rows = true;
  /// For each method that is tried. Unset, it is 10 times the rows, from 1,000 to 100,000.
  std::optional<std::size_t> max_iterations;
  method_kind method = method_kind::automatic;  ///< See method_kind.
  preconditioner_kind preconditioner =
      preconditioner_kind::automatic;  ///< See preconditioner_kind.
  std::size_t restart = 50;            ///< The vectors that GMRES keeps.
  /// The unknowns of a node, for `block_jacobi` and `amg`. With 0 they are found from the matrix.
  std::size_t block_size = 0;
  null_space_kind null_space = null_space_kind::automatic;  ///< See null_space_kind.

  precond::amg_options amg;                  ///< For multigrid.
  precond::ilut_options ilut;                ///< For ILUT.
  precond::field_split_options field_split;  ///< For a field split. Its `fields` have no text.
  direct_options direct;                     ///< For the direct solver.

  /// If set, it is called with the iterations and the relative residual at each check.
  std::function<void(std::size_t, double)> on_progress;
};

/// \cond
namespace detail {
// In the order of the enumerators.
inline constexpr const char* method_names[] = {"automatic", "cg",    "cr",   "minres", "bicg",
                                               "bicgstab",  "gmres", "lsqr", "direct", "qr"};
inline constexpr const char* preconditioner_names[] = {
    "automatic", "none", "jacobi", "block_jacobi", "chebyshev",  "ilu0",
    "ic0",       "ilut", "ainv",   "amg",          "field_split"};
}  // namespace detail
/// \endcond

/// The method's name in the options' text.
constexpr const char* to_string(method_kind method) {
  return detail::method_names[static_cast<int>(method)];
}

/// The preconditioner's name in the options' text.
constexpr const char* to_string(preconditioner_kind preconditioner) {
  return detail::preconditioner_names[static_cast<int>(preconditioner)];
}

}  // namespace cusp
