// Systems on which a method must rescale, restart or stop early.
#include <cusp/krylov/bicgstab_m.h>
#include <cusp/krylov/cg_m.h>
#include <cusp/precond/ilu0.h>

#include <numeric>

#include "support/brief.h"
#include "support/methods.h"

namespace {

std::vector<double> random_right_side(std::size_t size, double scale = 1) {
  auto b = to_vector(cusp::random_array<double>(size));
  for (double& element : b) element *= scale;
  return b;
}

cusp::coo_matrix<int, double, host> with_dirichlet_rows() {
  return from_triplets(
      4, 4,
      {{0, 0, 1}, {1, 0, -1}, {1, 1, 2}, {1, 2, -1}, {2, 1, -1}, {2, 2, 2}, {2, 3, -1}, {3, 3, 1}});
}

}  // namespace

TEST_CASE("BiCGStab and BiCG restart after a breakdown") {
  for (const method m : {method::bicgstab, method::bicg}) {
    CAPTURE(m);
    const auto result = solve_plainly(m, with_dirichlet_rows(), {1, 0, 0, 0});
    CHECK(result.monitor.status() == status::converged);
    for (int i = 0; i < 4; ++i) CHECK(to_vector(result.x)[i] == doctest::Approx(1 - i / 3.0));
  }
  // The first step leaves a residual that is orthogonal to its product.
  const auto turning = from_triplets(2, 2, {{0, 0, 1}, {0, 1, 1}, {1, 0, -1}});
  CHECK(solve_plainly(method::bicgstab, turning, {1, 0}).residual < 1e-12);

  const cusp::csr_matrix<int, double, device> A = with_dirichlet_rows();
  const device_array<double> b{1, 0, 0, 0};
  device_array<double> x(8);
  cusp::monitor<double> monitor(b, 50, 1e-10);
  cusp::krylov::bicgstab_m(A, x, b, host_array<double>{0, 1}, monitor);
  CHECK(monitor.status() == status::converged);
  CHECK(to_vector(x)[5] == doctest::Approx(3.0 / 16));
}

TEST_CASE("BiCGStab with ILU(0) solves convection in one call" * doctest::skip(is_brief())) {
  const int side = 300;
  const auto given = upwind_square(side, 1e4);
  const cusp::csr_matrix<int, double, device> A = given;
  const cusp::precond::ilu0<double, device> M(A);
  // An inflow breaks the recurrence, and a source everywhere makes it drift from the residual.
  for (const int stride : {side, 1}) {
    host_array<double> right(A.num_rows);
    for (std::size_t i = 0; i < right.size(); i += stride) right[i] = 1;
    const device_array<double> b = right;
    device_array<double> x(A.num_rows);
    cusp::monitor<double> monitor(b, 1000, 1e-8);
    cusp::krylov::bicgstab(A, x, b, monitor, M);
    CHECK(monitor.status() == status::converged);
    CHECK(reference_residual(given, x, b) <= 10 * monitor.tolerance());
  }
}

TEST_CASE("MINRES stops at the least residual of a singular system") {
  for (const auto& [order, sum] : {std::pair(50, 1e-3), {50, 1.0}, {50, 1e-6}, {400, 1e-3}}) {
    auto b = random_right_side(order);
    const double shift = (sum - std::accumulate(b.begin(), b.end(), 0.0)) / order;
    for (double& element : b) element += shift;
    const auto result = solve_plainly(method::minres, neumann_line(order), b, 1e-12, 3000);
    CHECK(result.monitor.status() == status::least_squares);
    CHECK(result.residual < 1.01 * sum / std::sqrt(order));
  }
  const auto penalty =
      solve_plainly(method::minres, with_penalty(12, 1e20), random_right_side(144));
  CHECK(penalty.monitor.status() != status::least_squares);
}

TEST_CASE("no scale of A and b is a breakdown") {
  const auto A = poisson_square(8);
  for (const auto& [of_matrix, of_b] :
       {std::pair(1e-200, 1e-200), {1e200, 1e200}, {1e-160, 1e-160}, {1e-160, 1.0}, {1e250, 1.0}}) {
    const auto given = scaled_by(A, of_matrix);
    const auto right = random_right_side(64, of_b);
    for (const method m : every_method) {
      CAPTURE(m);
      const auto result = solve_plainly(m, given, right);
      CHECK(result.monitor.status() == status::converged);
      CHECK(result.residual < 1e-7 * of_b);
    }

    const cusp::csr_matrix<int, double, device> matrix = given;
    const device_array<double> b = right;
    device_array<double> x(64);
    minimal_monitor own{1e-8 * of_b};
    cusp::krylov::cg(matrix, x, b, own);
    CHECK(reference_residual(given, x, b) ==
          doctest::Approx(own.norms.back()).epsilon(1e-3).scale(0));
    CHECK(own.norms.back() <= own.tolerance);

    cusp::array2d<double, device> B(64, 2, of_b);
    cusp::array2d<double, device> X(64, 2);
    cusp::block_monitor<double> monitors(B, 100, 1e-8);
    cusp::krylov::cg(matrix, X, B, monitors);
    CHECK(reference_residual(given, X.column(1), B.column(1)) < 1e-7 * of_b);

    x.resize(128);
    cusp::monitor<double> monitor(b, 100, 1e-8);
    cusp::krylov::cg_m(matrix, x, b, host_array<double>{of_matrix, 0}, monitor);
    CHECK(monitor.status() == status::converged);
    CHECK(reference_residual(given, x.subarray(64, 64), b) < 1e-7 * of_b);
  }
}

TEST_CASE("GMRES takes boundary values that are set by a penalty") {
  for (const double penalty : {1e16, 1e30}) {
    for (const method m : {method::gmres, method::fgmres}) {
      const auto result = solve_plainly(m, with_penalty(12, penalty), random_right_side(144));
      CHECK(result.monitor.status() == status::converged);
      CHECK(result.residual < 1e-7);
    }
  }
}

TEST_CASE("a preconditioner may be a bare call operator") {
  const cusp::csr_matrix<int, double, device> A = poisson_square(10);
  const device_array<double> b(100, 1);
  const auto quarter = [](const device_array<double>& x, device_array<double>& y) {
    cusp::blas::axpby(x, x, y, 0.25, 0);
  };
  for (const method m : {method::bicg, method::gmres}) {
    device_array<double> x(100);
    cusp::monitor<double> monitor(b, 100, 1e-8);
    if (m == method::bicg) cusp::krylov::bicg(A, A, x, b, monitor, quarter, quarter);
    if (m == method::gmres) cusp::krylov::gmres(A, x, b, 20, monitor, quarter);
    CHECK(reference_residual(poisson_square(10), x, b) < 1e-7);
  }
}
