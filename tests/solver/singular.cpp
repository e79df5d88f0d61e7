// cusp::solver on square matrices with many null vectors, which are too large for dense QR.
#include <cusp/solver.h>

#include "support/brief.h"
#include "support/known_systems.h"

namespace singular_tests {

// Each row and each column of a regular matrix comes twice. So the shortest x shares a part between
// a pair of columns by their weights, and b is outside the range where a pair of rows disagrees.
struct doubled_system {
  host_coo A;
  std::vector<double> x, b;

  doubled_system(random_engine& random, const host_coo& regular, double row_decades) {
    const auto order = static_cast<int>(regular.num_rows);
    std::vector<double> row_scales, weights;
    for (int i = 0; i < order; ++i) {
      row_scales.push_back(std::pow(10, uniform(random, 0, row_decades)));
      weights.push_back(std::exp2(static_cast<double>(below(random, 3))));
      x.push_back(uniform(random, -1, 1));
    }
    for (int j = 0; j < order; ++j) x.push_back(weights[j] * x[j]);
    triplets entries;
    for_each_stored(regular, [&](int i, int j, double a) {
      for (const int row : {2 * i, 2 * i + 1}) {
        entries.emplace_back(row, j, row_scales[i] * a);
        entries.emplace_back(row, order + j, row_scales[i] * a * weights[j]);
      }
    });
    A = from_triplets(2 * order, 2 * order, entries);
    b = reference_product(A, x);
  }

  void leave_range(double share) {
    const double miss = share * reference_norm(b);
    for (std::size_t row = 0; row < b.size(); ++row) b[row] += row % 2 == 0 ? miss : -miss;
  }
};

using solver_type = cusp::solver<int, double, device>;

cusp::solver_report check_shortest(solver_type& solver, const doubled_system& given) {
  device_array<double> x(given.x.size(), 0);
  auto report = solver.solve(device_array<double>(given.b), x);
  CHECK((report.found_singular && report.iterations < 10));
  CHECK(report.preconditioner == cusp::preconditioner_kind::direct);
  CHECK(relative_error(x, given.x) < 1e-5);
  return report;
}

TEST_CASE("damped factors give the shortest x of a matrix with many null vectors") {
  random_engine random(8);
  for (int trial = 0; trial < (is_brief() ? 2 : 6); ++trial) {
    CAPTURE(trial);
    const int side = 18 + static_cast<int>(below(random, 8));
    const host_coo regular = trial % 3 == 0 ? helmholtz_square(side, 0.4) : upwind_square(side, 5);
    const bool has_even_rows = trial % 2 == 0;
    doubled_system given(random, regular, has_even_rows ? 0 : 12);
    solver_type solver(given.A, trial % 4 < 2 ? "" : "method=direct");
    CHECK(check_shortest(solver, given).converged());

    for (double& part : given.x) part *= 1e30;
    solver.update_values(scaled_by(given.A, 1e-30));
    CHECK(check_shortest(solver, given).converged());
    if (!has_even_rows) continue;
    given.leave_range(trial % 4 == 0 ? 1e-2 : 1e-7);
    CHECK(check_shortest(solver, given).status == status::least_squares);
  }
}

TEST_CASE("a saddle point whose constraints all come twice shares their multipliers equally") {
  constexpr int size = 24 * 24;
  constexpr int count = 40;
  triplets entries;
  for_each_stored(poisson_square(24),
                  [&](int i, int j, double a) { entries.emplace_back(i, j, a); });
  auto expected = random_vector(size + count);
  for (int c = 0; c < 2 * count; ++c) {
    for (const int unknown : {14 * (c % count), 14 * (c % count) + 3})
      entries.insert(entries.end(), {{size + c, unknown, 1}, {unknown, size + c, 1}});
    if (c >= count) expected.push_back(double{expected[size + c - count]});
  }
  const host_coo A = from_triplets(size + 2 * count, size + 2 * count, entries);
  device_array<double> x(A.num_rows, 0);
  const auto report = solver_type(A).solve(device_array<double>(reference_product(A, expected)), x);
  CHECK((report.converged() && report.preconditioner == cusp::preconditioner_kind::direct));
  CHECK(relative_error(x, expected) < 1e-6);
}

TEST_CASE("damping does not hide a small singular value beside a null space") {
  random_engine random(9);
  const doubled_system rest(random, upwind_square(16, 5), 0);
  for (const double small : {1e-7, 1e-9, 1e-11}) {
    CAPTURE(small);
    const host_coo pair =
        from_triplets<double>(2, 2, {{0, 0, 1}, {0, 1, 1}, {1, 0, 1}, {1, 1, 1 + small}});
    const host_coo A = block_diagonal({rest.A, pair});
    auto expected = rest.x;
    expected.insert(expected.end(), {30, -30});
    for (const bool is_in_range : {true, false}) {
      auto b = reference_product(A, expected);
      b[0] += is_in_range ? 0 : 1;
      b[1] -= is_in_range ? 0 : 1;
      device_array<double> x(b.size(), 0);
      const auto report = solver_type(A).solve(device_array<double>(b), x);
      CAPTURE(report);
      CHECK(report.relative_residual < (is_in_range ? 1e-8 : 0.1));
      CHECK(to_vector(x).back() == doctest::Approx(-30).epsilon(1e-3));
    }
  }
}

}  // namespace singular_tests
