#include <cusp/batch_solver.h>
#include <cusp/solver/engine.h>

#include "support/brief.h"
#include "support/field_systems.h"

namespace batch_tests {

using by = cusp::batch_method;

template <class V>
using host_rows = cusp::array2d<V, host>;

// Systems with known solutions, whose values are those of a pattern after change(system, i, j, a).
template <class V>
struct batch {
  cusp::coo_matrix<int, V, host> pattern;
  host_rows<V> values, known, b, x;
  cusp::batch_report report;

  template <class Change>
  batch(cusp::coo_matrix<int, V, host> A, std::size_t count, Change change)
      : pattern(std::move(A)),
        values(count, pattern.num_entries),
        known(count, pattern.num_rows),
        b(count, pattern.num_rows),
        x(count, pattern.num_rows, V{}) {
    for (std::size_t s = 0; s < count; ++s) {
      for (std::size_t k = 0; k < pattern.num_entries; ++k)
        values(s, k) =
            change(s, pattern.row_indices[k], pattern.column_indices[k], pattern.values[k]);
      cusp::copy(cusp::random_array<V>(pattern.num_rows, s), known.row(s));
    }
    set_b([](auto one) { return one; });
  }

  cusp::coo_matrix<int, V, host> matrix(std::size_t s) const {
    auto A = pattern;
    cusp::copy(values.row(s), A.values);
    return A;
  }

  template <class Form>
  void set_b(Form form) {
    for (std::size_t s = 0; s < b.num_rows; ++s)
      cusp::copy(host_array<V>(reference_product(form(matrix(s)), to_vector(known.row(s)))),
                 b.row(s));
  }

  void solve(const cusp::given_batch_options& options = {}) {
    cusp::batch_solver<int, V, device> solver(pattern);
    cusp::array2d<V, device> solutions = x;
    report = solver.solve(cusp::array2d<V, device>(values), cusp::array2d<V, device>(b), solutions,
                          options);
    x = solutions;
  }

  double error(std::size_t s) const { return relative_error(x.row(s), known.row(s)); }

  std::size_t count_of(by method) const {
    return std::count_if(report.systems.begin(), report.systems.end(),
                         [&](const cusp::batch_outcome& one) { return one.method == method; });
  }

  void check_all(double most_error) const {
    for (std::size_t s = 0; s < b.num_rows; ++s) {
      CAPTURE(s);
      CHECK(report.systems[s].status == status::converged);
      CHECK(error(s) <= most_error);
    }
  }
};

template <class V>
auto perturbed(random_engine& random, double share) {
  return [&random, share](std::size_t, int, int, V a) {
    return a * V(uniform(random, 1 - share, 1 + share));
  };
}

TEST_CASE_TEMPLATE("each method of a batch solves random systems, and their transposes", V, double,
                   cusp::complex<double>, float) {
  random_engine random(1);
  constexpr bool is_float = std::is_same_v<V, float>;
  for (int round = 0; round < (is_brief() ? 2 : 12); ++round) {
    const int order =
        round == 2 ? 1 : 2 + static_cast<int>(below(random, round % 4 == 3 ? 260 : 70));
    batch<V> systems(shuffled(random_general<V>(random, order), random), 1 + below(random, 12),
                     perturbed<V>(random, 0.1));
    cusp::batch_options options;
    options.transpose = static_cast<cusp::transpose_kind>(round % 3);
    systems.set_b([&](auto A) {
      return round % 3 == 0 ? A : round % 3 == 1 ? flipped(A) : adjoint_of(A);
    });
    for (const by method : {by::automatic, by::bicgstab, by::sparse_lu, by::band_lu, by::general}) {
      INFO(round, " ", order, " ", std::string(to_string(method)));
      options.method = method;
      cusp::blas::fill(systems.x.values, V{});
      systems.solve(options);
      systems.check_all(is_float ? 2e-3 : 2e-6);
      if (method != by::automatic) CHECK(systems.count_of(method) == systems.b.num_rows);
    }
  }
}

TEST_CASE("a batch iterates where that is quicker, and a good guess spares it") {
  random_engine random(2);
  host_coo cube;
  cusp::gallery::poisson7pt(cube, 9, 9, 9);
  const std::size_t count = is_brief() ? 2 : 20;
  batch<double> easy(changed(cube, [](int i, int j, double a) { return a + 3 * (i == j); }), count,
                     perturbed<double>(random, 0.1));
  easy.solve();
  easy.check_all(1e-7);
  CHECK(easy.count_of(by::bicgstab) == count);
  easy.solve();
  CHECK(easy.report.systems[1].iterations == 0);
  easy.x.values[0] = NAN;
  easy.solve("tolerance=0");
  easy.check_all(1e-13);

  // On the GPU these factors are too large for shared memory.
  batch<double> waves(helmholtz_square(45, 1.3), count, perturbed<double>(random, 0.01));
  waves.solve();
  waves.check_all(1e-5);
  CHECK(waves.count_of(by::sparse_lu) == count);
}

TEST_CASE("a batch's pivots suit shuffled and scaled rows, and saddle points") {
  random_engine random(3);
  for (const host_coo& A :
       {scrambled<double>(random, 60, 3), held_by_multipliers(7),
        scaled_by(poisson_square(6), 1e-200), scaled_by(poisson_square(6), 1e200)}) {
    batch<double> systems(A, 9, perturbed<double>(random, 0.05));
    systems.solve("method=sparse_lu");
    systems.check_all(1e-8);
    CHECK(systems.count_of(by::sparse_lu) == 9);
  }
}

TEST_CASE("a system that fails is retried, and spoils no other") {
  // The systems are: zero, with a NaN, singular twice, with no diagonal, and then sound.
  const auto change = [](std::size_t s, int i, int j, double a) {
    return s == 0 ? 0 : s == 1 && i == 3 ? NAN : s == 4 && i == j ? 0 : s > 4 && i == j ? a + 1 : a;
  };
  batch<double> systems(neumann_line(30), 40, change);
  systems.b(0, 0) = 1;
  systems.b(3, 0) += 1;
  cusp::blas::fill(systems.b.row(39), 0);
  cusp::blas::fill(systems.x.row(39), 7);
  systems.solve();
  const auto& outcomes = systems.report.systems;
  CHECK(outcomes[0].status == status::least_squares);
  CHECK(outcomes[1].status == status::not_finite);
  CHECK((outcomes[2].converged() && outcomes[2].method == by::general));
  CHECK(outcomes[3].status == status::least_squares);
  CHECK((outcomes[4].method == by::band_lu && outcomes[4].attempts >= 2));
  for (std::size_t s = 4; s < 39; ++s) CHECK((outcomes[s].converged() && systems.error(s) < 1e-7));
  CHECK((outcomes[39].converged() && reference_norm(to_vector(systems.x.row(39))) == 0));
  CHECK(systems.report.failures() == 3);

  batch<double> never_regular(from_triplets<double>(2, 2, {{0, 0, 1}, {1, 0, 1}}), 2,
                              [](std::size_t, int, int, double a) { return a; });
  never_regular.b(1, 1) += 1;
  never_regular.solve();
  CHECK(never_regular.report.systems[1].status == status::least_squares);
}

TEST_CASE("a batch calls no system converged whose error is large") {
  random_engine random(4);
  for (const char* options : {"method=bicgstab", "method=sparse_lu", "method=band_lu"}) {
    // The condition number rises tenfold with each system, along a mode that is not smooth.
    const double lowest = 2 - 2 * std::cos(8 * M_PI / 41);
    batch<double> systems(
        tridiagonal(40), is_brief() ? 3 : 17, [&](std::size_t s, int i, int j, double a) {
          return a - (i == j) * lowest * (1 + std::pow(10.0, -1.0 * static_cast<double>(s + 1)));
        });
    systems.solve(options);
    for (std::size_t s = 0; s < systems.b.num_rows; ++s) {
      INFO(std::string(options), " ", s);
      const cusp::batch_outcome& one = systems.report.systems[s];
      if (s < 8) CHECK(one.converged());
      if (one.converged() && one.method != by::general)
        CHECK(systems.error(s) <= one.error_estimate);
    }
  }
}

TEST_CASE("complex entries count with their whole moduli against the diagonal") {
  using V = cusp::complex<double>;
  const double nearly = std::sqrt(2.0) * (1 + 1e-10);
  batch<V> systems(
      from_triplets<V>(2, 2, {{0, 0, nearly}, {0, 1, V(1, 1)}, {1, 0, V(1, -1)}, {1, 1, nearly}}),
      5, [](std::size_t, int, int, V a) { return a; });
  systems.solve();
  for (std::size_t s = 0; s < 5; ++s)
    CHECK(systems.error(s) <= systems.report.systems[s].error_estimate);
}

TEST_CASE("a batch takes CSR and columns, and refuses what does not fit") {
  const cusp::csr_matrix<int, double, device> A = tridiagonal(3);
  cusp::batch_solver<int, double, device> solver(A);
  cusp::array2d<double, device, cusp::column_major> values(2, 7), b(2, 3, 1), x(2, 3, 0);
  cusp::copy(A.values, values.row(0));
  cusp::copy(scaled_by(A, 2).values, values.row(1));
  CHECK(solver.solve(values, b, x).converged());
  CHECK(relative_error(x.values, std::vector<double>{1.5, 0.75, 2, 1, 1.5, 0.75}) < 1e-14);

  using invalid = cusp::invalid_input_exception;
  CHECK(message_of<invalid>([&] { solver.solve(b, b, x); }) ==
        "cusp::batch_solver: values must be 2 x 7, with a row for each system, but is 2 x 3");
  CHECK_THROWS_AS(solver.solve(values, b, b), invalid);
  CHECK_THROWS_AS(solver.solve(values, b, x, "tolerance=-1"), invalid);
  CHECK_THROWS_AS(solver.solve(values, b, x, "method=gmres"), invalid);
  auto wrong = tridiagonal(3);
  wrong.column_indices[2] = 3;
  CHECK_THROWS_AS(solver = decltype(solver)(wrong), cusp::format_exception);
  wrong.num_cols = 4;
  CHECK_THROWS_AS(solver = decltype(solver)(wrong), invalid);
}

}  // namespace batch_tests
