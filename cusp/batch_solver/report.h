/// \file
/// How the systems of a batch have ended.
#pragma once

#include <cusp/batch_solver/options.h>
#include <cusp/solver_status.h>

#include <algorithm>

namespace cusp {

/// How one system has ended. The members mean what those of solver_attempt do.
struct batch_outcome {
  std::int32_t iterations = 0;  ///< The iterations, of which a solve with factors is one.
  solver_status status = solver_status::running;  ///< How it ended.
  batch_method method = batch_method::automatic;  ///< The method that x came from.
  std::uint16_t attempts = 0;                     ///< The methods that were tried.
  float relative_residual = 0;  ///< The norm of b - A x, computed afresh, over that of b.
  float error_estimate = 0;     ///< The norm of the error in x over that of x, or NaN.

  /// Whether the true residual and the error meet their tolerances.
  bool converged() const { return status == solver_status::converged; }
};

/// The result of solving a batch.
struct batch_report {
  std::vector<batch_outcome> systems;  ///< One for each, in their order.

  /// The number of systems that have not converged.
  std::size_t failures() const {
    return std::count_if(systems.begin(), systems.end(),
                         [](const batch_outcome& one) { return !one.converged(); });
  }

  /// Whether all have converged.
  bool converged() const { return failures() == 0; }
};

}  // namespace cusp
