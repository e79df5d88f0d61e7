/// \file
/// The options of precond::ilut.
#pragma once

namespace cusp::precond {

/// How much of the exact factors ilut keeps.
struct ilut_options {
  /// An entry is dropped if it is under this share of the largest in its row of the scaled matrix.
  double drop_tolerance = 1e-3;
  /// A row of the factors has at most this many times the entries of the matrix's row, or of its
  /// mean row if that is longer.
  double fill = 10;
};

}  // namespace cusp::precond
