// The lowest notes of a square drum, over its fundamental. Two modes share the second.
#include <cusp/eigen/lobpcg.h>
#include <cusp/gallery/poisson.h>
#include <cusp/precond/ic0.h>

int main() {
  using space = cusp::device_memory;
  cusp::csr_matrix<int, double, space> A;
  cusp::gallery::poisson5pt(A, 40, 40);
  //! [lobpcg]
  cusp::array2d<double, space, cusp::column_major> modes(A.num_rows, 4);
  cusp::array1d<double, cusp::host_memory> squares(4);
  cusp::monitor<double> monitor(squares, 200, 1e-8);
  std::cout << cusp::eigen::lobpcg(A, squares, modes, monitor, cusp::precond::ic0<double, space>(A),
                                   false)
            << "\n";
  //! [lobpcg]
  for (const double square : squares)
    std::cout << std::setprecision(4) << std::sqrt(square / squares[0]) << "\n";
}
