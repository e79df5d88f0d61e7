// Gives cusp::solve an operator, a preconditioner and a callback of its user's.
#include <cusp/gallery/poisson.h>
#include <cusp/precond/ic0.h>
#include <cusp/solver.h>

using space = cusp::device_memory;
using matrix = cusp::csr_matrix<int, double, space>;

void show(const char* what, const cusp::solver_report& report) {
  std::cout << what << ": " << report.status << " by " << report.description() << "\n";
}

int main() {
  matrix K;
  cusp::gallery::poisson5pt(K, 100, 100);
  const std::size_t n = K.num_rows;
  const cusp::array1d<double, space> b(n, 1), w(n, 1.0 / static_cast<double>(n));
  cusp::array1d<double, space> x(n, 0);

  //! [operator]
  // K + w w^T is dense, but its product costs little more than that of K.
  const cusp::any_operator<double, space> A(n, n, [&](const auto& exec, const auto& u, auto&& v) {
    cusp::multiply(exec, K, u, v);
    cusp::blas::axpy(exec, w, v, cusp::blas::dot(exec, w, u));
  });
  show("alone", cusp::solve(A, x, b));
  //! [operator]

  cusp::blas::fill(x, 0);
  //! [matrix_free_operator]
  cusp::matrix_free_operator<int, double, space> with_K{A};
  with_K.approximation = K;
  show("with K", cusp::solve(with_K, x, b, "preconditioner=amg"));
  //! [matrix_free_operator]

  cusp::blas::fill(x, 0);
  //! [preconditioner]
  cusp::solver_hints<double, space> hints;
  hints.preconditioner = cusp::precond::ic0<double, space>(K);
  cusp::solver_options options;
  options.callback = [](const cusp::solver_progress& now) { return now.iteration == 10; };
  show("cut short", cusp::solve(A, x, b, options, hints));
  //! [preconditioner]
}
