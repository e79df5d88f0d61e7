// Solves an Eigen matrix's system in place, and passes arrays as spans.
#include <cusp/interop/eigen.h>
#include <cusp/interop/span.h>
#include <cusp/krylov/cg.h>

#include <iostream>

int main() {
  Eigen::SparseMatrix<double, Eigen::RowMajor> A(3, 3);
  for (int i = 0; i < 3; ++i) A.insert(i, i) = i + 1;
  A.makeCompressed();

  //! [eigen]
  Eigen::VectorXd x = Eigen::VectorXd::Zero(3), b = Eigen::VectorXd::Constant(3, 6);
  using cusp::interop::view_of;
  cusp::krylov::cg(view_of(A), view_of(x), view_of(b));
  //! [eigen]
  std::cout << x.transpose() << "\n";

  //! [span]
  double elements[] = {3, 4};
  const auto y = view_of<cusp::host_memory>(cuda::std::span<double>(elements));
  const double norm = cusp::blas::nrm2(y);
  //! [span]
  std::cout << norm << " " << cusp::interop::as_span(y).back() << " "
            << cusp::interop::as_eigen(y).sum() << "\n";
}
