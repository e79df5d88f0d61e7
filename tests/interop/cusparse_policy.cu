#include <cusp/interop/cusparse_policy.h>
#include <cusp/krylov/cg.h>

#include "support/entries.h"
#include "support/formats.h"

TEST_CASE("cuSPARSE's products through its policy match the references" *
          doctest::test_suite("cuSPARSE")) {
  using csr = cusp::csr_matrix<int, double, device>;
  random_engine random(47);
  for (const host_coo& given : assorted_matrices()) {
    const csr A = given;
    const auto x = small_values<double>(random, A.num_cols);
    device_array<double> y(A.num_rows, NAN);
    cusp::multiply(cusp::cusparse::par, A, device_array<double>(x), y);
    CHECK(holds(y, reference_product(given, to_vector(x))));

    y.resize(A.num_rows + 1);
    cusp::multiply(cusp::cusparse::par, A, device_array<double>(x), y.subarray(1, A.num_rows));
    CHECK(holds(y.subarray(1, A.num_rows), reference_product(given, to_vector(x))));

    cusp::array2d<double, device> X(A.num_cols, 3, 1), Y(A.num_rows, 3, NAN);
    cusp::multiply(cusp::cusparse::par, A, X, Y);
    CHECK(holds(Y.column(2), reference_product(given, std::vector<double>(A.num_cols, 1))));

    csr C;
    cusp::multiply(cusp::cusparse::par, cusp::coo_matrix<int, double, device>(flipped(given)), A,
                   C);
    CHECK(entries_of<double>(C) == reference_sparse_product(flipped(given), given));
  }
  const csr T = tridiagonal(50);
  device_array<double> x(50), b(50, 1);
  cusp::monitor<double> monitor(b, 100, 1e-10);
  cusp::krylov::cg(cusp::cusparse::par, T, x, b, monitor);
  CHECK(reference_residual(tridiagonal(50), x, b) < 1e-8);
}
