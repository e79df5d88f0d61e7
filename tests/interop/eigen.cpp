#include <cusp/interop/eigen.h>
#include <cusp/multiply.h>

#include "support/entries.h"

TEST_CASE_TEMPLATE("products through views of Eigen's matrices are Eigen's own", V, double,
                   cusp::complex<double>) {
  using namespace cusp::interop;
  using Scalar = std::conditional_t<std::is_arithmetic_v<V>, double, std::complex<double>>;
  using Vector = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;
  random_engine random(9);
  for (int kind = 0; kind < 6; ++kind) {
    const auto given = random_matrix<int, V>(random, kind, 60);
    std::vector<Eigen::Triplet<Scalar>> triplets;
    for_each_stored(given, [&](int i, int j, V value) { triplets.emplace_back(i, j, value); });
    Eigen::SparseMatrix<Scalar, Eigen::RowMajor> A(given.num_rows, given.num_cols);
    A.setFromTriplets(triplets.begin(), triplets.end());
    const auto ours = small_values<V>(random, given.num_cols);
    const Vector x = as_eigen(ours);
    Vector y(A.rows());
    cusp::multiply(view_of(A), view_of(x), view_of(y));
    CHECK(holds(view_of(y), reference_product(given, to_vector(ours))));

    const Eigen::SparseMatrix<Scalar> transposed = A.transpose();
    const cusp::csr_matrix<int, V, host> copy = transposed_view_of(transposed);
    CHECK((as_eigen(copy) * x == y));
  }
}

TEST_CASE("views of Eigen's blocks keep their pitch, and gaps are refused") {
  using namespace cusp::interop;
  Eigen::MatrixXd B = Eigen::MatrixXd::Zero(4, 5);
  auto corner = view_of(B.bottomRightCorner(2, 3));
  corner(1, 2) = 7;
  CHECK((B(3, 4) == 7 && corner.pitch == 4 && as_eigen(corner) == B.bottomRightCorner(2, 3)));
  CHECK(cusp::array2d<double, host>(corner)(1, 2) == 7);
  CHECK(holds(view_of(B.col(4)), {0, 0, 0, 7}));
  CHECK_INVALID("strides", view_of(B.row(3)));
  Eigen::SparseMatrix<double, Eigen::RowMajor> A(3, 3);
  CHECK(view_of(A).num_entries == 0);
  A.insert(1, 1) = 1;
  CHECK_INVALID("makeCompressed", view_of(A));
}
