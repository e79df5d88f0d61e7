// Checks a timed result against the baseline's.
#pragma once

#include <cusp/blas.h>

#include "table.h"

namespace bench {

template <class Array>
void poison(Array& y) {
  cusp::blas::fill(y, std::nan(""));
}

template <class Array>
void require_same(const std::string& what, const Array& found, Array expected, double tolerance) {
  const double scale = cusp::blas::nrm2(expected);
  cusp::blas::axpy(found, expected, -1);
  require_close(what, cusp::blas::nrm2(expected) / scale, tolerance);
}

}  // namespace bench
