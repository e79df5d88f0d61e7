// The power method, for the spectral radius of an operator.
#pragma once

#include <cusp/detail/config.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Starts from y, and returns the factor by which the last product grew. multiply(x, y) sets
// y = A x, after rescaling x if the powers might leave their type's range.
template <class Vector, class Multiply, class Norm>
double power_method(Vector& x, Vector& y, std::size_t steps, Multiply multiply, Norm norm) {
  for (std::size_t step = 0; step < steps; ++step) {
    std::swap(x, y);
    multiply(x, y);
  }
  const double grown = norm(y);
  return grown > 0 ? grown / norm(x) : grown;
}

CUSP_NAMESPACE_END
