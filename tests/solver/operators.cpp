// cusp::solver with the user's operators, preconditioner, callback and fields, and transposed.
#include <cusp/gallery/elasticity.h>
#include <cusp/precond/amg.h>
#include <cusp/precond/ilu0.h>
#include <cusp/precond/ilut.h>
#include <cusp/solver.h>

#include "support/solver_systems.h"

namespace operators_tests {

using csr = cusp::csr_matrix<int, double, device>;
using held = cusp::any_operator<double, device>;
using matrix_free = cusp::matrix_free_operator<int, double, device>;
using solver_type = cusp::solver<int, double, device>;
using with = cusp::preconditioner_kind;

host_coo transposed(const host_coo& A) {
  std::vector<std::tuple<int, int, double>> entries;
  for_each_stored(A, [&](int i, int j, double a) { entries.emplace_back(j, i, a); });
  return from_triplets(static_cast<int>(A.num_cols), static_cast<int>(A.num_rows), entries);
}

// It shows only its products.
held hidden(const host_coo& A) {
  return {A.num_rows, A.num_cols, [entries = csr(A)](const auto& exec, const auto& x, auto&& y) {
            cusp::multiply(exec, entries, x, y);
          }};
}

// Solves for a known x of the matrix A, and checks the error.
cusp::solver_report solved(solver_type& solver, const host_coo& A, const char* changes = "") {
  const auto known = random_vector(A.num_cols, 5);
  const auto right = reference_product(A, known);
  device_array<double> x(A.num_cols, 0);
  auto report = solver.solve(device_array<double>(right.begin(), right.end()), x, changes);
  INFO(report);
  CHECK((report.converged() && relative_error(x, known) < report.error_tolerance));
  return report;
}

TEST_CASE("an operator is solved alone, whatever its symmetry, sign and scales") {
  for (const host_coo& A :
       {poisson_square(30), scaled_by(poisson_square(30), -1e-12), helmholtz_square(20, 0.3),
        upwind_square(30, 20), with_penalty(20, 1e12)}) {
    solver_type solver(hidden(A));
    CHECK(solved(solver, A).preconditioner == with::none);
  }
}

TEST_CASE("an operator takes its preconditioner from a matrix that is only close to it") {
  const host_coo P = poisson_square(70);
  const auto shifted = [&](double factor) {
    return scaled_by(helmholtz_square(70, -0.002), factor);
  };
  solver_type solver(matrix_free{hidden(shifted(1e3)), {}, P}, "preconditioner=amg");
  CHECK(solved(solver, shifted(1e3)).iterations < 40);
  solver.update_values(matrix_free{hidden(shifted(3)), {}, P});
  CHECK_FALSE(solved(solver, shifted(3)).rebuilt);

  solver = solver_type(matrix_free{hidden(upwind_square(20, 30)), {}, upwind_square(20, 25)});
  const auto report = solved(solver, upwind_square(20, 30));
  CHECK((report.preconditioner == with::direct && report.iterations < 20));
}

TEST_CASE("a singular or tall operator gives the least-squares solution") {
  const host_coo A = neumann_square(20);
  const device_array<double> b = cusp::random_array<double>(400);
  device_array<double> x(400, 0), expected = x;
  CHECK(cusp::solve(A, expected, b).status == status::least_squares);
  for (const char* options : {"", "null_space=constant"}) {
    cusp::blas::fill(x, 0);
    CHECK(cusp::solve(hidden(A), x, b, options).status == status::least_squares);
    CHECK(relative_error(x, expected) < 1e-4);
  }

  const host_coo tall = from_triplets<double>(3, 2, {{0, 0, 1}, {1, 1, 2}, {2, 0, 1}});
  x.assign(2, 0);
  const device_array<double> right = host_array<double>{1, 4, 3};
  CHECK(cusp::solve(matrix_free{hidden(tall), hidden(transposed(tall))}, x, right).status ==
        status::least_squares);
  CHECK(relative_error(x, std::vector{2.0, 2.0}) < 1e-8);
  CHECK_INVALID("needs its adjoint", cusp::solve(hidden(tall), x, right));
}

TEST_CASE("options that need what an operator lacks are refused") {
  const host_coo A = poisson_square(4);
  CHECK_INVALID("needs a matrix, not an operator", solver_type(hidden(A), "method=direct"));
  CHECK_INVALID("amg needs a matrix", solver_type(hidden(A), "preconditioner=amg"));
  CHECK_INVALID("needs the operator's adjoint", solver_type(hidden(A), "method=bicg"));
  CHECK_INVALID("needs a preconditioner of yours", solver_type(A, "preconditioner=user"));
  CHECK_INVALID("approximation is 9 x 9",
                solver_type(matrix_free{hidden(A), {}, poisson_square(3)}));
  CHECK_INVALID("no shape", solver_type(held{}));
  device_array<double> b(16, 1), x(16, 0);
  CHECK_INVALID("operator's adjoint", solver_type(hidden(A)).solve(b, x, "transpose=adjoint"));
  CHECK_INVALID("cannot be negative", solver_type(A).solve(b, x, "tolerance=-1"));
  CHECK_INVALID("is no option", solver_type(A).solve(b, x, "method=cg"));
}

TEST_CASE("the user's preconditioner is used, with a method that suits its symmetry") {
  const host_coo A = poisson_square(40);
  cusp::solver_hints<double, device> hints;
  hints.preconditioner = cusp::precond::amg<int, double, device>(A);
  solver_type solver(hidden(A), "", hints);
  auto report = solved(solver, A);
  CHECK((report.method == cusp::method_kind::cg && report.preconditioner == with::user));
  CHECK(report.iterations < 25);

  hints.preconditioner = cusp::precond::ilu0<double, device>(upwind_square(40, 20));
  solver = solver_type(A, "", hints);
  CHECK(solved(solver, A).method == cusp::method_kind::gmres);
  device_array<double> b(1600, 1), x(1600, 0);
  CHECK_INVALID("preconditioner's adjoint", solver.solve(b, x, "transpose=transpose"));
  CHECK_INVALID("options name jacobi", solver_type(A, "preconditioner=jacobi", hints));
  CHECK_INVALID("must be 9 x 9", solver_type(poisson_square(3), "", hints));
}

TEST_CASE("a callback sees each iterate, and its stop keeps that one") {
  const host_coo A = scaled_by(poisson_square(30), 1e-170);
  const auto right = reference_product(A, random_vector(900));
  const device_array<double> b(right.begin(), right.end());
  for (const std::string method : {"cg", "cr", "minres", "bicgstab", "gmres", "lsqr"}) {
    CAPTURE(method);
    std::vector<double> last(900);
    std::size_t calls = 0;
    cusp::solver_options options =
        cusp::parse_solver_options("preconditioner=jacobi method=" + method);
    options.callback = [&](const cusp::solver_progress& now) {
      CHECK(now.iteration == ++calls);
      const thrust::device_ptr<const double> x(static_cast<const double*>(now.x));
      last = to_vector(cusp::make_array1d_view(x, x + 900));
      const double residual = reference_residual(A, last, right) / reference_norm(right);
      if (method != "gmres") CHECK(residual == doctest::Approx(now.relative_residual).scale(0));
      return calls == 7;
    };
    device_array<double> x(900, 0);
    const auto report = cusp::solve(A, x, b, options);
    CHECK((report.status == status::stopped && report.iterations == 7 && calls == 7));
    if (method != "gmres") CHECK(relative_error(x, last) < 1e-12);
    CHECK(report.relative_residual < 0.9);
  }
}

TEST_CASE("a tolerance for one solve leaves the solver's own") {
  const host_coo A = poisson_square(60);
  solver_type solver(A, "preconditioner=amg");
  const auto loose = solved(solver, A, "tolerance=1e-2 error_tolerance=inf");
  const auto usual = solved(solver, A);
  CHECK((loose.tolerance == 1e-2 && usual.tolerance == 1e-8 && usual.relative_residual <= 1e-8));
  CHECK(2 * loose.iterations < usual.iterations);
}

TEST_CASE("a transposed solve is right with every stage, and follows new values") {
  const host_coo A = upwind_square(30, 40), B = upwind_square(30, 60);
  for (const char* options :
       {"", "preconditioner=amg", "preconditioner=ilut", "preconditioner=ilu0",
        "preconditioner=jacobi", "method=bicg preconditioner=amg"}) {
    CAPTURE(std::string(options));
    solver_type solver(A, options);
    const auto forward = solved(solver, A);
    const auto backward = solved(solver, transposed(A), "transpose=transpose");
    CHECK((backward.preconditioner == forward.preconditioner && backward.attempts.size() == 1));
    CHECK(backward.iterations <= 2 * forward.iterations + 2);
    solver.update_values(B);
    solved(solver, transposed(B), "transpose=adjoint");
    solved(solver, B);
  }
  solver_type solver(matrix_free{hidden(A), hidden(transposed(A)), B}, "preconditioner=ilut");
  CHECK(solved(solver, transposed(A), "transpose=adjoint").iterations < 30);

  const host_coo tall = from_triplets<double>(3, 2, {{0, 0, 1}, {1, 1, 2}, {2, 0, 1}});
  device_array<double> x(3, 0);
  CHECK(solver_type(tall).solve(device_array<double>(2, 2), x, "transpose=adjoint").converged());
  CHECK(relative_error(x, std::vector{1.0, 1.0, 1.0}) < 1e-12);
}

TEST_CASE("the adjoint of ILUT is exact") {
  random_engine random(4);
  using V = cusp::complex<double>;
  const cusp::precond::ilut<V, device> M(scrambled<V>(random, 40, 3), {0.1, 1});
  const device_array<V> u = cusp::random_array<V>(40, 1), v = cusp::random_array<V>(40, 2);
  device_array<V> Mu(40), adjoint_v(40);
  M(u, Mu);
  M.adjoint()(v, adjoint_v);
  CHECK(cusp::abs(cusp::blas::dotc(v, Mu) / cusp::blas::dotc(adjoint_v, u) - 1.0) < 1e-10);
}

TEST_CASE("fields give a field split its blocks, or multigrid its nodes") {
  host_coo by_node;
  cusp::array2d<double, host> coordinates;
  cusp::gallery::elasticity(by_node, coordinates, 12, 6, 6);
  const int size = static_cast<int>(by_node.num_rows);
  std::vector<std::tuple<int, int, double>> entries;
  const auto place = [&](int i) { return i % 3 * (size / 3) + i / 3; };
  for_each_stored(by_node,
                  [&](int i, int j, double a) { entries.emplace_back(place(i), place(j), a); });
  const host_coo by_component = from_triplets(size, size, entries);

  cusp::solver_hints<double, device> hints;
  hints.fields.resize(size);
  for (int i = 0; i < size; ++i) hints.fields[place(i)] = 10 * (i % 3);
  solver_type solver(by_component, "preconditioner=field_split", hints);
  CHECK(solved(solver, by_component).iterations < 150);

  for (int i = 0; i < size; ++i) hints.fields[i] = i % 3;
  const host_coo scalar = poisson_square(30);
  hints.fields.resize(900);
  solver = solver_type(scalar, "preconditioner=amg", hints);
  CHECK(solved(solver, scalar).block_size == 3);
  CHECK_INVALID("fields has 900 labels", solver_type(poisson_square(3), "", hints));

  // The constraints come last, whatever their label.
  const cavity flow(34);
  hints.fields.assign(flow.A.num_rows, 0);
  std::fill_n(hints.fields.begin(), flow.velocities, 1);
  device_array<double> x(flow.A.num_rows, 0);
  const auto report =
      cusp::solve(flow.A, x, device_array<double>(flow.b), "iterate_first=true", hints);
  CHECK(
      (report.converged() && report.preconditioner == with::field_split && report.iterations < 70));
}

}  // namespace operators_tests
