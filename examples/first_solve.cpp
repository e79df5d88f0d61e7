// Reads a matrix of any kind and solves a system with it.
#include <cusp/io/matrix_market.h>
#include <cusp/solver.h>

int main(int argc, char** argv) try {
  //! [solve]
  cusp::csr_matrix<int, double, cusp::device_memory> A;
  cusp::io::read_matrix_market_file(A, argc > 1 ? argv[1] : "A.mtx");

  cusp::array1d<double, cusp::device_memory> x(A.num_cols, 0.0), b(A.num_rows, 1.0);
  const cusp::solver_report report = cusp::solve(A, x, b);
  report.print();
  //! [solve]
  return report.converged() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 2;
}
