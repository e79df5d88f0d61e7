// A monitor of your own: it stops once the residual's largest element is small.
#include <cusp/csr_matrix.h>
#include <cusp/gallery/poisson.h>
#include <cusp/krylov/cg.h>

struct largest_element_monitor {
  double limit;
  int iterations = 0;

  template <class Vector>
  bool finished(const Vector& r) const {
    return cusp::blas::nrmmax(r) <= limit || iterations == 100;
  }
  void operator++() { ++iterations; }
};

int main() {
  cusp::csr_matrix<int, double, cusp::device_memory> A;
  cusp::gallery::poisson5pt(A, 20, 20);
  cusp::array1d<double, cusp::device_memory> x(A.num_rows, 0), b(A.num_rows, 1);
  largest_element_monitor monitor{1e-6};
  cusp::krylov::cg(A, x, b, monitor);
  std::cout << "stopped after " << monitor.iterations << " iterations\n";
}
