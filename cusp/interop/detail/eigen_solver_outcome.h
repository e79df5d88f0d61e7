// What eigen_solver learns of a solve, from either of its engines.
#pragma once

#include <cstddef>
#include <string>

namespace cusp::detail {

struct eigen_solver_outcome {
  std::ptrdiff_t iterations = 0;
  double relative_residual = 0;
  bool is_accurate = false, is_least_squares = false, has_run_out = false;
  std::string text;

  // A factorisation's x is of use however ill-conditioned the matrix is, if it has a right digit.
  static bool is_usable(bool is_at_precision_limit, double error) {
    return is_at_precision_limit && error < 0.1;
  }
};

}  // namespace cusp::detail
