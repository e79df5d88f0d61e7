// What cusp::solver makes of each kind of system, with no options.
#include <cusp/gallery/convection.h>
#include <cusp/gallery/unstructured.h>
#include <cusp/solver.h>

#include "support/real_matrices.h"
#include "support/solver_systems.h"

namespace {

using by = cusp::method_kind;
using with = cusp::preconditioner_kind;

struct solved_system {
  std::vector<double> x;
  cusp::solver_report report;

  // It checks that the report gives the true residual.
  template <class B>
  solved_system(const host_coo& A, const B& b, const char* options = "",
                const cusp::solver_hints<double, device>& hints = {}) {
    device_array<double> found(A.num_cols, 0);
    report = cusp::solve(A, found, device_array<double>(b.begin(), b.end()), options, hints);
    x = to_vector(found);
    const double residual = reference_residual(A, x, b) / reference_norm(to_vector(b));
    CHECK(std::abs(report.relative_residual - residual) <= 0.01 * residual + 1e-10);
    if (report.converged()) CHECK(residual <= 1.01 * report.tolerance + 1e-12);
  }
};

// The solution is smooth, as in practice, so a small residual hides no large error.
std::vector<double> smooth_field(int side) {
  std::vector<double> field(side * side);
  for (int i = 0; i < side * side; ++i) field[i] = 1 + std::sin(3.0 * (i % side) / side) + 1e-4 * i;
  return field;
}

}  // namespace

TEST_CASE("the solver takes multigrid for diffusion in disguise, and for convection") {
  const int side = 80;
  const auto unit = [](int) { return 1.0; };
  host_coo convection;
  host_array<double> unused;
  cusp::gallery::convection(convection, unused, side);
  const auto stiff = [](int i, int j, double a) { return i == j && a == 1 ? 1 : 1e5 * a; };
  const std::pair<std::string, host_coo> systems[] = {
      {"negative", scaled_by(poisson_square(side), -1)},
      {"identity rows", with_identity_rows(side)},
      {"identity rows beside large entries", changed(with_identity_rows(side), stiff)},
      {"rows over volumes", rescaled(poisson_square(side), random_scales(2), unit)},
      {"convection", convection}};
  for (const auto& system : systems) {
    CAPTURE(system.first);
    const solved_system solved(system.second, random_vector(side * side), "iterate_first=true");
    CHECK(solved.report.converged());
    CHECK(solved.report.preconditioner == with::amg);
    CHECK(solved.report.iterations <= 30);
  }
}

TEST_CASE("huge rows do not hide the error in the others") {
  const int side = 60;
  const auto expected = smooth_field(side);
  const auto faint = [](int i, int j, double a) { return i == j && a == 1 ? 1 : 1e-9 * a; };
  for (const host_coo& A :
       {with_penalty(side, 1e30), with_penalty(side, 1e5), changed(with_identity_rows(side), faint),
        rescaled(
            poisson_square(side), [](int i) { return i < 99 ? 1e12 : 1; },
            [](int) { return 1.0; })}) {
    for (const char* options : {"", "method=gmres preconditioner=ilu0"}) {
      CAPTURE(options);
      const solved_system solved(A, reference_product(A, expected), options);
      CHECK(solved.report.converged());
      CHECK(solved.report.scaled_residual <= 1e-6);
      CHECK(relative_error(solved.x, expected) < 2e-5);
    }
  }
}

TEST_CASE("a solve that is cut short beside a penalty has not converged") {
  const host_coo A = with_penalty(60, 1e30);
  const auto b = reference_product(A, smooth_field(60));
  const auto report = solved_system(A, b, "iterate_first=true max_iterations=8").report;
  CHECK((report.status == status::iteration_limit && report.relative_residual < 1e-8));
  CHECK(solved_system(A, b,
                      "iterate_first=true max_iterations=8 scale_rows=false error_tolerance=inf")
            .report.converged());
}

TEST_CASE("the solver projects out the constant on each floating component") {
  const host_coo lone(1, 1, 0);
  const struct {
    host_coo A;
    std::vector<std::pair<int, int>> floating;
  } systems[] = {{neumann_square(60), {{0, 3600}}},
                 {neumann_square(9), {{0, 81}}},
                 {block_diagonal({neumann_square(50), lone, neumann_square(30)}),
                  {{0, 2500}, {2500, 2501}, {2501, 3401}}},
                 {block_diagonal({poisson_square(20), neumann_square(55)}), {{400, 3425}}}};
  for (const auto& system : systems) {
    const host_coo& A = system.A;
    CAPTURE(A.num_rows);
    auto expected = random_vector(A.num_rows);
    std::vector<double> outside(A.num_rows);
    for (const auto& [first, last] : system.floating) {
      const double sum = std::accumulate(&expected[first], expected.data() + last, 0.0);
      for (int i = first; i < last; ++i) {
        expected[i] -= sum / (last - first);
        outside[i] = 1e-6 * last / static_cast<double>(A.num_rows);
      }
    }
    auto b = reference_product(A, expected);
    CHECK(solved_system(A, b).report.converged());
    for (std::size_t i = 0; i < b.size(); ++i) b[i] += outside[i];
    const solved_system solved(A, b, "tolerance=1e-10");
    CHECK(solved.report.status == status::least_squares);
    CHECK(solved.report.null_space_dimension == system.floating.size());
    CHECK(solved.report.removed_from_b / reference_norm(outside) * reference_norm(b) ==
          doctest::Approx(1).epsilon(1e-4));
    CHECK(relative_error(solved.x, expected) < 1e-6);
  }
}

TEST_CASE("the least squares solution of an unsymmetric Neumann problem is the true one") {
  const auto volume = random_scales(1);
  const host_coo A =
      rescaled(neumann_square(20), [&](int i) { return 1 / volume(i); }, [](int) { return 1.0; });
  const auto b = random_vector(400);
  std::vector<double> left(400);
  for (int i = 0; i < 400; ++i) left[i] = volume(i);
  const double least = std::inner_product(left.begin(), left.end(), b.begin(), 0.0) /
                       reference_norm(left) / reference_norm(b);
  const solved_system solved(A, b);
  CHECK(solved.report.status == status::least_squares);
  CHECK(solved.report.relative_residual == doctest::Approx(least).epsilon(1e-7));
  CHECK(solved.report.removed_from_b == doctest::Approx(least).epsilon(1e-7));
}

TEST_CASE("a nearly singular matrix is solved, and not projected") {
  const auto A =
      changed(neumann_square(60), [](int i, int j, double a) { return a + (i == j) * 1e-6; });
  const solved_system solved(A, random_vector(3600), "tolerance=1e-7");
  CHECK((solved.report.converged() && solved.report.null_space_dimension == 0));
}

TEST_CASE("a given null space is projected out, or refused if it is none") {
  const auto scale = random_scales(1);
  const host_coo A = rescaled(neumann_square(20), scale, scale);
  cusp::array2d<double, host> vectors(400, 2);
  for (int i = 0; i < 400; ++i) vectors(i, 1) = 3 * (vectors(i, 0) = 1 / scale(i));
  cusp::solver_hints<double, device> hints;
  hints.null_space = vectors;
  const auto b = random_vector(400);
  const solved_system solved(A, b, "", hints);
  const auto z = to_vector(vectors.column(0));
  CHECK((solved.report.status == status::least_squares && solved.report.null_space_dimension == 1));
  CHECK(solved.report.relative_residual * reference_norm(b) * reference_norm(z) ==
        doctest::Approx(std::inner_product(z.begin(), z.end(), b.begin(), 0.0)));
  CHECK(std::abs(std::inner_product(z.begin(), z.end(), solved.x.begin(), 0.0)) < 1e-10);
  CHECK_INVALID("column 0 of null_space", solved_system(poisson_square(20), b, "", hints));
  CHECK_INVALID("the constant is no null", solved_system(A, b, "null_space=constant"));
  CHECK_INVALID("null_space is 400 x 2",
                solved_system(poisson_square(3), random_vector(9), "", hints));
}

TEST_CASE("Stokes flow takes a nearly level count of iterations") {
  std::vector<std::size_t> counts;
  for (const int side : {36, 100}) {
    const cavity flow(side);
    const solved_system solved(flow.A, flow.b, "iterate_first=true");
    CHECK((solved.report.converged() && solved.report.preconditioner == with::field_split));
    CHECK(solved.report.null_space_dimension == 1);
    counts.push_back(solved.report.iterations);
  }
  CHECK(counts[1] <= 60);
  CHECK(counts[1] <= counts[0] * 3 / 2);
}

TEST_CASE("a graph and a dominant diagonal get Jacobi") {
  host_coo graph;
  cusp::gallery::power_law_laplacian(graph, 20000);
  for (const host_coo& A : {graph, expander(5000, 8), helmholtz_square(70, -1)}) {
    const solved_system solved(A, random_vector(A.num_rows));
    CHECK((solved.report.converged() && solved.report.preconditioner == with::jacobi));
  }
}

// On the GPU, multigrid's launches alone cost more than Jacobi's solve of so small a system.
TEST_CASE("on the CPU, enough solves pay for multigrid's set-up") {
  cusp::solver<int, double, device> solver(helmholtz_square(80, -0.08), "iterate_first=true");
  const device_array<double> b = cusp::random_array<double>(6400);
  std::vector<with> choices;
  for (int solve = 0; solve < 12; ++solve) {
    device_array<double> x(6400, 0);
    const auto report = solver.solve(b, x);
    CHECK(report.converged());
    choices.push_back(report.preconditioner);
  }
  CHECK(choices.front() == with::jacobi);
  CHECK(choices.back() == (CUSP_HAS_KERNELS ? with::jacobi : with::amg));
}

TEST_CASE("coordinates cut the iterations of elasticity") {
  host_coo A;
  cusp::solver_hints<double, device> hints;
  cusp::gallery::elasticity(A, hints.coordinates, 40, 6, 6);
  const auto b = random_vector(A.num_rows);
  const auto plain = solved_system(A, b, "preconditioner=amg tolerance=1e-6").report;
  const auto helped = solved_system(A, b, "preconditioner=amg tolerance=1e-6", hints).report;
  CHECK((plain.converged() && helped.converged() && 2 * helped.iterations < plain.iterations));
  hints.coordinates.resize(7, 3);
  CHECK_INVALID("coordinates are 7 x 3", solved_system(A, b, "", hints));
}

TEST_CASE("indefinite and scrambled systems are solved, and singular ones end truthfully") {
  CHECK(solved_system(helmholtz_square(60, 0.4), random_vector(3600)).report.converged());
  random_engine random(19);
  for (const int order : {1, 2, 7, 150, 3100}) {
    CAPTURE(order);
    const host_coo A = order < 1000
                           ? scrambled<double>(random, order, 6)
                           : block_diagonal(std::vector(31, scrambled<double>(random, 100, 6)));
    const auto expected = random_vector(order);
    const solved_system solved(A, reference_product(A, expected));
    CHECK(solved.report.converged());
    if (order < 1000) CHECK(solved.report.method == by::direct);
  }
  const host_coo twice = from_triplets<double>(2, 2, {{0, 0, 1}, {0, 1, 2}, {1, 0, 1}, {1, 1, 2}});
  const solved_system singular(twice, std::vector<double>{3, 0});
  CHECK(singular.report.status == status::least_squares);
  CHECK(singular.report.relative_residual == doctest::Approx(std::sqrt(0.5)));
  const solved_system tall(from_triplets<double>(2, 1, {{0, 0, 1}, {1, 0, 1}}),
                           std::vector<double>{3, 0});
  CHECK((tall.report.status == status::least_squares && tall.x[0] == doctest::Approx(1.5)));
  CHECK(solved_system(host_coo(3, 3, 0), random_vector(3)).report.status == status::least_squares);
}

TEST_CASE("the direct method takes a known null space, and leaves any other to least squares") {
  const cavity flow(20);
  cusp::solver<int, double, device> solver(flow.A, "method=direct");
  device_array<double> x(flow.A.num_rows);
  for (const double factor : {1, 3}) {
    solver.update_values(scaled_by(flow.A, factor));
    const auto report = solver.solve(device_array<double>(flow.b), x);
    CHECK((report.converged() && report.method == by::direct && report.null_space_dimension == 1));
    CHECK(reference_residual(scaled_by(flow.A, factor), x, flow.b) <
          1e-12 * cusp::blas::nrm2(flow.b));
  }
  const host_coo twice = from_triplets<double>(2, 2, {{0, 0, 1}, {0, 1, 2}, {1, 0, 1}, {1, 1, 2}});
  const solved_system singular(twice, std::vector<double>{3, 0}, "method=direct");
  CHECK(singular.report.status == status::least_squares);
  CHECK(relative_error(singular.x, std::vector<double>{0.3, 0.6}) < 1e-14);
  CHECK_FAILS(
      cusp::runtime_exception, "but the limit is",
      solved_system(poisson_square(9), random_vector(81), "method=direct direct.memory_limit=100"));
}

TEST_CASE("a tolerance below rounding ends the search") {
  const solved_system solved(scaled_by(poisson_square(60), -1), random_vector(3600),
                             "tolerance=1e-18");
  CHECK((solved.report.status == status::precision_limit && solved.report.attempts.size() == 1));
  CHECK(solved.report.relative_residual < 1e-12);
}

TEST_CASE("a tolerance of zero asks for a factorisation's residual, by any method") {
  const auto A = poisson_square(60);
  const auto b = random_vector(3600);
  const double factored = solved_system(A, b, "method=direct").report.relative_residual;
  for (const char* options : {"", "preconditioner=amg", "preconditioner=jacobi", "method=gmres"}) {
    const auto report = solved_system(A, b, (std::string("tolerance=0 ") + options).c_str()).report;
    CHECK((report.converged() && report.attempts.size() == 1));
    CHECK(report.relative_residual < 20 * factored);
  }
  device_array<double> x(b.size(), 0), right(b.begin(), b.end());
  CHECK(cusp::solve(A, x, right, "method=cg absolute_tolerance=inf").converged());
}

TEST_CASE("the solver solves the regular real matrices" *
          doctest::skip(real_matrix_folder().empty())) {
  for (const std::string name :
       {"s3rmt3m3", "bcsstk13", "nos5", "1138_bus", "bcsstm25", "ani4", "cavity14", "orsirr_1",
        "sherman5", "add32", "memplus", "bayer10", "tuma1"}) {
    CAPTURE(name);
    host_coo A;
    read_maybe_compressed(A, real_matrix_folder() + "/" + name + ".mtx.xz");
    CHECK(solved_system(A, reference_product(A, random_vector(A.num_rows))).report.converged());
  }
}
