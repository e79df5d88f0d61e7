// An Eigen program in which only the solver's type has changed.
#include <cusp/interop/eigen_solver.h>

#include <iostream>
#include <vector>

int main() try {
  const int n = 10000;
  std::vector<Eigen::Triplet<double>> entries;
  for (int i = 0; i < n; ++i) {
    entries.emplace_back(i, i, 4);
    for (const int j : {i - 100, i - 1, i + 1, i + 100}) {
      if (j >= 0 && j < n) entries.emplace_back(i, j, -1);
    }
  }
  Eigen::SparseMatrix<double> A(n, n);
  A.setFromTriplets(entries.begin(), entries.end());
  const Eigen::VectorXd b = Eigen::VectorXd::Ones(n);

  /// [solve]
  cusp::interop::eigen_solver<Eigen::SparseMatrix<double>> solver;  // It was Eigen::SparseLU.
  solver.compute(A);
  const Eigen::VectorXd x = solver.solve(b);
  if (solver.info() != Eigen::Success) return 1;
  /// [solve]
  std::cout << solver.report();
  return (A * x - b).norm() < 1e-10 * b.norm() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
