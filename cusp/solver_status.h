/// \file
/// How a solve ended.
#pragma once

#include <cstdint>
#include <ostream>

// The status is the same type for every back end, so it can pass from a .cu file to a .cpp file.
namespace cusp {

/// How a solve ended. These are the meanings for monitor::status; cusp::solver judges the error in
/// x too, as solver_attempt::status says.
enum class solver_status : std::uint8_t {
  running,          ///< No reason to stop has been seen.
  converged,        ///< The residual met the tolerance, and the true one is within 10 times that.
  iteration_limit,  ///< The iterations ran out first.
  breakdown,        ///< The method met a zero divisor, so the matrix does not suit it.
  not_finite,       ///< A NaN or an infinity appeared.
  precision_limit,  ///< The recurrence met the tolerance, but the true residual is far above it.
  least_squares,    ///< x has the least residual for a matrix within the tolerance of A.
  stagnation,       ///< The residual fell so slowly that cusp::solver gave the method up.
  stopped           ///< The callback of a cusp::solver ended it.
};

/// The status in words, such as "iteration limit".
constexpr const char* to_string(solver_status status) {
  constexpr const char* names[] = {"running",       "converged",  "iteration limit",
                                   "breakdown",     "not finite", "precision limit",
                                   "least squares", "stagnation", "stopped"};
  return names[static_cast<int>(status)];
}

/// Writes the status in words.
inline std::ostream& operator<<(std::ostream& out, solver_status status) {
  return out << to_string(status);
}

}  // namespace cusp
