#include <cusp/relaxation/jacobi.h>
#include <cusp/relaxation/polynomial.h>
#include <cusp/relaxation/sor.h>

#include "support/systems.h"

TEST_CASE("one sweep of each relaxation gives the textbook's values") {
  namespace relaxation = cusp::relaxation;
  const cusp::csr_matrix<int, double, device> A = tridiagonal(3);
  const device_array<double> b{4, 8, 12};
  const auto swept = [&](auto method, const auto&... options) {
    device_array<double> x(3, 2);
    method(A, b, x, options...);
    return to_vector(x);
  };
  using values = std::vector<double>;
  CHECK(swept(relaxation::jacobi<double, device>(A, 0.5)) == values{2.5, 4, 4.5});
  CHECK(swept(relaxation::jacobi<double, device>(A, 0.5), 1.0) == values{3, 6, 7});
  // Rows 0 and 2 have the first colour.
  const relaxation::gauss_seidel<double, device> seidel(A);
  CHECK(swept(seidel, relaxation::FORWARD) == values{3, 9, 7});
  CHECK(swept(seidel, relaxation::BACKWARD) == values{5, 6, 9});
  CHECK(swept(seidel) == values{6.5, 9, 10.5});
  CHECK(swept(relaxation::sor<double, device>(A, 1.5, relaxation::FORWARD)) ==
        values{3.5, 14.75, 9.5});
  CHECK(swept(relaxation::polynomial<double, device>(A, values{-1, -2, 1})) == values{2, 22, 34});
  CHECK(swept(relaxation::polynomial<double, device>(A), values{0.5}) == values{3, 6, 7});

  // Chebyshev's cubic shrinks the error everywhere in its interval.
  const auto smoothed = swept(relaxation::polynomial<double, device>(A));
  CHECK(reference_residual(tridiagonal(3), smoothed, b) <
        0.62 * reference_residual(tridiagonal(3), values(3, 2), b));
  relaxation::jacobi<double, device> jacobi = relaxation::jacobi<double, host>(tridiagonal(4));
  CHECK_INVALID("made for order 4", swept(jacobi));
  jacobi.update_values(A);
  CHECK(swept(jacobi) == values{3, 6, 7});
  CHECK_INVALID("row 1 (counting from 0) is zero",
                relaxation::sor<double, device>(from_triplets(2, 2, {{0, 0, 1}}), 1));
}
