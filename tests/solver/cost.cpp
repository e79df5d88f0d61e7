// How cusp::solver weighs factors against iteration, and the structure that it finds for that.
#include <cusp/direct_solver.h>
#include <cusp/gallery/elasticity.h>
#include <cusp/gallery/unstructured.h>
#include <cusp/precond/aggregation/rigid_body_modes.h>
#include <cusp/solver.h>
#include <cusp/solver/detail/fill_estimate.h>

#include "support/field_systems.h"

namespace cost_tests {

using by = cusp::method_kind;
using with = cusp::preconditioner_kind;
using solver = cusp::solver<int, double, device>;

cusp::solver_report checked_solve(solver& kept, const host_coo& A, std::size_t seed = 1,
                                  const char* changes = "") {
  const auto known = random_vector(A.num_rows, seed);
  device_array<double> x(A.num_rows, 0);
  const auto report = kept.solve(device_array<double>(reference_product(A, known)), x, changes);
  INFO(report);
  CHECK((report.converged() && relative_error(x, known) < 1e-4));
  return report;
}

host_coo beam(int length, int width, cusp::array2d<double, device>& coordinates) {
  host_coo A;
  cusp::gallery::elasticity(A, coordinates, length, width, width);
  return A;
}

host_coo poisson_box(int m, int n, int k) {
  host_coo A;
  cusp::gallery::poisson7pt(A, m, n, k);
  return A;
}

cusp::detail::fill_estimate fill_of(const host_coo& given) {
  const cusp::csr_matrix<int, double, device> A = given;
  return estimate_fill(cusp::detail::context_in<device>{}, cusp::detail::rows_of(A));
}

TEST_CASE("one search estimates the work of a mesh's factors") {
  cusp::array2d<double, device> coordinates;
  for (const host_coo& A : {poisson_square(130), poisson_box(22, 22, 22), poisson_box(200, 8, 8),
                            beam(30, 6, coordinates), with_identity_rows(90),
                            block_diagonal({poisson_square(60), poisson_square(60)})}) {
    CAPTURE(A.num_rows);
    cusp::direct_solver<double, host> exact;
    exact.analyze(A);
    const auto sizes = exact.statistics();
    const double sides = sizes.factorization == cusp::factorization_kind::lu ? 2 : 1;
    const auto fill = fill_of(A);
    CHECK(fill.is_mesh);
    CHECK(std::abs(std::log2(sides * fill.operations / sizes.operations)) < 2);
    CHECK(std::abs(std::log2(sides * fill.entries / static_cast<double>(sizes.factor_entries))) <
          1.2);
  }
  CHECK(fill_of(poisson_box(200, 8, 8)).elongation >
        2 * fill_of(poisson_box(22, 22, 22)).elongation);
  CHECK(!fill_of(expander(5000, 8)).is_mesh);
  CHECK(!fill_of(from_triplets<double>(2, 2, {{0, 0, 1}, {1, 1, 1}})).is_mesh);
}

TEST_CASE("a slender beam is factored at once, and iterated on if the factors are refused") {
  cusp::array2d<double, device> coordinates;
  const host_coo A = beam(80, 4, coordinates);
  solver free(A), limited(A, "direct.memory_limit=1000");
  const auto report = checked_solve(free, A);
  CHECK((report.method == by::direct && report.attempts.size() == 1));
  CHECK(checked_solve(limited, A).preconditioner == with::amg);
}

TEST_CASE("a kept solver turns to factors once they would have paid") {
  const host_coo A = poisson_box(28, 28, 28);
  solver kept(A);
  CHECK(checked_solve(kept, A).method == by::cg);
  std::size_t solves = 1;
  while (solves < 100 && checked_solve(kept, A, ++solves).method != by::direct) {
  }
  CHECK((solves > 2 && solves < 100));
}

// On the GPU, a matrix of a test's size is as quickly factored anew.
TEST_CASE("old factors serve values that have changed a little, and no others") {
  cusp::array2d<double, device> coordinates;
  const host_coo A = beam(13, 13, coordinates);
  const auto stiffened = [&](double share) {
    return changed(A,
                   [&](int i, int j, double a) { return i == j ? (1 + share * (i % 7)) * a : a; });
  };
  const auto after_update = [&](solver& kept, double share) {
    for (int solves = 0; solves < 50 && checked_solve(kept, A).method != by::direct;) ++solves;
    kept.update_values(stiffened(share));
    return checked_solve(kept, stiffened(share));
  };
  solver kept(A);
  const auto near = after_update(kept, 1e-7);
  CHECK((CUSP_HAS_KERNELS || (near.preconditioner == with::direct && !near.rebuilt)));
  checked_solve(kept, stiffened(1e-7), 2, "transpose=transpose");
  solver other(A);
  const auto far = after_update(other, 30);
  CHECK((CUSP_HAS_KERNELS || (far.method == by::direct && far.rebuilt)));
}

TEST_CASE("multigrid takes a vector field by component as it does by node") {
  cusp::solver_hints<double, device> with_points;
  const host_coo by_node = beam(12, 7, with_points.coordinates);
  const int nodes = static_cast<int>(by_node.num_rows) / 3;
  const auto place = [&](int i) { return i % 3 * nodes + i / 3; };
  const host_coo A = renumbered(by_node, place);
  cusp::array2d<double, host> modes, moved(A.num_rows, 6);
  cusp::precond::aggregation::rigid_body_modes(cusp::array2d<double, host>(with_points.coordinates),
                                               modes);
  for (int k = 0; k < 18 * nodes; ++k) moved(place(k / 6), k % 6) = modes(k / 6, k % 6);
  cusp::solver_hints<double, device> with_modes;
  with_modes.near_null_space = moved;
  const auto iterations = [](const host_coo& matrix,
                             const cusp::solver_hints<double, device>& hints) {
    solver kept(scaled_by(matrix, 2), "preconditioner=amg", hints);
    kept.update_values(matrix);
    const auto report = checked_solve(kept, matrix);
    CHECK(report.block_size == 3);
    checked_solve(kept, matrix, 2, "transpose=transpose");
    return static_cast<double>(report.iterations);
  };
  CHECK(iterations(A, {}) <= iterations(by_node, {}) + 2);
  CHECK(iterations(A, with_points) <= iterations(by_node, with_points) + 2);
  CHECK(iterations(A, with_modes) <= iterations(by_node, with_points) + 2);
}

TEST_CASE("the unknowns of a discontinuous element are no node") {
  // Linear elements on a line, with a penalty on their jumps.
  std::vector<std::tuple<int, int, double>> entries{{0, 0, 10}};
  const auto couple = [&](int first, std::vector<double> u, std::vector<double> v) {
    for (std::size_t k = 0; k < u.size() * u.size(); ++k)
      entries.emplace_back(first + k / u.size(), first + k % u.size(),
                           u[k / u.size()] * v[k % u.size()]);
  };
  for (int first = 0; first < 2000; first += 2) {
    couple(first, {1, -1}, {1, -1});
    if (first == 0) continue;
    couple(first - 2, {0, 1, -1, 0}, {0.5, 3.5, -3.5, -0.5});
    couple(first - 2, {0.5, -0.5, 0.5, -0.5}, {0, 1, -1, 0});
  }
  const host_coo A = from_triplets(2000, 2000, entries);
  solver kept(A, "preconditioner=amg");
  CHECK(checked_solve(kept, A).block_size == 1);
}

}  // namespace cost_tests
