#include <cusp/krylov/bicgstab_m.h>
#include <cusp/krylov/cg_m.h>

#include "support/brief.h"
#include "support/methods.h"

namespace {

struct counts_axpy : cusp::execution_policy<counts_axpy> {
  int calls = 0;
};
template <class X, class Y, class Scalar>
void axpy(counts_axpy& exec, const X& x, Y& y, Scalar alpha) {
  ++exec.calls;
  cusp::blas::axpy(x, y, alpha);
}

}  // namespace

TEST_CASE("the methods take CUSP's counts, on the fast and the general paths") {
  const std::map<method, std::pair<std::size_t, std::size_t>> counts{
      {method::cr, {15, 16}},       {method::minres, {15, 16}}, {method::bicg, {14, 16}},
      {method::bicgstab, {12, 25}}, {method::gmres, {15, 17}},  {method::fgmres, {15, 17}}};
  const cusp::csr_matrix<int, double, device> A = poisson_square(10);
  const device_array<double> b(100, 1);
  for (const method m : every_method) {
    CAPTURE(m);
    const auto fast = solve_plainly(m, poisson_square(10), to_vector(b));
    CHECK(fast.monitor.status() == status::converged);
    CHECK(fast.residual < 1e-7);
    if (m != method::lsqr)
      CHECK(std::pair(fast.monitor.iteration_count(), fast.monitor.residuals.size()) ==
            counts.at(m));

    device_array<double> x(100);
    minimal_monitor own{1e-7};
    counts_axpy exec;
    const cusp::csr_matrix<int, double, device> identity =
        cusp::permutation_matrix<int, device>(100);
    solve_by(m, exec, wrapped_matrix<device>(A), wrapped_matrix<device>(A), x, b, own,
             wrapped_matrix<device>(identity));
    CHECK(exec.calls > 0);
    CHECK(reference_residual(poisson_square(10), x, b) < 1e-7);
    if (m == method::lsqr) continue;  // Its history is too sensitive to compare.
    CHECK(own.iterations == fast.monitor.iteration_count());
    REQUIRE(own.norms.size() == fast.monitor.residuals.size());
    for (std::size_t k = 0; k < 12; ++k)
      CHECK(own.norms[k] == doctest::Approx(fast.monitor.residuals[k]));
  }
}

TEST_CASE_TEMPLATE("the methods solve random systems to their true residuals", V, double,
                   cusp::complex<float>) {
  random_engine random(51);
  const double tolerance = is_brief() ? 1e-2 : std::is_arithmetic_v<V> ? 1e-10 : 1e-4;
  for (const method m : every_method) {
    // The longest row of the last keeps it out of the resident kernel.
    for (const int order : {1, 2, 33, 900, 4000}) {
      CAPTURE(m);
      CAPTURE(order);
      if (std::is_arithmetic_v<V> && order > 33 && m == method::lsqr) continue;
      const auto A = m <= method::minres ? random_definite<V>(random, order)
                                         : random_general<V>(random, order);
      auto b = to_vector(small_values<V>(random, order));
      b[0] = 1;
      const auto result = solve_plainly(m, A, b, tolerance, 2000);
      CHECK(result.monitor.status() == status::converged);
      CHECK(result.residual <= 2 * tolerance * reference_norm(b));
      CHECK(to_vector(solve_plainly(m, A, b, tolerance, 2000).x) == to_vector(result.x));
    }
  }
}

TEST_CASE("every method is honest in the hard cases") {
  using vector = std::vector<double>;
  const auto swap = from_triplets(2, 2, {{0, 1, 1}, {1, 0, 1}});
  for (const method m : every_method) {
    CAPTURE(m);
    for (const auto& [b, guess, solution] : {std::tuple(vector{0, 0, 0}, 0.0, 0.0),
                                             {vector{1, 0, 1}, 1.0, 1.0},
                                             {vector{0, 0, 0}, 1.0, 0.0}}) {
      const auto at_once = solve_plainly(m, tridiagonal(3), b, 1e-8, 500, guess);
      CHECK((at_once.monitor.status() == status::converged &&
             at_once.monitor.iteration_count() == 0));
      CHECK(holds(at_once.x, vector(3, solution)));
    }
    const auto swapped = solve_plainly(m, swap, {1, 0});
    const bool breaks = m == method::cr || m == method::bicg || m == method::bicgstab;
    CHECK(swapped.monitor.status() == (breaks ? status::breakdown : status::converged));
    CHECK(holds(swapped.x, {0, breaks ? 0.0 : 1.0}));

    const auto twice = solve_plainly(m, from_triplets(2, 2, {{0, 0, 2}, {1, 1, 2}}), {2, 4});
    CHECK((twice.monitor.status() == status::converged && twice.monitor.iteration_count() <= 1));
    CHECK(twice.residual < 1e-14);

    const auto poisoned =
        solve_plainly(m, from_triplets(2, 2, {{0, 0, 1}, {1, 1, 1e308}, {1, 1, 1e308}}), {1, 1});
    CHECK(poisoned.monitor.status() == status::not_finite);
    const auto singular = solve_plainly(m, from_triplets(2, 2, {{0, 0, 1}}), {1, 1});
    CHECK((singular.monitor.status() == status::least_squares) ==
          (m == method::lsqr || m == method::minres));
    CHECK(singular.monitor.status() != status::converged);

    for (const double scale : {1e-200, 1e200}) {
      CHECK(solve_plainly(m, poisson_square(10), vector(100, scale)).residual < 1e-7 * scale);
    }
    const auto limited = solve_plainly(m, poisson_square(30), vector(900, 1), 1e-8, 23);
    CHECK((limited.monitor.status() == status::iteration_limit &&
           limited.monitor.iteration_count() == 23));
    CHECK(limited.monitor.residual_norm() == doctest::Approx(limited.residual));
    const auto beyond =
        solve_plainly(m, tridiagonal(15), to_vector(cusp::random_array<double>(15)), 1e-20);
    CHECK(beyond.monitor.status() != status::converged);
  }
}

TEST_CASE(
    "GMRES is not fooled by a preconditioner's scale, and MINRES takes an indefinite matrix") {
  using Complex = cusp::complex<float>;
  cusp::coo_matrix<int, Complex, host> scaled = tridiagonal<Complex>(18);
  cusp::blas::scal(scaled.values, Complex(0, 1e8));
  const auto result = solve_plainly(method::gmres, scaled, std::vector<Complex>(18, 1), 1e-4);
  CHECK((result.monitor.iteration_count() == 9 && result.residual < 1e-3));

  auto shifted = poisson_square(12);
  for (double& value : shifted.values) value -= value > 0 ? 1.5 : 0;
  CHECK(solve_plainly(method::minres, shifted, std::vector<double>(144, 1)).residual < 2e-7);
}

TEST_CASE("flexible GMRES takes a preconditioner that changes") {
  struct varying : cusp::linear_operator<double, device> {
    double factor = 1;
    void operator()(const device_array<double>& x, device_array<double>& y) {
      cusp::blas::axpby(x, x, y, factor += 1, 0);
    }
  };
  const cusp::csr_matrix<int, double, device> A = poisson_square(10);
  device_array<double> x(100), b(100, 1);
  cusp::monitor<double> monitor(b, 100, 1e-8);
  cusp::krylov::fgmres(A, x, b, 50, monitor, varying());
  CHECK((monitor.iteration_count() == 15 && reference_residual(poisson_square(10), x, b) < 1e-7));
  CHECK_INVALID("at least 1", cusp::krylov::fgmres(A, x, b, 0, monitor, varying()));
}

TEST_CASE("LSQR fits a line, and finds the shortest solution of a wide system") {
  const auto tall = from_triplets(3, 2, {{0, 0, 1}, {1, 0, 1}, {1, 1, 1}, {2, 0, 1}, {2, 1, 2}});
  device_array<double> x(2), b{6, 0, 0};
  cusp::monitor<double> monitor(b, 100, 1e-10);
  cusp::krylov::lsqr(cusp::csr_matrix<int, double, device>(tall), x, b, monitor);
  CHECK(monitor.status() == status::least_squares);
  CHECK((to_vector(x)[0] == doctest::Approx(5) && to_vector(x)[1] == doctest::Approx(-3)));
  CHECK(monitor.true_residual_norm() == doctest::Approx(std::sqrt(6)));

  const auto wide = solve_plainly(method::lsqr, flipped(tall), {3, 3});
  for (const double value : to_vector(wide.x)) CHECK(value == doctest::Approx(1));
  CHECK_INVALID("is 3 x 2 but x has 3",
                cusp::krylov::lsqr(cusp::csr_matrix<int, double, device>(tall), b, b, monitor));
}

TEST_CASE("the multi-shift methods solve every shifted system") {
  using V = cusp::complex<double>;
  random_engine random(52);
  const host_array<V> sigma{0, 0.5, 40, 1e12};
  for (const bool is_hermitian : {true, false}) {
    const auto given =
        is_hermitian ? random_definite<V>(random, 60) : random_general<V>(random, 60);
    const cusp::csr_matrix<int, V, device> A = given;
    const device_array<V> b = small_values<V>(random, 60);
    device_array<V> x(4 * 60, V(NAN));
    cusp::monitor<V> monitor(b, 500, 1e-9);
    is_hermitian ? cusp::krylov::cg_m(A, x, b, sigma, monitor)
                 : cusp::krylov::bicgstab_m(A, x, b, sigma, monitor);
    CHECK(monitor.status() == status::converged);
    for (int s = 0; s < 4; ++s) {
      auto shifted = given;
      for (std::size_t k = given.num_entries - 60; k < given.num_entries; ++k)
        shifted.values[k] += sigma[s];
      CHECK(reference_residual(shifted, x.subarray(60 * s, 60), b) < 2 * monitor.tolerance());
    }
    x.resize(61);
    CHECK_INVALID("needs 60 for each of 4 shifts", cusp::krylov::cg_m(A, x, b, sigma, monitor));
  }
}

TEST_CASE("CG on a block gives each column the result that it gets alone") {
  // The larger is past what one kernel would solve.
  for (const int side : {12, CUSP_DEVICE_IS_GPU ? 720 : 330}) {
    const cusp::csr_matrix<int, double, device> A = poisson_square(side);
    cusp::array2d<double, device> B(A.num_rows, 3), X = B;
    B.values = cusp::random_array<double>(B.num_entries);
    cusp::blas::fill(B.column(1), 0);
    cusp::block_monitor<double> monitors(B, 30, 1e-3);
    monitors[0] = cusp::monitor<double>(B.column(0), 7, 1e-3);
    auto alone = monitors;
    cusp::krylov::cg(A, X, B, monitors);
    CHECK((monitors.status() == status::iteration_limit &&
           monitors[1].status() == status::converged));
    for (int j = 0; j < 3; ++j) {
      device_array<double> x(A.num_rows);
      cusp::krylov::cg(A, x, device_array<double>(B.column(j)), alone[j]);
      CHECK(monitors[j].iteration_count() == alone[j].iteration_count());
      CHECK(reference_residual(poisson_square(side), X.column(j), B.column(j)) ==
            doctest::Approx(alone[j].true_residual_norm()));
    }
  }
}
