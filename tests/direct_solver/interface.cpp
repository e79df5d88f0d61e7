// The direct solver's steps, options and errors.
#include <cusp/direct_solver.h>

#include "support/known_systems.h"

namespace {

using direct = cusp::direct_solver<double, device>;

double error_of(const direct& solver, const host_coo& A) {
  const auto expected = random_vector(A.num_rows);
  device_array<double> x = reference_product(A, expected);
  solver.solve(x, x);
  return relative_error(x, expected);
}

}  // namespace

TEST_CASE("the analysis predicts the factors, and update_values makes them") {
  const host_coo A = poisson_square(30);
  direct solver;
  solver.analyze(A);
  const cusp::direct_statistics predicted = solver.statistics();
  CHECK_INVALID("only analysed", error_of(solver, A));
  solver.update_values(A);
  CHECK(solver.statistics().factor_entries == predicted.factor_entries);
  CHECK(solver.statistics().operations == predicted.operations);
  CHECK(predicted.bytes > 8.0 * static_cast<double>(predicted.factor_entries));
  CHECK(error_of(solver, A) < 1e-13);
}

TEST_CASE("update_values takes other values, another symmetry and another pattern") {
  random_engine random(3);
  const host_coo first = poisson_square(15);
  const auto scale = random_scales(8);
  const host_coo others[] = {
      helmholtz_square(15, 4.01),
      changed(first, [&](int i, int, double a) { return a * scale(i); }),
      changed(first,
              [&](int i, int j, double a) { return i == j && i % 3 == 0 ? 0 : a + 0.1 * (i < j); }),
      scrambled<double>(random, 225, 1), first};
  direct solver(first);
  const direct copy = solver;
  for (const host_coo& A : others) {
    solver.update_values(A);
    CHECK(error_of(solver, A) < 1e-10);
    CHECK_INVALID("singular", solver.update_values(neumann_square(15)));
    CHECK(error_of(solver, A) < 1e-10);
  }
  CHECK(solver.statistics().factorization == cusp::factorization_kind::cholesky);
  CHECK(error_of(copy, first) < 1e-13);
}

TEST_CASE("a saddle point is solved however its barrier spreads, afresh or by an update") {
  random_engine random(4);
  constexpr int unknowns = 9;
  // The constraints alone fix the first unknowns, so the system is well conditioned.
  const auto with_barrier = [&](double decades) {
    triplets entries;
    for (int i = 0; i < unknowns; ++i)
      entries.emplace_back(i, i, std::pow(10, uniform(random, -decades, 0)));
    for (int k = 0; k < unknowns * unknowns; ++k) {
      const int row = unknowns + k / unknowns;
      const double value = k / unknowns == k % unknowns ? 10 : std::sin(k);
      entries.insert(entries.end(), {{row, k % unknowns, value}, {k % unknowns, row, value}});
    }
    return from_triplets(2 * unknowns, 2 * unknowns, entries);
  };
  direct kept(with_barrier(0));
  for (const double decades : {0.1, 10.0, 20.0, 30.0, 30.0}) {
    const host_coo A = with_barrier(decades);
    kept.update_values(A);
    CHECK(error_of(kept, A) < 1e-14);
    CHECK(error_of(direct(A), A) < 1e-14);
  }
}

TEST_CASE("many right-hand sides get the bits that each would alone") {
  const direct solver(upwind_square(12, 3));
  cusp::array2d<double, device> B(144, 35);
  B.values = cusp::random_array<double>(B.values.size());
  cusp::blas::fill(B.column(2), 0);
  cusp::array2d<double, device, cusp::column_major> X(144, 35);
  for (const direct& own : {solver, solver.transpose()}) {
    own.solve(B, X);
    for (const std::size_t j : {0, 2, 31, 34}) {
      device_array<double> x(144);
      own.solve(B.column(j), x);
      CHECK(to_vector(X.column(j)) == to_vector(x));
    }
  }
  X.resize(144, 3);
  CHECK_INVALID("X is 144 x 3", solver.solve(B, X));
}

TEST_CASE("the direct solver takes 64-bit indices, a dense matrix and an empty one") {
  const host_coo A = upwind_square(6, 2);
  CHECK(error_of(direct(cusp::csr_matrix<std::int64_t, double, device>(A)), A) < 1e-14);
  CHECK(error_of(direct(cusp::array2d<double, host>(A)), A) < 1e-14);
  CHECK(direct(host_coo(0, 0, 0)).log_determinant().sign == 1);
}

TEST_CASE("a given permutation is followed, and checked") {
  const host_coo A = poisson_square(40);
  cusp::direct_options options;
  options.permutation.resize(1600);
  std::iota(options.permutation.begin(), options.permutation.end(), 0);
  const direct banded(A, options);
  CHECK(banded.statistics().ordering == cusp::ordering_kind::given);
  CHECK(banded.factor_entries() == doctest::Approx(1600 * 44).epsilon(0.1));
  CHECK(error_of(banded, A) < 1e-13);
  options.permutation[7] = 8;
  CHECK_INVALID("holds 8 twice", direct(A, options));
  options.permutation[7] = 1600;
  CHECK_INVALID("holds 1600, which is no unknown", direct(A, options));
  options.permutation.pop_back();
  CHECK_INVALID("has 1599 elements", direct(A, options));
}

TEST_CASE("the direct solver refuses what is singular or will not fit") {
  CHECK_INVALID("singular to working precision", direct(neumann_square(12)));
  CHECK_INVALID("singular to working precision", direct(neumann_line(2)));
  CHECK_INVALID("singular to working precision", direct(cavity(8).A));
  const auto scale = random_scales(1);
  CHECK_INVALID("singular to working precision",
                direct(changed(neumann_square(30), [&](int i, int j, double a) {
                  return a * scale(i) * scale(900 + j) * (i % 2 == 0 ? 1 : -1);
                })));
  CHECK_INVALID("row 0 (counting from 0) is zero", direct(host_coo(2, 2, 0)));
  CHECK_INVALID("no order of the columns",
                direct(from_triplets<double>(3, 3, {{0, 1, 1}, {1, 0, 2}, {2, 0, 3}})));
  CHECK_INVALID("row 0 (counting from 0) holds", direct(scaled_by(poisson_square(2), NAN)));
  CHECK_INVALID("has an inertia", direct(upwind_square(3, 1)).inertia());
  const host_coo A = poisson_square(40);
  const double bytes = direct(A).statistics().bytes;
  CHECK(direct(A, {bytes}).num_rows == 1600);
  CHECK_FAILS(cusp::runtime_exception, "bytes, but the limit is", direct(A, {0.99 * bytes}));
  CHECK_FAILS(cusp::runtime_exception, "operations", direct(A, {0, 1e4}));
}

TEST_CASE("delayed pivots keep to the limits too") {
  const host_coo A = helmholtz_square(30, 3.999);
  cusp::direct_options options;
  options.pivot_threshold = 0.3;
  direct solver;
  solver.analyze(A, options);
  options.operation_limit = solver.statistics().operations;
  solver.update_values(A);
  REQUIRE(solver.statistics().delayed_pivots > 0);
  CHECK_FAILS(cusp::runtime_exception, "operations", direct(A, options));
}

TEST_CASE("matrices at either end of double's range are solved") {
  for (const double size : {1e-300, 1e300}) {
    for (const host_coo& A : {helmholtz_square(8, 3.5), upwind_square(8, 4)})
      CHECK(error_of(direct(scaled_by(A, size)), scaled_by(A, size)) < 1e-13);
  }
}
