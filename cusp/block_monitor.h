/// \file
/// A monitor for each of several right-hand sides.
#pragma once

#include <cusp/monitor.h>

#include <algorithm>
#include <vector>

CUSP_NAMESPACE_BEGIN

/// A monitor for each column of an array2d.
/// \snippet tour_of_solvers.cpp block_monitor
template <class ValueType>
class block_monitor : public std::vector<monitor<ValueType>> {
 public:
  using Real = typename monitor<ValueType>::Real;  ///< The type of tolerances.

  /// Each column's monitor gets these arguments, and its norm is taken under the policy.
  template <class Policy, class Block>
  block_monitor(const any_policy<Policy>& exec, const Block& B, std::size_t iteration_limit = 500,
                Real relative_tolerance = Real(1e-5), Real absolute_tolerance = 0) {
    for (std::size_t j = 0; j < B.num_cols; ++j) {
      this->emplace_back(exec, B.column(j), iteration_limit, relative_tolerance,
                         absolute_tolerance);
    }
  }

  /// The constructor with no policy: it runs where B is.
  template <class Block, std::enable_if_t<detail::has_format<Block, array2d_format>, int> = 0>
  explicit block_monitor(const Block& B, std::size_t iteration_limit = 500,
                         Real relative_tolerance = Real(1e-5), Real absolute_tolerance = 0)
      : block_monitor(detail::default_policy<Block>{}, B, iteration_limit, relative_tolerance,
                      absolute_tolerance) {}

  /// The first status that is not solver_status::converged, if there is one.
  solver_status status() const {
    for (const auto& column : *this) {
      if (column.status() != solver_status::converged) return column.status();
    }
    return solver_status::converged;
  }
};

CUSP_NAMESPACE_END
