// It is built twice: with the headers' solver, and with libcusp's and no Thrust.
#include <cusp/interop/eigen_solver.h>

#include <doctest/doctest.h>
#include <Eigen/LU>

#include <random>

namespace as_eigen_solver {

using cusp::interop::eigen_solver;
using sparse = Eigen::SparseMatrix<double>;

template <class Scalar>
Eigen::Matrix<Scalar, -1, -1> random_dense(std::mt19937& random, int rows, int columns,
                                           int one_in) {
  std::uniform_real_distribution<typename Eigen::NumTraits<Scalar>::Real> element(-1, 1);
  Eigen::Matrix<Scalar, -1, -1> A(rows, columns);
  for (Scalar& entry : A.reshaped()) {
    entry = element(random);
    if constexpr (Eigen::NumTraits<Scalar>::IsComplex) entry.imag(element(random));
    if (random() % one_in != 0) entry = 0;
  }
  return A;
}

inline sparse string_of(int n, double diagonal) {
  Eigen::MatrixXd A = diagonal * Eigen::MatrixXd::Identity(n, n);
  A.diagonal(1).setConstant(-1);
  A.diagonal(-1).setConstant(-1);
  return A.sparseView();
}

TEST_CASE_TEMPLATE("eigen_solver agrees with a dense LU", Matrix, sparse,
                   Eigen::SparseMatrix<std::complex<double>, Eigen::RowMajor>,
                   Eigen::SparseMatrix<float>) {
  using Scalar = typename Matrix::Scalar;
  using dense = Eigen::Matrix<Scalar, -1, -1>;
  const double close = 1e3 * Eigen::NumTraits<Scalar>::epsilon();
  std::mt19937 random(3);  // NOLINT(cert-msc32-c, cert-msc51-cpp): the test must repeat.
  eigen_solver<Matrix> solver;
  for (const int n : {40, 40, 25}) {
    const dense A = random_dense<Scalar>(random, n, n, 4) + Scalar(3) * dense::Identity(n, n);
    const dense B = random_dense<Scalar>(random, n, 3, 1);
    const Matrix entries = A.sparseView();
    solver.analyzePattern(entries).factorize(entries);
    CHECK(solver.info() == Eigen::Success);
    const dense X = solver.solve(B);
    CHECK((solver.info() == Eigen::Success && (X - A.lu().solve(B)).norm() < close * X.norm()));

    const dense H = A + A.adjoint();
    const Matrix half = dense(H.template triangularView<Eigen::Lower>()).sparseView();
    const dense Y = eigen_solver<Matrix, Eigen::Lower>(half).solve(B);
    CHECK((H * Y - B).norm() < close * Y.norm());
    CHECK_THROWS_AS(eigen_solver<Matrix>{half}, cusp::invalid_input_exception);
  }
}

TEST_CASE("eigen_solver has the controls of Eigen's iterative solvers, and tells of a failure") {
  const sparse A = string_of(200, 2);
  const Eigen::VectorXd known = Eigen::VectorXd::LinSpaced(200, 0, 9).array().sin(), b = A * known;
  eigen_solver<sparse> solver;
  solver.setOptions("method=cg preconditioner=none").setMaxIterations(5).compute(A);
  Eigen::VectorXd x = solver.solve(b);
  CHECK((solver.info() == Eigen::NoConvergence && solver.iterations() == 5));
  x = solver.setMaxIterations(1000).setTolerance(1e-9).solveWithGuess(b, x);
  CHECK((solver.info() == Eigen::Success && solver.error() <= 1e-9 && x.isApprox(known, 1e-6)));

  const sparse inverse = eigen_solver<sparse>(A).solve(A);
  CHECK(Eigen::MatrixXd(inverse).isIdentity(1e-10));

  sparse singular = A;
  singular.coeffRef(0, 0) = singular.coeffRef(199, 199) = 1;
  const eigen_solver<sparse> failing(singular);
  x = failing.solve(Eigen::VectorXd::Ones(200));
  CHECK((failing.info() == Eigen::NumericalIssue && x.hasNaN()));
  CHECK(failing.lastErrorMessage().find("least squares") != std::string::npos);
}

}  // namespace as_eigen_solver
