// A monitor that judges the residual with the rows scaled too.
#include <cusp/krylov/bicgstab.h>
#include <cusp/krylov/cg.h>
#include <cusp/krylov/gmres.h>
#include <cusp/precond/diagonal.h>

#include "support/solver_systems.h"

TEST_CASE("a monitor with scaled rows sees past a penalty") {
  for (const double penalty : {1e10, 1e30}) {
    const host_coo given = with_penalty(20, penalty);
    const cusp::csr_matrix<int, double, device> A = given;
    const auto expected = random_vector(400);
    const auto right = reference_product(given, expected);
    const device_array<double> b(right.begin(), right.end());
    const cusp::precond::diagonal<double, device> M(A);
    for (int method = 0; method < 4; ++method) {
      CAPTURE(method);
      device_array<double> x(400, 0);
      cusp::monitor<double> monitor(b, 600, 1e-8);
      if (method != 0) monitor.scale_rows(A, b);
      if (method <= 1) cusp::krylov::cg(A, x, b, monitor, M);
      if (method == 2) cusp::krylov::bicgstab(A, x, b, monitor, M);
      if (method == 3) cusp::krylov::gmres(A, x, b, 50, monitor, M);
      const double error = relative_error(x, expected);
      if (method == 0) CHECK((error > 0.1 && std::isnan(monitor.scaled_relative_residual())));
      if (method == 1) CHECK((monitor.converged() && monitor.scaled_relative_residual() <= 1e-7));
      if (method != 0) CHECK((error < 1e-5 || !monitor.converged()));
    }
  }
}

TEST_CASE("the scaled norm divides each row by the sum of its moduli") {
  const host_coo A = from_triplets<double>(3, 3, {{0, 0, 100}, {0, 1, -300}, {1, 1, 2}});
  const host_array<double> b(std::vector<double>{1200, 8, 5}), r(std::vector<double>{0, 1, 0});
  cusp::monitor<double> monitor(b, 10, 0.01);
  CHECK(monitor.finished(r));
  monitor.scale_rows(A, b);
  CHECK_FALSE(monitor.finished(r));
  CHECK(monitor.scaled_relative_residual() == doctest::Approx(0.1));
  CHECK_INVALID("scales 3 rows", monitor.finished(host_array<double>(2)));
}

TEST_CASE("a monitor stops a solve from its callback") {
  const cusp::csr_matrix<int, double, device> A = poisson_square(30);
  device_array<double> x(900, 0), b(900, 1);
  cusp::monitor<double> monitor(b, 500, 1e-12);
  monitor.on_progress([&](std::size_t iteration, double) {
    if (iteration == 7) monitor.stop();
  });
  cusp::krylov::cg(A, x, b, monitor);
  CHECK((monitor.status() == status::iteration_limit && monitor.iteration_count() == 7));
  CHECK(monitor.true_residual_norm() ==
        doctest::Approx(reference_residual(poisson_square(30), x, b)));
}
