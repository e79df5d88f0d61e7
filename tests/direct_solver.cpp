#ifdef CUSP_HAS_SUPERLU

#  include <cusp/direct_solver.h>

#  include "support/solver_systems.h"

TEST_CASE_TEMPLATE("the direct solver inverts scrambled matrices", V, double,
                   cusp::complex<float>) {
  random_engine random(5);
  const double epsilon = std::numeric_limits<typename cusp::norm_type<V>::type>::epsilon();
  for (const int order : {1, 2, 3, 17, 200}) {
    auto A = scrambled<V>(random, order, 1);
    const auto expected = to_vector(cusp::random_array<V>(order));
    cusp::direct_solver<V, device> solver(A);
    for (int round = 0; round < 2; ++round) {
      const auto b = reference_product(A, expected);
      device_array<V> x(b.begin(), b.end());
      solver.solve(x, x);
      CHECK(relative_error(x, expected) < 200 * epsilon);
      for (std::size_t k = 0; k < A.num_entries; ++k) A.values[k] *= V(A.row_indices[k] % 3 + 1.0F);
      solver.update_values(A);
    }
  }
}

TEST_CASE("the direct solver refuses what is singular or will not fit") {
  using solver = cusp::direct_solver<double, device>;
  CHECK_INVALID("singular to working precision", solver(neumann_square(12)));
  CHECK_INVALID("singular to working precision", solver(neumann_line(2)));
  CHECK_INVALID("no order of the columns", solver(host_coo(2, 2, 0)));
  CHECK_INVALID("row 0 (counting from 0) holds", solver(scaled_by(poisson_square(2), NAN)));
  const host_coo A = poisson_square(40);
  const double bytes = 12.0 * static_cast<double>(solver(A).factor_entries());
  CHECK(solver(A, {1.1 * bytes}).num_rows == 1600);
  CHECK_FAILS(cusp::runtime_exception, "bytes, but the limit is", solver(A, {0.7 * bytes}));
  CHECK_FAILS(cusp::runtime_exception, "operations", solver(A, {0, 1e4}));
}

TEST_CASE("the estimated fill is that of a dense symbolic elimination") {
  random_engine random(6);
  for (const int order : {1, 9, 60}) {
    std::vector<std::tuple<int, int, double>> entries;
    std::vector<int> places(order);
    std::iota(places.begin(), places.end(), 0);
    std::shuffle(places.begin(), places.end(), random);
    std::vector<std::vector<bool>> is_filled(order, std::vector<bool>(order));
    for (int k = 0; k < order; ++k) {
      const auto [i, j, value] =
          entries.emplace_back(below(random, order), below(random, order), 1);
      is_filled[places[i]][places[j]] = is_filled[places[j]][places[i]] = true;
    }
    double expected = order;
    for (int k = 0; k < order; ++k) {
      for (int i = k + 1; i < order; ++i) {
        if (!is_filled[i][k]) continue;
        expected += 2;
        for (int j = k + 1; j < order; ++j) is_filled[i][j] = is_filled[i][j] || is_filled[k][j];
      }
    }
    const auto G = cusp::detail::undirected_graph("", cusp::detail::cpu_context{},
                                                  from_triplets(order, order, entries));
    const cusp::detail::elimination_tree tree(G.arrays(), places);
    CHECK(tree.entries == expected);
    CHECK(cusp::detail::elimination_tree(G.arrays(), tree.postorder_places).entries == expected);
  }
}

#endif
