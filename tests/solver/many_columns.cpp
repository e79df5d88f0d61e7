// Several right-hand sides at once.
#include <cusp/gallery/elasticity.h>
#include <cusp/solver.h>
#include <cusp/solver/engine.h>  // For `float`, which the library may lack.

#include "support/brief.h"
#include "support/field_systems.h"

namespace many_columns_tests {

using by = cusp::method_kind;

template <class V>
struct columns {
  cusp::array2d<V, host, cusp::column_major> known, b, x;

  columns(const cusp::coo_matrix<int, V, host>& A, std::size_t count)
      : known(A.num_rows, count), b(A.num_rows, count), x(A.num_rows, count, V{}) {
    for (std::size_t j = 0; j < count; ++j) {
      cusp::copy(cusp::random_array<V>(A.num_rows, j), known.column(j));
      cusp::blas::scal(known.column(j), std::pow(10.0, 9.0 * static_cast<double>(j % 3) - 9));
      cusp::copy(host_array<V>(reference_product(A, to_vector(known.column(j)))), b.column(j));
    }
  }

  template <class Orientation = cusp::column_major, class Solver>
  cusp::solver_report solve(Solver& solver, const char* changes = "") {
    cusp::array2d<V, device, Orientation> solutions = x;
    const auto report = solver.solve(cusp::array2d<V, device, Orientation>(b), solutions, changes);
    x = solutions;
    return report;
  }

  double error(std::size_t j) const { return relative_error(x.column(j), known.column(j)); }

  double largest_error() const {
    double largest = 0;
    for (std::size_t j = 0; j < x.num_cols; ++j) largest = error(j) <= largest ? largest : error(j);
    return largest;
  }
};

// Columns that are solved together see each iteration one after another.
struct watched_options : cusp::solver_options {
  std::shared_ptr<bool> were_together = std::make_shared<bool>();

  explicit watched_options(const char* text) : solver_options(cusp::parse_solver_options(text)) {
    on_progress = [seen = were_together, last = std::size_t{0}, run = 0](std::size_t iteration,
                                                                         double) mutable {
      run = iteration == 2 && last == 2 ? run + 1 : 0;
      last = iteration;
      *seen |= run >= 3;
    };
  }
};

TEST_CASE("columns that iterate together take the iterations that each takes alone") {
  cusp::array2d<double, device> coordinates;
  host_coo beam;
  cusp::gallery::elasticity(beam, coordinates, 14, 6, 6);
  const int nodes = static_cast<int>(beam.num_rows / 3);
  const host_coo by_component = renumbered(beam, [&](int i) { return i % 3 * nodes + i / 3; });
  std::size_t count = 5;
  for (const host_coo& A : {poisson_square(70), beam, by_component, with_identity_rows(50),
                            with_penalty(50, 1e20), scaled_by(poisson_square(40), 1e-150)}) {
    for (const char* text : {"preconditioner=amg",
                             "preconditioner=amg amg.coarsening=aggregation amg.cycle=w "
                             "amg.smoother=chebyshev amg.sweeps=2 amg.coarse_size=40"}) {
      INFO(A.num_rows, " ", count, " ", std::string(text));
      const watched_options options(text);
      cusp::solver<int, double, device> solver(A, cusp::solver_options(options));
      columns<double> all(A, count);
      const auto report = all.solve(solver);
      CHECK((report.converged() && *options.were_together && all.largest_error() < 1e-4));
      device_array<double> x(A.num_rows, 0);
      const auto alone = solver.solve(device_array<double>(all.b.column(count - 1)), x);
      CHECK(std::abs(1.0 * report.columns.back().iterations - alone.iterations) <=
            1 + 0.1 * alone.iterations);
      if (is_brief()) return;
      count = count * 7 % 31 + 5;
    }
  }
}

TEST_CASE("each column has its own verdict, and stops when it is done") {
  const host_coo A = poisson_square(60);
  cusp::solver<int, double, device> solver(A, "preconditioner=amg");
  columns<double> all(A, 24);
  for (std::size_t j = 8; j < 22; ++j)
    cusp::blas::axpby(all.known.column(j), all.x.column(j), all.x.column(j), 1 + 1e-6, 0);
  cusp::copy(all.known.column(2), all.x.column(2));
  cusp::blas::fill(all.b.column(3), 0);
  all.b(7, 4) = NAN;
  all.x(7, 5) = INFINITY;
  cusp::blas::fill(all.x.column(6), 1e30);
  const auto report = all.solve<cusp::row_major>(solver);
  for (std::size_t j = 0; j < 24; ++j) {
    CAPTURE(j);
    CHECK(report.columns[j].status == (j == 4 || j == 5 ? status::not_finite : status::converged));
    if (j < 3 || j > 5) CHECK(all.error(j) < 1e-5);
  }
  CHECK(report.columns[2].iterations == 0);
  CHECK(2 * report.columns[9].iterations < report.columns[23].iterations);
  CHECK(report.columns[23].history.size() == report.columns[23].iterations + 1);

  const auto limited = columns<double>(A, 6).solve(solver, "max_iterations=3");
  for (const auto& one : limited.columns)
    CHECK((one.status == status::iteration_limit && one.iterations == 3));
}

TEST_CASE_TEMPLATE("unsymmetric columns and their transposes are solved together", V, double, float,
                   cusp::complex<double>) {
  cusp::coo_matrix<int, V, host> A = upwind_square(50, 0.5);
  if constexpr (std::is_same_v<V, cusp::complex<double>>) cusp::blas::scal(A.values, V(1, 0.2));
  for (const char* text :
       {"preconditioner=amg", "method=direct", "preconditioner=amg method=gmres"}) {
    INFO(std::string(text));
    cusp::solver<int, V, device> solver(A, text);
    for (const char* form : {"transpose=none", "transpose=transpose", "transpose=adjoint"}) {
      columns<V> all(form[10] == 'n' ? A : form[10] == 't' ? flipped(A) : adjoint_of(A), 9);
      const auto report = all.solve(solver, form);
      CHECK((report.converged() && report.attempts.size() == 9));
      CHECK(all.largest_error() < (std::is_same_v<V, float> ? 1e-2 : 1e-5));
      if (solver.options().method != by::automatic)
        CHECK(report.columns[8].method == solver.options().method);
    }
    if (is_brief()) return;
  }
}

TEST_CASE("singular systems take many columns too") {
  const host_coo A = neumann_square(50);
  for (const char* text : {"preconditioner=amg", "method=direct"}) {
    cusp::solver<int, double, device> solver(A, text);
    columns<double> all(A, 7);
    all.b(0, 4) += 1;
    const auto report = all.solve(solver);
    for (std::size_t j = 0; j < 7; ++j) {
      CHECK(report.columns[j].status == (j == 4 ? status::least_squares : status::converged));
      if (j != 4)
        CHECK(reference_residual(A, all.x.column(j), all.b.column(j)) <=
              1e-8 * reference_norm(to_vector(all.b.column(j))));
    }
  }
}

TEST_CASE("many columns repay a set-up that one does not") {
  const host_coo A = poisson_square(is_brief() ? 20 : 90);
  cusp::solver<int, double, device> solver(A);
  columns<double> all(A, is_brief() ? 8 : 200);
  const auto report = all.solve(solver);
  CHECK((report.converged() && all.largest_error() < 1e-5));
  if (!is_brief()) CHECK(report.columns[1].iterations < 30);
}

}  // namespace many_columns_tests
