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
  /// The Schur complement if the fields were found, or if the last has a zero on its diagonal.
  automatic,
  own,  ///< Its diagonal block, as for the other fields.
  /// For the matrix [A G; B C], the negated Schur complement B diag(A)^-1 G - C, which is positive
  /// for Stokes flow.
  schur
};

/// The options of field_split.
struct field_split_options {
  /// The rows of each field, which together hold every row once. If there are none, the second
  /// field is the rows whose diagonal is zero or has the rarer sign, and the first is the rest.
  std::vector<std::vector<int>> fields = {};
  split_form form = split_form::upper;      ///< See split_form.
  last_block last = last_block::automatic;  ///< See last_block.
};

}  // namespace cusp::precond
