// Reads a symmetric positive definite matrix and solves a system with it.
#include <cusp/csr_matrix.h>
#include <cusp/io/matrix_market.h>
#include <cusp/krylov/cg.h>

int main(int argc, char** argv) try {
  //! [read]
  cusp::csr_matrix<int, double, cusp::device_memory> A;
  cusp::io::read_matrix_market_file(A, argc > 1 ? argv[1] : "A.mtx");
  //! [read]

  cusp::array1d<double, cusp::device_memory> x(A.num_rows, 0.0), b(A.num_rows, 1.0);
  //! [monitor]
  cusp::monitor<double> monitor(b, 1000, 1e-8);
  cusp::krylov::cg(A, x, b, monitor);

  std::cout << monitor.status() << " after " << monitor.iteration_count() << " iterations\n";
  //! [monitor]
  return monitor.status() == cusp::solver_status::converged ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 2;
}
