// That cusp::solver says `converged` only of an x that is right.
#include <cusp/solver.h>
#include <cusp/solver/engine.h>  // For `float`, which the library may lack.

#include <cfenv>

#include "support/brief.h"
#include "support/known_systems.h"

namespace accuracy_tests {

template <class V>
struct outcome {
  std::vector<double> x;
  cusp::solver_report report;

  template <class Matrix, class B>
  outcome(const Matrix& A, const B& b, const char* options = "", double guess = 0) {
    using index = std::conditional_t<std::is_same_v<V, float>, std::int64_t, int>;
    const auto start = random_vector(A.num_cols, 9);
    device_array<V> found(start.begin(), start.end());
    cusp::blas::scal(found, V(guess));
    report = cusp::solver<index, V, device>(A, options)
                 .solve(device_array<V>(b.begin(), b.end()), found);
    const auto own = to_vector(found);
    x.assign(own.begin(), own.end());
  }
};

struct tally {
  int converged = 0, solvable = 0, solvable_and_converged = 0;
};

template <class V>
void try_system(std::size_t seed, tally& counts) {
  CAPTURE(seed);
  random_engine random(seed);
  constexpr bool is_float = std::is_same_v<V, float>;
  const double hardness = std::pow(10, uniform(random, 0, is_float ? 6 : 12));
  const int side = 3 + static_cast<int>(below(random, 7));
  const std::size_t kind = random() % 12;
  CAPTURE(kind);
  CAPTURE(hardness);
  host_coo exact = hard_matrix(random, kind, side, hardness);
  const std::size_t order = exact.num_rows;
  const double mean = below(random, 2) == 0 ? 0 : 0.5;
  const double decades = uniform(random, 0, is_float ? 2 : 5);
  const std::size_t scaled = below(random, 6);
  CAPTURE(scaled);
  std::vector<double> expected(order), rows(order, 1), columns(order, 1);
  for (std::size_t i = 0; i < order; ++i) {
    const double scale = std::pow(10, uniform(random, -decades, decades));
    if (scaled == 0 || scaled == 2) rows[i] = scale;
    if (scaled == 1 || scaled == 2) columns[i] = scale;
    expected[i] = (uniform(random, -0.5, 0.5) + mean) / columns[i];
  }
  exact = rescaled(exact, [&](int i) { return rows[i]; }, [&](int j) { return columns[j]; });
  cusp::coo_matrix<int, V, host> A;
  cusp::assemble(order, order, exact.row_indices, exact.column_indices, exact.values, exact);
  A = exact;
  const auto product = reference_product(A, expected);
  const std::vector<V> b(product.begin(), product.end());

  const outcome<V> solved(A, b, seed % 4 == 0 ? "" : "iterate_first=true");
  const double tolerance = is_float ? 1e-2 : 1e-4;
  const double of_lu = relative_error(dense_lu_solution(A, b), expected);
  counts.converged += solved.report.converged();
  counts.solvable += of_lu < tolerance / 1000;
  counts.solvable_and_converged += of_lu < tolerance / 1000 && solved.report.converged();
  if (!solved.report.converged()) return;
  CAPTURE(solved.report);
  CHECK(solved.report.error_estimate <= tolerance);
  CHECK(relative_error(solved.x, expected) <= 10 * tolerance + (std::isnan(of_lu) ? 1 : of_lu));
}

// CUSP_TESTS_SYSTEMS sets their number.
TEST_CASE("a converged x is right, on random systems whose residual hides their error") {
  const int count = std::stoi(from_environment("CUSP_TESTS_SYSTEMS", is_brief() ? "8" : "90"));
  tally counts;
  for (int seed = 0; seed < count; ++seed)
    seed % 3 == 0 ? try_system<float>(seed, counts) : try_system<double>(seed, counts);
  CHECK(counts.solvable_and_converged >= 0.97 * counts.solvable);
  if (count > 1000) {
    MESSAGE(counts.converged, " of ", count, " converged, and ", counts.solvable_and_converged,
            " of the ", counts.solvable, " that LU solves to a thousandth of the tolerance");
  }
}

TEST_CASE("penalties off the diagonal do not hide the error, at either depth of the probe") {
  const host_coo K = poisson_square(101);
  random_engine random(2);
  for (const host_coo& A :
       {tied(K, K, 1e9, 1), penalty_stokes(40, 1e8), interior_point(random, 50, 1e14)}) {
    CAPTURE(A.num_rows);
    const auto expected = random_vector(A.num_rows);
    const outcome<double> solved(A, reference_product(A, expected));
    CHECK(solved.report.converged());
    CHECK(relative_error(solved.x, expected) < 1e-4);
  }
}

TEST_CASE("rounding that spoils x is a precision limit, whatever the residual") {
  const host_coo A = tied(poisson_square(30), poisson_square(30), 1e13, 1);
  const auto expected = random_vector(A.num_rows);
  const auto b = reference_product(A, expected);
  const outcome<double> solved(A, b, "preconditioner=amg");
  CHECK(
      (solved.report.status == status::precision_limit && solved.report.relative_residual < 1e-8));
  const double ratio = solved.report.error_estimate / relative_error(solved.x, expected);
  CHECK((ratio > 0.3 && ratio < 30));
  CHECK(outcome<double>(A, b, "preconditioner=amg error_tolerance=0.5").report.converged());
  const auto unjudged = outcome<double>(A, b, "preconditioner=amg error_tolerance=inf").report;
  CHECK((unjudged.converged() && std::isnan(unjudged.error_estimate)));
}

TEST_CASE("the error tolerance follows a loose tolerance, and a tight one is met") {
  const host_coo A = poisson_square(60);
  const auto expected = random_vector(3600);
  const auto b = reference_product(A, expected);
  CHECK(outcome<double>(A, b, "tolerance=1e-4").report.error_tolerance == doctest::Approx(1e-2));
  CHECK(outcome<float>(A, b).report.error_tolerance == 1e-2);
  const outcome<double> tight(A, b, "tolerance=1e-2 error_tolerance=1e-10");
  CHECK((tight.report.converged() && relative_error(tight.x, expected) < 1e-10));
}

TEST_CASE_TEMPLATE("a heated part that floats beside a held one has no solution", V, double,
                   float) {
  const int side = 20, size = side * side;
  const host_coo floating = neumann_square(side);
  for (const char* options : {"", "iterate_first=true"}) {
    for (const double weight : {1e6, 1e30}) {
      CAPTURE(weight);
      const host_coo A = block_diagonal({with_penalty(side, weight), floating});
      std::vector<double> b(2 * size, 1);
      std::fill_n(b.begin(), side, weight);
      const outcome<V> solved(A, b, options);
      CHECK(solved.report.status == status::least_squares);
      // The penalty's rows count as the floating ones, whose moduli sum to 8.
      const double share = side / std::sqrt(2 * size + (64 - 1.0) * side);
      CHECK(solved.report.removed_from_b == doctest::Approx(share).epsilon(1e-3));
      CHECK(reference_norm(std::vector(solved.x.begin() + size, solved.x.end())) < 1e-3);
    }
  }
}

TEST_CASE("a null vector that the rows do not show is found once a solve fails") {
  const auto scale = random_scales(1);
  const host_coo A =
      block_diagonal({with_penalty(20, 1e30), rescaled(neumann_square(20), scale, scale)});
  const auto b = random_vector(800);
  std::vector<double> z(800);
  for (int i = 0; i < 400; ++i) z[400 + i] = 1 / scale(i);
  const outcome<double> solved(A, b, "iterate_first=true");
  CHECK((solved.report.status == status::least_squares && solved.report.null_space_dimension == 1));
  CHECK(reference_residual(A, solved.x, b) * reference_norm(z) ==
        doctest::Approx(std::inner_product(z.begin(), z.end(), b.begin(), 0.0)));
  CHECK(outcome<double>(A, reference_product(A, b), "iterate_first=true").report.converged());
}

TEST_CASE("a regular matrix that is nearly singular does not lose its mean in silence") {
  for (const double shift : {1e-14, 1e-11}) {
    const auto A =
        changed(neumann_square(30), [&](int i, int j, double a) { return a + (i == j) * shift; });
    const auto expected = random_vector(900);
    const outcome<double> solved(A, reference_product(A, expected), "iterate_first=true");
    CHECK(solved.report.status == (shift < 1e-12 ? status::precision_limit : status::converged));
    CHECK(relative_error(solved.x, expected) <= 3 * solved.report.error_estimate);
  }
}

TEST_CASE("a guess that is worse than zero is not used, and no flag is raised") {
  const host_coo A = poisson_square(60);
  const auto b = random_vector(3600);
  const outcome<double> from_zero(A, b);
  for (const double guess : {1e3, 1e200, 1e308}) {
    std::feclearexcept(FE_ALL_EXCEPT);
    const outcome<double> solved(A, b, "", guess);
    CHECK(std::fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW) == 0);
    CHECK((solved.x == from_zero.x && solved.report.iterations == from_zero.report.iterations));
  }
}

TEST_CASE("the verdict needs a small residual, a small scaled one and a small error") {
  using measures = cusp::detail::solution_measures;
  const cusp::detail::verdict wanted(1e-8, {}, false);
  const std::pair<measures, status> table[] = {
      {{1e-9, 1e-9, 0, 1e-7, 1e-16, 1e-5}, status::converged},
      {{1e-7, 1e-7, 0, 1e-7, 1e-16, 1e-5}, status::stagnation},
      {{1e-9, 1e-9, 0, 1e-5, 1e-16, 1e-5}, status::stagnation},
      {{1e-9, 1e-9, 0, 1e-5, 1e-5, 1e-5}, status::converged},
      {{1e-9, 1e-9, 0, 1e3, 1e3, 1e-5}, status::stagnation},
      {{1e-9, 1e-9, 0, 1e-7, 1e-16, 1e-3}, status::stagnation},
      {{1e-9, 1e-9, 0, 1e-7, 1e-16}, status::stagnation},
      {{1e-30, 1e-40, 0.4, 1e-7, 1e-16, 1e-5}, status::least_squares},
      {{0.5, 0.5, 0, 0.5, 1e-16, 1e-5, true}, status::least_squares},
      {{0.5, 0.5, 0, 0.5, 1e-16, 1, true}, status::stagnation},
      {{NAN, NAN}, status::not_finite}};
  for (const auto& [x, expected] : table) CHECK(wanted.status(x, status::stagnation) == expected);
  CHECK(wanted.is_better({1e-6, 1e-6, 0, 0, 0, 1e-3}, {1e-12, 1e-12}));
  CHECK(wanted.is_better({1e-6, 1e-6}, {1e-30, 1e-30, 0, 1e3}));
  CHECK(wanted.is_better({5, 5}, {NAN, NAN}));
}

}  // namespace accuracy_tests
