// Solves the system of a Matrix Market file on the GPU, if there is one, with no CUDA compiler.
// c++ -std=c++17 solve_without_nvcc.cpp $(pkg-config --cflags --libs libcusp)
#include <cusp/compiled.h>

#include <iostream>

int main(int argc, char** argv) try {
  //! [solve]
  const auto A = cusp::compiled::matrix<double>::read(argc > 1 ? argv[1] : "A.mtx");
  std::vector<double> b(A.arrays().rows, 1.0), x(A.arrays().columns, 0.0);
  cusp::compiled::solver<double> solver(A, "tolerance=1e-10");
  const cusp::compiled::report report = solver.solve(b, x);
  std::cout << report;
  //! [solve]
  std::cout << "device         " << (report.device == CUSP_CPU ? "CPU" : "GPU") << "\n";
  return !report.converged;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 2;
}
