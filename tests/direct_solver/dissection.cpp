// The analysis that the GPU does by itself. The CPU runs the same code here.
#include <cusp/direct_solver.h>
#include <cusp/graph/nested_dissection.h>

#include <set>

#include "support/brief.h"
#include "support/known_systems.h"

namespace {

namespace inner = cusp::detail;

struct dissected_matrix {
  inner::front_tree tree;
  std::vector<int> columns, places_in_parent;
  double operations = 0;

  explicit dissected_matrix(const host_coo& given, const cusp::direct_options& options = {}) {
    const inner::context_in<device> context;
    const cusp::csr_matrix<int, double, device> A(given);
    const auto pattern =
        inner::as_direct_input<double>("", context, inner::used_arrays("", A)).make_pattern();
    const inner::large_pivots pivots(context, pattern->view, nullptr, inner::symmetry::none);
    const auto identity = inner::send_all(context, pivots.row_of);
    const inner::permuted_pattern B{pattern->view, identity.data(), identity.data()};
    inner::kept_arrays<inner::context_in<device>> kept;
    const inner::tree_view view = inner::find_front_rows(
        context, B, inner::dissected_fronts(context, B, pivots, options), tree, kept);
    std::size_t below = 0;
    for (const inner::front_shape& shape : tree.fronts) {
      below += shape.below;
      operations += inner::trapezoid_operations(shape.own, shape.below);
    }
    columns = inner::fetch_all(context, view.columns, A.num_rows);
    places_in_parent = inner::fetch_all(context, view.places_in_parent, below);
  }
};

// Random points in the unit square, each joined to those near it.
host_coo scattered_mesh(random_engine& random, int side, cusp::direct_options& options) {
  auto& points = options.coordinates;
  for (int v = 0; v < side * side; ++v) {
    const std::div_t cell = std::div(v, side);
    points.push_back({cell.quot + uniform(random, 0, 1), cell.rem + uniform(random, 0, 1), 0});
  }
  triplets entries;
  for (int v = 0; v < side * side; ++v) {
    for (int k = 0; k < 25; ++k) {
      const int u = v + (k / 5 - 2) * side + k % 5 - 2;
      if (u >= 0 && u < side * side &&
          std::hypot(points[u][0] - points[v][0], points[u][1] - points[v][1]) < 1.7)
        entries.emplace_back(v, u, u == v ? 30 : -1);
    }
  }
  return from_triplets(side * side, side * side, entries);
}

double operations_in_order(const host_coo& A, const cusp::direct_options& options) {
  cusp::direct_solver<double, device> solver;
  solver.analyze(A, options);
  return solver.statistics().operations;
}

}  // namespace

TEST_CASE("the rows of dissected fronts are those of a plain symbolic factorisation") {
  random_engine random(21);
  for (int trial = 0; trial < (is_brief() ? 3 : 12); ++trial) {
    CAPTURE(trial);
    const int order = 1 + static_cast<int>(below(random, trial % 4 == 0 ? 40 : 900));
    triplets entries;
    for (int i = 0; i < order; ++i) {
      entries.emplace_back(i, i, 1);
      for (int k = static_cast<int>(below(random, 2 + trial % 3)); k != 0; --k)
        entries.emplace_back(i, (i + below(random, 2 + 9 * trial)) % order, 1);
      if (trial % 3 == 1) entries.emplace_back(order / 2, i, 1);
    }
    const host_coo A = from_triplets(order, order, entries);
    const dissected_matrix found(A);
    REQUIRE(std::set<int>(found.columns.begin(), found.columns.end()).size() == A.num_rows);
    const std::vector<int> turns = inner::inverse_order(found.columns);
    std::vector<std::set<int>> later(order);
    for_each_stored(A, [&](int i, int j, double) {
      later[std::min(turns[i], turns[j])].insert(std::max(turns[i], turns[j]));
    });
    const auto& fronts = found.tree.fronts;
    std::vector<std::set<int>> rows(fronts.size());
    for (std::size_t f = 0; f < fronts.size(); ++f) {
      for (int turn = fronts[f].first; turn < fronts[f].first + fronts[f].own; ++turn)
        rows[f].insert(later[turn].begin(), later[turn].end());
      REQUIRE(*rows[f].begin() == fronts[f].first);
      REQUIRE(rows[f].size() == fronts[f].own + fronts[f].below);
      if (fronts[f].below != 0)
        rows[fronts[f].parent].insert(std::next(rows[f].begin(), fronts[f].own), rows[f].end());
    }
    for (std::size_t f = 0; f < fronts.size(); ++f) {
      auto turn = std::next(rows[f].begin(), fronts[f].own);
      for (int k = 0; k < fronts[f].below; ++k) {
        const int place = found.places_in_parent[fronts[f].first_below + k];
        REQUIRE(*std::next(rows[fronts[f].parent].begin(), place) == *turn++);
      }
    }
  }
}

TEST_CASE("level sets dissect meshes about as well as the multilevel method, and reproducibly") {
  random_engine random(22);
  cusp::direct_options with_points;
  host_coo cube;
  const int side = is_brief() ? 9 : 14;
  cusp::gallery::poisson27pt(cube, side, side, side);
  const host_coo scattered = scattered_mesh(random, 56, with_points);
  cusp::direct_options multilevel;
  multilevel.ordering = cusp::ordering_kind::nested_dissection;
  const dissected_matrix of_cube(cube);
  CHECK(of_cube.operations < 1.4 * operations_in_order(cube, multilevel));
  CHECK(of_cube.columns == dissected_matrix(cube).columns);
  const double by_host = operations_in_order(scattered, multilevel);
  CHECK(dissected_matrix(scattered).operations < 3 * by_host);
  CHECK(dissected_matrix(scattered, with_points).operations < 3 * by_host);
  with_points.coordinates.pop_back();
  CHECK_INVALID("does not divide", operations_in_order(scattered, with_points));
  with_points.coordinates.push_back({0, NAN, 0});
  CHECK_INVALID("holds nan", operations_in_order(scattered, with_points));
}

TEST_CASE("nested_dissection gives a permutation with far less work than a band") {
  cusp::permutation_matrix<int, device> P;
  cusp::graph::nested_dissection(cusp::csr_matrix<int, double, device>(), P);
  CHECK(P.num_rows == 0);
  const host_coo A = poisson_square(is_brief() ? 60 : 100);
  cusp::graph::nested_dissection(cusp::csr_matrix<int, double, device>(A), P);
  const std::vector<int> in_order = inner::inverse_order(to_vector(P.permutation));
  cusp::direct_options dissected, banded;
  dissected.permutation.assign(in_order.begin(), in_order.end());
  banded.permutation.resize(A.num_rows);
  std::iota(banded.permutation.begin(), banded.permutation.end(), 0);
  CHECK(operations_in_order(A, dissected) < 0.4 * operations_in_order(A, banded));
}
