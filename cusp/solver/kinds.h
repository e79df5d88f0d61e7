/// \file
/// The methods and preconditioners of cusp::solver.
#pragma once

#include <cstdint>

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
  direct,     ///< direct_solver, which takes no preconditioner.
  qr          ///< Dense QR on the host, for a small matrix of any shape and rank.
};

/// A solver's preconditioner, from cusp::precond.
enum class preconditioner_kind : std::uint8_t {
  automatic,          ///< Chosen from the matrix.
  none,               ///< The identity.
  jacobi,             ///< The diagonal, or for MINRES its moduli.
  block_jacobi,       ///< The diagonal blocks.
  chebyshev,          ///< A polynomial.
  ilu0,               ///< ILU(0).
  ic0,                ///< IC(0), shifted as far as its pivots need.
  ilut,               ///< ILUT, with scaling and a permutation.
  ainv,               ///< A sparse approximate inverse.
  amg,                ///< Algebraic multigrid.
  field_split,        ///< A block preconditioner, as for a saddle point.
  cpr,                ///< The constrained pressure residual, for flow in porous media.
  auxiliary_space,    ///< For Maxwell's equations, from solver_hints::gradient.
  shifted_multigrid,  ///< For Helmholtz's equation.
  direct,             ///< direct_solver, as for the matrix that approximates an operator.
  user                ///< Yours, from solver_hints::preconditioner.
};

}  // namespace cusp
