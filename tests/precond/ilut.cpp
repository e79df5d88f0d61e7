#include <cusp/krylov/gmres.h>
#include <cusp/precond/ilut.h>

#include "support/solver_systems.h"

TEST_CASE("the matching has the greatest product of any permutation, and scales to about 1") {
  random_engine random(8);
  for (int round = 0; round < 200; ++round) {
    const int order = 1 + round % 6;
    cusp::array2d<double, host> dense(order, order, 0);
    for (double& value : dense.values)
      value = below(random, 3) == 0 ? 0 : std::exp(static_cast<double>(below(random, 9)) - 4);
    const auto product_along = [&](const std::vector<int>& rows) {
      double product = 1;
      for (int j = 0; j < order; ++j) product *= dense(rows[j], j);
      return product;
    };
    std::vector<int> rows(order);
    std::iota(rows.begin(), rows.end(), 0);
    double greatest = 0;
    do {
      greatest = std::max(greatest, product_along(rows));
    } while (std::next_permutation(rows.begin(), rows.end()));

    const cusp::csr_matrix<int, double, host> A = dense;
    if (greatest == 0) {
      CHECK_INVALID("singular", cusp::detail::diagonal_matching("", A));
      continue;
    }
    const auto ordering = cusp::detail::diagonal_matching("", A).ordering();
    CHECK(product_along(ordering.columns) / greatest == doctest::Approx(1));
    for_each_stored(host_coo(ordering.applied_to(A)), [](int i, int j, double value) {
      CHECK((value <= 2.001 && (i != j || value >= 0.499)));
    });
  }
}

TEST_CASE_TEMPLATE("ILUT that drops nothing is the inverse", V, double, cusp::complex<float>) {
  random_engine random(9);
  for (const int order : {1, 2, 13, 120}) {
    const auto A = scrambled<V>(random, order, 1);
    const auto expected = to_vector(cusp::random_array<V>(order));
    const auto b = reference_product(A, expected);
    device_array<V> x(b.begin(), b.end());
    cusp::precond::ilut<V, device>(A, {0, 1000})(x, x);
    CHECK(relative_error(x, expected) <
          200 * std::numeric_limits<typename cusp::norm_type<V>::type>::epsilon());
  }
}

TEST_CASE("ILUT keeps to its fill, and more of it takes fewer iterations") {
  using ilut = cusp::precond::ilut<double, device>;
  const host_coo given = rescaled(upwind_square(40, 1), random_scales(8), random_scales(3));
  const cusp::csr_matrix<int, double, device> A = given;
  const auto right = reference_product(given, random_vector(1600));
  const device_array<double> b(right.begin(), right.end());
  std::size_t before = 500;
  for (const double fill : {1, 3, 10}) {
    const ilut M(A, {1e-6, fill});
    CHECK(M.factor_entries() <= (fill + 0.6) * A.num_entries);
    device_array<double> x(1600, 0);
    cusp::monitor<double> monitor(b, 500, 1e-8);
    cusp::krylov::gmres(A, x, b, 50, monitor, M);
    CHECK((monitor.status() == status::converged && monitor.iteration_count() < before));
    before = monitor.iteration_count();
  }
  CHECK_INVALID("negative", ilut(A, {-1, 1}));
  CHECK_INVALID("square", ilut(host_coo(2, 3, 0)));
}
