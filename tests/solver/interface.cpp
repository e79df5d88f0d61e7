// cusp::solver's options, operands, report and updates.
#include <cusp/bsr_matrix.h>
#include <cusp/elementwise.h>
#include <cusp/krylov/cg.h>
#include <cusp/optimize.h>
#include <cusp/precond/amg.h>
#include <cusp/solver.h>
#include <cusp/solver/engine.h>  // For `float`, which the library may lack.

#include "support/solver_systems.h"

namespace {
using double_solver = cusp::solver<int, double, device>;
}

TEST_CASE("options are read from text as people type it") {
  const auto options = cusp::parse_solver_options(
      " Tolerance = 1D-10,method=GMRES;\r\npreconditioner=Block-Jacobi\tmax-iterations=1e3 "
      "restart=5 "
      "restart=+20.0 amg.cycle=W amg.single_precision=false amg.smoother=l1_jacobi ilut.fill=.5\n"
      "field_split.form=full null_space=auto");
  CHECK((options.tolerance == 1e-10 && options.max_iterations == 1000U && options.restart == 20));
  CHECK(options.method == cusp::method_kind::gmres);
  CHECK(options.preconditioner == cusp::preconditioner_kind::block_jacobi);
  CHECK((options.amg.cycle == cusp::cycle_kind::W && !options.amg.single_precision));
  CHECK((options.amg.smoother == cusp::smoother_kind::l1_jacobi && options.ilut.fill == 0.5));
  CHECK(options.field_split.form == cusp::precond::split_form::full);
  CHECK(cusp::parse_solver_options("", options).restart == 20);

  const host_coo A = poisson_square(3);
  for (const auto& bad : std::vector<std::pair<const char*, const char*>>{
           {"tol=1", "\"tol\" is no option; they are tolerance, absolute_tolerance"},
           {"method=cgs", "\"cgs\" is not one of automatic, cg, cr"},
           {"tolerance", "tolerance needs a value"},
           {"tolerance=0,5", "\"5\" is no option"},
           {"=3", "\"\" is no option"},
           {"restart=1.5", "not a whole number"},
           {"max_iterations=-1", "max_iterations"},
           {"tolerance=nan", "tolerance cannot be negative or NaN"},
           {"restart=0", "at least 1"},
           {"amg.strength=2", "from 0 to 1"},
           {"block_size=2 preconditioner=amg", "does not divide"},
           {"method=direct preconditioner=amg", "takes no preconditioner"}})
    CHECK_INVALID(bad.second, double_solver(A, bad.first));
  CHECK_INVALID("needs a square one", double_solver(host_coo(2, 3, 0), "method=cg"));
  CHECK_INVALID("row 0", double_solver(from_triplets<double>(2, 2, {{0, 1, 1}, {1, 0, 1}}),
                                       "preconditioner=jacobi"));
}

TEST_CASE("every method and preconditioner that the options name is the one that runs") {
  const host_coo A = poisson_square(24);
  const device_array<double> b = cusp::random_array<double>(A.num_rows);
  const auto check = [&](const std::string& method, const std::string& preconditioner) {
    CAPTURE(method);
    CAPTURE(preconditioner);
    device_array<double> x(A.num_rows, 1);
    const auto report =
        cusp::solve(A, x, b, "method=" + method + " preconditioner=" + preconditioner);
    CHECK((report.converged() && reference_residual(A, x, b) <= 1e-8 * cusp::blas::nrm2(b)));
    CHECK((method == "auto" || method == to_string(report.method)));
    CHECK((preconditioner == "auto" || preconditioner == to_string(report.preconditioner)));
  };
  for (const char* method : {"cg", "cr", "minres", "bicg", "bicgstab", "gmres", "lsqr"}) {
    for (const char* preconditioner : {"auto", "none", "jacobi", "ic0"})
      check(method, preconditioner);
  }
  for (const char* preconditioner : {"block_jacobi", "chebyshev", "ilu0", "ilut", "ainv", "amg"})
    check("auto", preconditioner);
  check("direct", "auto");
}

TEST_CASE("the solver gives the bits of the method called directly") {
  const cusp::csr_matrix<int, double, device> A = poisson_square(50);
  const device_array<double> b = cusp::random_array<double>(A.num_rows);
  device_array<double> direct(A.num_rows, 0), x = direct;
  cusp::monitor<double> monitor(b, 100, 1e-8);
  cusp::solver_options options;
  options.preconditioner = cusp::preconditioner_kind::amg;
  // A larger coarse level is factored, with FMAs that g++ uses only at libcusp's -O3.
  if constexpr (!CUSP_HAS_KERNELS) options.amg.coarse_size = 60;
  cusp::krylov::cg(A, direct, b, monitor, cusp::precond::amg<int, double, device>(A, options.amg));
  std::size_t checks = 0;
  options.on_progress = [&](std::size_t, double) { ++checks; };
  const auto report = cusp::solve(A, x, b, options);
  CHECK((x == direct && report.iterations == monitor.iteration_count()));
  CHECK((checks == report.iterations + 1 && report.history.size() == checks));
  CHECK(cusp::solve(A, x, b, options).iterations == 0);
}

TEST_CASE("the solver takes every format, views, and several right-hand sides") {
  random_engine random(3);
  const host_coo given = shuffled(random_general<double>(random, 30), random);
  const auto expected = random_vector(30);
  const auto right = reference_product(given, expected);
  const device_array<double> b(right.begin(), right.end());
  const auto check = [&](const auto& A) {
    device_array<double> x(30, 0);
    CHECK(cusp::solve(A, x, b, "tolerance=1e-12").converged());
    CHECK(relative_error(x, expected) < 1e-9);
  };
  const cusp::csr_matrix<int, double, device> A = given;
  check(A);
  check(cusp::make_csr_matrix_view(A));
  check(cusp::optimize(A));
  check(cusp::hyb_matrix<int, double, device>(A));
  check(cusp::bsr_matrix<int, double, device>(A, 3));
  check(cusp::array2d<double, device>(A));

  cusp::array2d<double, device> B(30, 3, 0), X(30, 3, 7);
  cusp::blas::copy(b, B.column(0));
  cusp::blas::axpy(b, B.column(2), -2);
  double_solver solver(A, "method=gmres");
  const auto report = solver.solve(B, X);
  CHECK((report.converged() && report.columns.size() == 3 && report.columns[1].iterations == 0));
  CHECK(relative_error(X.column(0), expected) < 1e-5);
  CHECK(cusp::blas::nrm2(X.column(1)) == 0);
  CHECK(reference_residual(given, X.column(2), B.column(2)) <= 2e-8 * cusp::blas::nrm2(b));

  device_array<double> x(29);
  CHECK_INVALID("x is 29 x 1", solver.solve(b, x));
  CHECK_INVALID("share memory", solver.solve(B, B));
  const double_solver taken = std::move(solver);
  CHECK_INVALID("no matrix", solver.solve(B, X));  // NOLINT(bugprone-use-after-move)
  x.resize(0);
  CHECK(cusp::solve(host_coo(0, 0, 0), x, device_array<double>()).converged());
}

TEST_CASE("the solver works in float, at any scale, and with 64-bit indices") {
  const cavity flow(34);
  for (const host_coo& A : {poisson_square(10), scaled_by(poisson_square(60), -1e-20),
                            scaled_by(neumann_square(60), 1e15), upwind_square(60, 50), flow.A}) {
    CAPTURE(A.num_rows);
    const auto right = reference_product(A, random_vector(A.num_rows));
    const device_array<float> b(right.begin(), right.end());
    device_array<float> x(A.num_rows, 0);
    const auto report = cusp::solver<std::int64_t, float, device>(A).solve(b, x);
    CHECK((report.converged() && report.tolerance == 1e-5));
    CHECK(reference_residual(A, x, right) <= 1.1e-5 * reference_norm(right));
  }
}

TEST_CASE("a NaN ends a solve at once, and the report says where it is") {
  host_coo A = poisson_square(60);
  device_array<double> b(3600, 1), x(3600, 0);
  const auto check = [&](const std::string& words) {
    const auto report = cusp::solve(A, x, b);
    CHECK((report.status == status::not_finite && report.attempts.size() == 1));
    CHECK(report.reason.find(words) != std::string::npos);
    CHECK(report.json().find("\"relative_residual\": null") != std::string::npos);
  };
  x[5] = NAN;
  check("the guess");
  b[5] = INFINITY;
  check("the right-hand side");
  A.values[3] = NAN;
  check("row 1 ");
}

TEST_CASE("a report prints what was tried, and stops at the user's limit") {
  const host_coo A = scaled_by(poisson_square(60), -1);
  device_array<double> b(3600, 1), x(3600, 0);
  const auto report = cusp::solve(A, x, b, "max_iterations=3 iterate_first=true");
  CHECK((report.status == status::iteration_limit && report.iterations == 3));
  CHECK((report.setup_seconds > 0 && report.solve_seconds > 0));
  std::ostringstream text;
  text << report;
  for (const char* line : {"method         conjugate gradients with AMG\nblock size     1\n",
                           "choice         the matrix is", "status         iteration limit\n"})
    CHECK(text.str().find(line) != std::string::npos);
  CHECK(report.json().find(R"({"converged": false, "status": "iteration limit", "method": "cg")") ==
        0);
}

TEST_CASE("update_values keeps the set-up until it is stale or the pattern changes") {
  const int side = 70;
  const auto with_weights = [&](double decades) {
    const auto weight = random_scales(decades);
    return reweighted(poisson_square(side), [&](int i, int j) { return weight(i + 7 * j); });
  };
  const device_array<double> b = cusp::random_array<double>(side * side);
  double_solver solver(with_weights(0), "preconditioner=amg");
  const auto solve = [&](const host_coo& A) {
    solver.update_values(A);
    device_array<double> x(b.size(), 0);
    const auto report = solver.solve(b, x);
    CHECK((report.converged() && reference_residual(A, x, b) <= 1e-8 * cusp::blas::nrm2(b)));
    return report;
  };
  CHECK_FALSE(solve(with_weights(0)).rebuilt);
  CHECK_FALSE(solve(with_weights(2)).rebuilt);
  const auto stale = solve(with_weights(4));
  const auto fresh = solve(with_weights(4));
  CAPTURE(stale.iterations);
  CAPTURE(fresh.iterations);
  CHECK((fresh.rebuilt && fresh.iterations < stale.iterations));
  CHECK_INVALID("but is now", solver.update_values(poisson_square(side + 1)));
  CHECK(solve(with_weights(4)).iterations == fresh.iterations);
  host_coo wider;
  cusp::add(poisson_square(side),
            from_triplets<double>(side * side, side * side, {{0, 2, -0.1}, {2, 0, -0.1}}), wider);
  CHECK(solve(wider).rebuilt);
  CHECK_FALSE(solve(wider).rebuilt);

  solver = double_solver(poisson_square(side), "iterate_first=true");
  CHECK(solve(upwind_square(side, 10)).method == cusp::method_kind::bicgstab);
  CHECK(solve(helmholtz_square(side, 0.3)).converged());
  CHECK(solve(helmholtz_square(side, 0.31)).attempts.size() == 1);
  CHECK(solve(scaled_by(poisson_square(side), -1)).method == cusp::method_kind::cg);
}
