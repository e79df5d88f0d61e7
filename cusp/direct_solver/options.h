/// \file
/// The options of direct_solver.
#pragma once

#include <limits>

namespace cusp {

/// What a direct_solver may spend. It estimates both before it factors.
struct direct_options {
  /// The most bytes that the factors may take. 0 is half of the host's memory, or of
  /// its container's limit.
  double memory_limit = 0;
  /// The most floating-point operations that the factorisation may take. Where cusp::solver
  /// chooses the direct method by itself, it takes infinity for 2e12, about a quarter of an hour.
  double operation_limit = std::numeric_limits<double>::infinity();
};

}  // namespace cusp
