/// \file
/// The options of precond::field_split.
#pragma once

#include <cstdint>
#include <vector>

namespace cusp::precond {

/// Which of the blocks between the fields a field_split takes into account.
enum class split_form : std::uint8_t {
  /// None. It is definite if the fields' inverses are, so it suits MINRES.
  diagonal,
  lower,  ///< Those below the diagonal: it solves for the fields in their order.
  upper,  ///< Those above the diagonal: it solves for the last field first.
  /// Both, as in a block LU factorisation. It solves twice for every field but the last.
  full
};

/// Which matrix the inverse of the last field is made from.
enum class last_block : std::uint8_t {
  /// The Schur complement if the fields were found, if the last has a zero on its diagonal, or
  /// if a schur_form is given.
  automatic,
  own,  ///< Its diagonal block, as for the other fields.
  /// For the matrix [A G; B C], the negated Schur complement B diag(A)^-1 G - C, which is positive
  /// for Stokes flow.
  schur
};

/// How the inverse of a Schur complement is approximated, for the matrix [A G; B C].
enum class schur_form : std::uint8_t {
  /// `augmented` if C is zero and the constraints touch under half of the other unknowns,
  /// `commutator` if A has convection, and otherwise `mass`.
  automatic,
  /// Like a mass matrix, as in Stokes flow. It adds multigrid where A has a mass term, as in Darcy
  /// flow, or where C is a diffusion, as in Biot's model.
  mass,
  commutator,  ///< That, with a scaled least-squares commutator for the convection in A.
  /// A diagonal W, with A + G W B in the place of A, which may then be singular.
  augmented
};

/// The options of field_split.
struct field_split_options {
  /// The rows of each field, which together hold every row once. If there are none, the second
  /// field is the rows whose diagonal is zero or has the rarer sign, and the first is the rest.
  std::vector<std::vector<int>> fields = {};
  split_form form = split_form::upper;       ///< See split_form.
  last_block last = last_block::automatic;   ///< See last_block.
  schur_form schur = schur_form::automatic;  ///< See schur_form.
};

}  // namespace cusp::precond
