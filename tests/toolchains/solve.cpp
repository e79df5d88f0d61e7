// CG with multigrid, and a sort with a comparator.
#include <cusp/gallery/poisson.h>
#include <cusp/krylov/cg.h>
#include <cusp/precond/amg.h>

struct by_modulus {
  CUSP_HOST_DEVICE bool operator()(double a, double b) const { return a * a < b * b; }
};

int main() {
  using space = cusp::device_memory;
  cusp::csr_matrix<int, double, space> A;
  cusp::gallery::poisson5pt(A, 100, 100);
  const cusp::array1d<double, space> b(A.num_rows, 1);
  cusp::array1d<double, space> x(A.num_rows);
  cusp::monitor<double> monitor(b, 25, 1e-8);
  const cusp::precond::amg<int, double, space> M(A);
  cusp::krylov::cg(A, x, b, monitor, M);
  cusp::sort(x, by_modulus());
  const bool is_right = monitor.converged() && x.back() == cusp::blas::nrmmax(x);
  return is_right ? 0 : 1;
}
