#include <cusp/blas.h>
#include <cusp/lapack/lapack.h>

#include "support/check.h"

using complex_by_rows = cusp::array2d<cusp::complex<double>, host>;
using real_by_columns = cusp::array2d<double, host, cusp::column_major>;

TEST_CASE_TEMPLATE("LAPACK's solvers and eigensolvers give known answers", Matrix, complex_by_rows,
                   real_by_columns) {
  using V = typename Matrix::value_type;
  Matrix T(3, 3, V(0), 5), twice(3, 3), vectors;
  for (int i = 0; i < 3; ++i) T(i, i) = twice(i, i) = 2;
  T(0, 1) = T(1, 0) = T(1, 2) = T(2, 1) = -1;
  host_array<int> pivots;
  const auto check_solves_to_ones = [&](host_array<V> b, auto solve) {
    Matrix A = T;
    solve(A, b);
    cusp::blas::axpy(cusp::constant_array<double>(3, 1), b, -1);
    CHECK(cusp::blas::nrm2(b) < 1e-14);
  };
  namespace lapack = cusp::lapack;
  check_solves_to_ones({1, 0, 1}, [&](auto& A, auto& b) { lapack::gesv(A, b, pivots); });
  check_solves_to_ones({1, 0, 1}, [&](auto& A, auto& b) {
    lapack::getrf(A, pivots);
    lapack::getrs(A, pivots, b);
  });
  check_solves_to_ones({1, 0, 1}, [&](auto& A, auto& b) {
    lapack::potrf(A, 'L');
    lapack::potrs(A, b, 'L');
  });
  check_solves_to_ones({1, 0, 1}, [&](auto& A, auto& b) {
    lapack::sytrf(A, pivots);
    lapack::sytrs(A, pivots, b);
  });
  check_solves_to_ones({1, 1, 2}, [&](auto& A, auto& b) { lapack::trtrs(A, b); });
  check_solves_to_ones({1, 1, 2}, [&](auto& A, auto& b) {
    lapack::trtri(A);
    cusp::blas::trmv(A, b);
  });
  CHECK(holds(pivots, {1, 2, 3}));

  host_array<double> values;
  const double lowest = 2 - std::sqrt(2.0);
  lapack::syev(T, values, vectors);
  CHECK(values[0] == doctest::Approx(lowest));
  CHECK(cusp::abs(vectors(1, 0)) == doctest::Approx(std::sqrt(0.5)));
  lapack::sygv(T, twice, values, vectors);
  CHECK(values[0] == doctest::Approx(lowest / 2));
  lapack::stev(host_array<double>(3, 2), host_array<double>(2, -1), values, vectors);
  CHECK(values[2] == doctest::Approx(4 - lowest));

  twice(2, 2) = -2;
  const Matrix before = twice;
  CHECK_FAILS(cusp::runtime_exception, "not positive definite", lapack::potrf(twice));
  CHECK(twice == before);
  CHECK_INVALID("must be 2 x 2", lapack::gesv(T, host_array<V>(2), pivots));
}

TEST_CASE("a solve refuses another factorisation's pivots") {
  cusp::array2d<double, host> A(2, 2, 1);
  A(0, 0) = A(1, 1) = 0;
  host_array<int> pivots;
  host_array<double> b{1, 2};
  cusp::lapack::sytrf(A, pivots);
  CHECK_INVALID("is negative", cusp::lapack::getrs(A, pivots, b));
  CHECK_INVALID("not one of a pair", cusp::lapack::sytrs(A, host_array<int>{1, -1}, b));
  cusp::lapack::sytrs(A, pivots, b);
  CHECK(holds(b, {2, 1}));
}
