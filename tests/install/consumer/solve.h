#pragma once

#include <cusp/gallery/poisson.h>
#include <cusp/krylov/cg.h>

// On a 3 x 3 grid with b = 1, that is 9/8.
template <class Space>
double middle_of_solution() {
  cusp::csr_matrix<int, double, Space> A;
  cusp::gallery::poisson5pt(A, 3, 3);
  cusp::array1d<double, Space> x(9), b(9, 1.0);
  cusp::krylov::cg(A, x, b);
  return x[4];
}
