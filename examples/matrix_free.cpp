// Solves with an operator that has no stored matrix: upwind convection and diffusion along a line.
#include <cusp/krylov/gmres.h>

#include <thrust/tabulate.h>

struct stencil {
  const double* x;
  int size;

  CUSP_HOST_DEVICE double operator()(std::ptrdiff_t i) const {
    return 3 * x[i] - (i > 0 ? 2 * x[i - 1] : 0) - (i + 1 < size ? x[i + 1] : 0);
  }
};

//! [operator]
struct convection : cusp::linear_operator<double, cusp::device_memory> {
  using linear_operator::linear_operator;

  template <class Vector>
  void operator()(const Vector& x, Vector& y) const {
    thrust::tabulate(y.begin(), y.end(),
                     stencil{thrust::raw_pointer_cast(x.data()), static_cast<int>(num_rows)});
  }
};
//! [operator]

int main() {
  const convection A(40, 40);
  cusp::array1d<double, cusp::device_memory> x(40, 0), b(40, 1);
  cusp::monitor<double> monitor(b, 200, 1e-10);
  cusp::krylov::gmres(A, x, b, 40, monitor);
  std::cout << monitor.status() << "; the middle value is " << std::fixed << std::setprecision(3)
            << x[20] << "\n";
}
