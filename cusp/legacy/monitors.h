/// \file
/// The monitors of CUSP 0.4 and earlier. New programs use cusp::monitor.
#pragma once

#include <cusp/monitor.h>

CUSP_NAMESPACE_BEGIN

/// The old name of a quiet monitor.
template <class ValueType>
class default_monitor : public monitor<ValueType> {
 public:
  using monitor<ValueType>::monitor;
};

/// The old name of a monitor that reports each check.
template <class ValueType>
class verbose_monitor : public default_monitor<ValueType> {
 public:
  using typename default_monitor<ValueType>::Real;

  /// As monitor's constructor, with `verbose` set.
  template <class Vector, std::enable_if_t<detail::is_array<Vector>, int> = 0>
  verbose_monitor(const Vector& b, std::size_t iteration_limit = 500,
                  Real relative_tolerance = Real(1e-5), Real absolute_tolerance = 0)
      : default_monitor<ValueType>(b, iteration_limit, relative_tolerance, absolute_tolerance,
                                   true) {}
};

/// The old name of a monitor that keeps the residual history, as all now do.
template <class ValueType>
class convergence_monitor : public default_monitor<ValueType> {
 public:
  using default_monitor<ValueType>::default_monitor;
};

CUSP_NAMESPACE_END
