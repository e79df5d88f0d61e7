#include <cusp/distributed/eigen.h>

#include "support/ranks.h"
#include "support/solver_systems.h"

namespace ranks_eigen_tests {

using columns = cusp::array2d<double, device, cusp::column_major>;

TEST_CASE("the lowest modes are those of one device, on any shares") {
  random_engine random(8);
  const int side = 30;
  const host_coo K = poisson_square(side);
  const host_coo M = changed(K, [](int i, int j, double) { return i == j ? 1 + i % 3 : 0.1; });
  host_array<double> known;
  columns X;
  REQUIRE(cusp::eigen::solve(K, M, known, X, "count=4 method=shift_invert").is_count_proved);
  for (const share& own : {even_share(K.num_rows), random_share(random, K.num_rows)}) {
    host_array<double> values;
    const auto report = cusp::eigen::solve(own.spread(K), own.spread(M), values, X, "count=4");
    INFO(report);
    CHECK((report.converged() && report.preconditioner == cusp::preconditioner_kind::amg));
    CHECK(report.iterations < 30);
    REQUIRE((X.num_rows == own.count && X.num_cols == 4));
    for (int j = 0; j < 4; ++j) {
      CHECK(values[j] / known[j] == doctest::Approx(1).epsilon(1e-10));
      spread_vector<double> column(MPI_COMM_WORLD, own.count);
      column.local = X.column(j);
      const std::vector<double> x = joined(column);
      std::vector<double> image = reference_product(M, x);
      for (double& element : image) element *= values[j];
      CHECK(reference_residual(K, x, image) <= 1e-8 * reference_norm(image));
    }
  }
}

TEST_CASE("a distributed matrix may be free or indefinite, and bad options fail on every rank") {
  const share own = even_share(400);
  host_array<double> values;
  columns X;
  cusp::eigen::hints<double, device> given;
  given.null_space = columns(own.count, 1, 1);
  CHECK(
      cusp::eigen::solve(own.spread(neumann_square(20)), values, X, "count=2", given).converged());
  for (const double value : values) CHECK(value == doctest::Approx(2 - 2 * std::cos(M_PI / 20)));
  const auto A = own.spread(helmholtz_square(20, 0.2));
  CHECK(cusp::eigen::solve(A, values, X, "count=1").converged());
  CHECK(values[0] == doctest::Approx(3.8 - 4 * std::cos(M_PI / 21)));
  CHECK_INVALID("only the smallest or the largest", cusp::eigen::solve(A, values, X, "shift=1"));
  if (rank_count() > 1)
    CHECK_INVALID("count is 2",
                  cusp::eigen::solve(A, values, X, is_last_rank() ? "count=2" : "count=3"));
}

}  // namespace ranks_eigen_tests
