// Chooses the preconditioner at run time, from the first argument: jacobi, ilu0 or none.
#include <cusp/any_operator.h>
#include <cusp/gallery/poisson.h>
#include <cusp/krylov/cg.h>
#include <cusp/precond/diagonal.h>
#include <cusp/precond/ilu0.h>

using space = cusp::device_memory;

int main(int argc, char** argv) {
  const std::string choice = argc > 1 ? argv[1] : "ilu0";
  cusp::csr_matrix<int, double, space> A;
  cusp::gallery::poisson5pt(A, 30, 30);
  cusp::array1d<double, space> x(A.num_rows, 0), b(A.num_rows, 1);
  cusp::monitor<double> monitor(b, 200, 1e-8);

  //! [any_operator]
  cusp::any_operator<double, space> M = cusp::identity_operator<double, space>();
  if (choice == "jacobi") M = cusp::precond::diagonal<double, space>(A);
  if (choice == "ilu0") M = cusp::precond::ilu0<double, space>(A);
  cusp::krylov::cg(A, x, b, monitor, M);
  //! [any_operator]
  std::cout << choice << ": " << monitor.status() << " after " << monitor.iteration_count()
            << " iterations\n";
}
