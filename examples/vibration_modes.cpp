// The notes of a square drum, over its fundamental. Two modes share the second.
#include <cusp/eigen.h>
#include <cusp/eigen/lobpcg.h>
#include <cusp/gallery/poisson.h>
#include <cusp/precond/ic0.h>

int main() {
  using space = cusp::device_memory;
  cusp::csr_matrix<int, double, space> A;
  cusp::gallery::poisson5pt(A, 40, 40);
  //! [modes]
  cusp::array1d<double, cusp::host_memory> squares;
  cusp::array2d<double, space, cusp::column_major> modes;
  cusp::eigen::report report = cusp::eigen::solve(A, squares, modes, "count=4");
  //! [modes]
  std::cout << report.status << std::setprecision(4) << "\n";
  for (const double square : squares) std::cout << std::sqrt(square / squares[0]) << "\n";

  //! [interval]
  report = cusp::eigen::solve(A, squares, modes, "lower=0.5 upper=0.6");
  std::cout << squares.size() << " modes, " << (report.is_count_proved ? "proved" : "unproved")
            << "\n";
  //! [interval]

  //! [singular]
  cusp::array1d<double, cusp::host_memory> sigmas;
  cusp::array2d<double, space, cusp::column_major> U, V;
  cusp::eigen::singular_values(A, sigmas, U, V, "count=1 which=largest");
  //! [singular]
  std::cout << "norm " << sigmas[0] << "\n";

  squares.resize(1);
  //! [lobpcg]
  cusp::array1d<double, space> lowest(A.num_rows, 0);
  cusp::monitor<double> monitor(squares, 200, 1e-8);
  cusp::eigen::lobpcg(A, squares, lowest, monitor, cusp::precond::ic0<double, space>(A), false);
  //! [lobpcg]
  std::cout << "lobpcg " << monitor.status() << " " << squares[0] << "\n";
}
