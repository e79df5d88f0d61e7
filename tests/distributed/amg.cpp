#include <cusp/distributed/solver.h>
#include <cusp/gallery/convection.h>
#include <cusp/gallery/poisson.h>
#include <cusp/gallery/porous_media.h>

#include <numeric>

#include "support/hard_systems.h"
#include "support/ranks.h"
#include "support/solver_systems.h"

namespace ranks_amg_tests {

using amg = cusp::distributed::amg<int, double, device>;
using amg_alone = cusp::precond::amg<int, double, device>;
using kind = cusp::precond::coarsening_kind;
using vector = spread_vector<double>;

// So that even these small problems have several levels on several ranks.
cusp::distributed::amg_options spread_widely() {
  cusp::distributed::amg_options options;
  options.rows_per_rank = 300;
  options.coarse_size = 150;
  return options;
}

// The iterations to a residual that a serial product confirms.
std::size_t iterations(const amg& M, const host_coo& whole, const share& own,
                       bool is_symmetric = true) {
  const auto right = reference_product(whole, random_vector(whole.num_rows));
  const auto A = own.spread(whole);
  const vector b = own.spread(right);
  vector x(A.layout());
  cusp::monitor<double> monitor(b, 150, 1e-8);
  is_symmetric ? cusp::krylov::cg(A, x, b, monitor, M)
               : cusp::krylov::gmres(A, x, b, 40, monitor, M);
  CHECK(reference_residual(whole, joined(x), right) <= 2e-8 * reference_norm(right));
  return monitor.iteration_count();
}

// At most a quarter more than one process's iterations.
template <class... Modes>
std::size_t most_iterations(const host_coo& whole, bool is_symmetric, const Modes&... modes) {
  const cusp::csr_matrix<int, double, device> A = whole;
  const device_array<double> b = reference_product(whole, random_vector(whole.num_rows));
  device_array<double> x(b.size());
  cusp::monitor<double> monitor(b, 150, 1e-8);
  const amg_alone M(A, modes..., spread_widely());
  is_symmetric ? cusp::krylov::cg(A, x, b, monitor, M)
               : cusp::krylov::gmres(A, x, b, 40, monitor, M);
  return monitor.iteration_count() * 5 / 4 + 1;
}

share of_nodes(const share& nodes) {
  return {3 * nodes.first, 3 * nodes.count};
}

cusp::array2d<double, device> rows_of(const cusp::array2d<double, host>& whole, const share& own) {
  cusp::array2d<double, device> part(own.count, whole.num_cols);
  part.values = whole.values.subarray(own.first * whole.num_cols, own.count * whole.num_cols);
  return part;
}

TEST_CASE("multigrid takes about one process's iterations on any shares") {
  host_coo cube, reservoir, wind;
  host_array<double> unused;
  cusp::gallery::poisson7pt(cube, 24, 24, 24);
  cusp::gallery::reservoir(reservoir, unused, 12, 30, 16, 1);
  cusp::gallery::convection(wind, unused, 70);
  const auto scale = random_scales(2);
  const auto rescaled = [&](bool columns_too) {
    return changed(poisson_square(70), [&](int i, int j, double value) {
      return value * scale(i) * (columns_too ? scale(j) : 1);
    });
  };
  const std::tuple<host_coo, bool, kind> problems[] = {
      {cube, true, kind::classical},
      {reservoir, true, kind::classical},
      {wind, false, kind::air},
      {square_with_disc(70, 1000, true), true, kind::classical},
      {rescaled(true), true, kind::aggregation},
      {rescaled(false), false, kind::aggregation},
      {poisson_square(12), true, kind::classical},
      {poisson_square(28), true, kind::classical}};
  random_engine random(5);
  for (const auto& [whole, is_symmetric, expected] : problems) {
    const std::size_t rows = whole.num_rows;
    CAPTURE(rows);
    const std::size_t most = most_iterations(whole, is_symmetric);
    for (const share& own : {even_share(rows), random_share(random, rows)}) {
      const amg M(own.spread(whole), spread_widely());
      CHECK((M.chosen_options().coarsening == expected && M.operator_complexity() < 5));
      CHECK(iterations(M, whole, own, is_symmetric) <= most);
    }
  }
}

// For A = D S with a symmetric S, M D is symmetric only if R is the transpose of P times D^-1.
TEST_CASE("multigrid undoes the scales of rows across the ranks' borders too") {
  const auto scale = random_scales(2);
  const host_coo whole =
      changed(poisson_square(70), [&](int i, int, double value) { return value * scale(i); });
  const share own = even_share(whole.num_rows);
  auto options = spread_widely();
  options.single_precision = false;
  const auto A = own.spread(whole);
  const amg M(A, options);
  const auto product = [&](const std::vector<double>& left, std::vector<double> right) {
    for (std::size_t i = 0; i < right.size(); ++i) right[i] *= scale(static_cast<int>(i));
    vector image(A.layout());
    cusp::multiply(M, own.spread(right), image);
    return std::inner_product(left.begin(), left.end(), joined(image).begin(), 0.0);
  };
  const auto x = random_vector(whole.num_rows, 1);
  const auto y = random_vector(whole.num_rows, 2);
  CHECK(std::abs(product(x, y) / product(y, x) - 1) < 1e-11);
}

TEST_CASE("multigrid finds the nodes of elasticity, and takes each rank's modes") {
  host_coo beam;
  cusp::array2d<double, host> coordinates, modes;
  cusp::gallery::elasticity(beam, coordinates, 40, 6, 6);
  cusp::precond::aggregation::rigid_body_modes(coordinates, modes);
  const std::size_t most_alone = most_iterations(beam, true);
  const std::size_t most_with_modes = most_iterations(beam, true, modes);
  random_engine random(6);
  for (const share& nodes :
       {even_share(coordinates.num_rows), random_share(random, coordinates.num_rows)}) {
    const share own = of_nodes(nodes);
    const auto A = own.spread(beam);
    const amg alone(A, spread_widely());
    CHECK(alone.chosen_options().block_size == 3);
    CHECK(iterations(alone, beam, own) <= most_alone);
    cusp::array2d<double, device> B;
    cusp::distributed::rigid_body_modes(MPI_COMM_WORLD, rows_of(coordinates, nodes), B);
    CHECK(B.values == rows_of(modes, own).values);
    CHECK(iterations(amg(A, B, spread_widely()), beam, own) <= most_with_modes);
  }
}

TEST_CASE("multigrid takes new values, and starts afresh when they have moved") {
  const share own = even_share(6400);
  for (const kind coarsening : {kind::classical, kind::aggregation, kind::air}) {
    auto options = spread_widely();
    options.coarsening = coarsening;
    const host_coo first = square_with_disc(80, 10, false);
    amg M(own.spread(first), options);
    const amg copy = M;
    for (const host_coo& next :
         {square_with_disc(80, 12, false), square_with_disc(80, 1e5, false, 0.3)}) {
      M.update_values(own.spread(next));
      CHECK(iterations(M, next, own, false) <=
            iterations(amg(own.spread(next), options), next, own, false) + 2);
    }
    CHECK(iterations(copy, first, own, false) <= 30);
    CHECK_THROWS_AS(M.update_values(own.spread(tridiagonal<double>(6400))),
                    cusp::invalid_input_exception);
  }
}

TEST_CASE("multigrid's errors on one rank are thrown on all") {
  const share own = even_share(1600);
  const auto A = own.spread(poisson_square(40));
  const auto with_zero = changed(poisson_square(40), [](int i, int j, double value) {
    return i == 1599 && j == 1599 ? 0 : value;
  });
  CHECK_THROWS_WITH(amg(own.spread(with_zero)), doctest::Contains("diagonal"));
  const device_array<double> B(own.count + (is_last_rank() ? 1 : 0), 1);
  CHECK_THROWS_WITH(amg(A, B), doctest::Contains("of B"));
  if (rank_count() == 1) return;
  cusp::distributed::amg_options options;
  options.sweeps = is_last_rank() ? 2 : 1;
  CHECK_THROWS_WITH(amg(A, options), doctest::Contains("sweeps"));
}

TEST_CASE("each rank's block may be factored") {
  const host_coo whole = upwind_square(30, 20);
  const share own = even_share(whole.num_rows);
  const auto known = random_vector(whole.num_rows);
  const auto A = own.spread(whole);
  vector x(A.layout());
  const auto report =
      cusp::solve(A, x, own.spread(reference_product(whole, known)), "preconditioner=direct");
  CHECK((report.converged() && report.iterations < 30 && relative_error(joined(x), known) < 1e-6));
}

TEST_CASE("the solver chooses for a distributed matrix as for a whole one") {
  using with = cusp::preconditioner_kind;
  random_engine random(7);
  const std::pair<host_coo, with> problems[] = {{poisson_square(150), with::amg},
                                                {with_penalty(60, 1e30), with::automatic},
                                                {with_identity_rows(60), with::automatic},
                                                {upwind_square(150, 100), with::amg},
                                                {helmholtz_square(20, 0.3), with::automatic}};
  for (const auto& [whole, expected] : problems) {
    const share own = random_share(random, whole.num_rows);
    const auto known = random_vector(whole.num_rows);
    auto A = own.spread(whole);
    const vector b = own.spread(reference_product(whole, known));
    vector x(A.layout());
    cusp::solver<int, double, device> solver(A, "tolerance=1e-10 amg.coarse_size=150");
    const cusp::solver_report report = solver.solve(b, x);
    INFO(report);
    CHECK((report.converged() && relative_error(joined(x), known) < 1e-6));
    // On the GPU, Jacobi is the quicker at these sizes.
    CHECK((expected == with::automatic || report.preconditioner == expected || CUSP_DEVICE_IS_GPU));
    A.update_values(own.rows_of(changed(whole, [](int, int, double value) { return 2 * value; })));
    solver.update_values(A);
    CHECK(solver.solve(b.local, x.local).converged());
    cusp::blas::scal(x, 2);
    CHECK(relative_error(joined(x), known) < 1e-6);
  }

  const share own = random_share(random, 3600);
  const auto A = own.spread(neumann_square(60));
  vector x(A.layout());
  const auto report = cusp::solve(A, x, own.spread(random_vector(3600)));
  CHECK((report.status == status::least_squares && report.null_space_dimension == 1));
  CHECK_THROWS_WITH(cusp::solve(A, x, x), doctest::Contains("share memory"));
  CHECK_THROWS_WITH(cusp::solve(A, x, vector(x), "method=lsqr"), doctest::Contains("lsqr"));
}

TEST_CASE("a distributed solver takes a preconditioner, a callback and a new pattern") {
  random_engine random(11);
  const host_coo whole = poisson_square(20);
  const share own = random_share(random, whole.num_rows);
  const auto known = random_vector(whole.num_rows);
  const auto A = own.spread(whole);
  const vector b = own.spread(reference_product(whole, known));
  vector x(A.layout());
  cusp::solver_hints<double, device> hints;
  hints.preconditioner = [](const auto& exec, const auto& r, auto&& z) {
    cusp::blas::axpby(exec, r, r, z, 0.25, 0);
  };
  cusp::solver<int, double, device> solver(A, "tolerance=1e-10", hints);
  // Only the rank with the first row asks to stop.
  cusp::solve_options brief;
  brief.callback = [&](const cusp::solver_progress& now) {
    return now.iteration == 3 && A.layout().first() == 0;
  };
  const auto stopped = solver.solve(b, x, brief);
  CHECK((stopped.status == status::stopped && stopped.iterations == 3));
  const auto report = solver.solve(b, x);
  CHECK((report.converged() && report.preconditioner == cusp::preconditioner_kind::user));
  CHECK(relative_error(joined(x), known) < 1e-7);
  CHECK_THROWS_WITH(solver.solve(b, x, "transpose=adjoint"), doctest::Contains("transposed"));

  const host_coo diagonal = from_triplets<double>(400, 400, [] {
    std::vector<std::tuple<int, int, double>> entries(400);
    for (int i = 0; i < 400; ++i) entries[i] = {i, i, 2};
    return entries;
  }());
  solver.update_values(own.spread(diagonal));
  CHECK(solver.solve(own.spread(reference_product(diagonal, known)), x).rebuilt);
  CHECK(relative_error(joined(x), known) < 1e-7);
}

}  // namespace ranks_amg_tests
