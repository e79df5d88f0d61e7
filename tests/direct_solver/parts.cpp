// The parts of the direct solver that run on the host.
#ifndef __CUDACC__

#  include <cusp/direct_solver.h>
#  include <cusp/direct_solver/detail/cpu/blas_update.h>

#  include <set>

#  include "support/known_systems.h"

namespace {

namespace inner = cusp::detail;

inner::weighted_graph graph_of(const host_coo& A) {
  std::vector<std::set<int>> around(A.num_rows);
  for_each_stored(A, [&](int i, int j, double) {
    if (i == j) return;
    around[i].insert(j);
    around[j].insert(i);
  });
  inner::weighted_graph G;
  for (const auto& own : around) {
    G.neighbours.insert(G.neighbours.end(), own.begin(), own.end());
    G.close_vertex(1);
  }
  return G;
}

host_coo random_pattern(random_engine& random, int order, int entries) {
  triplets all;
  while (entries-- != 0) all.emplace_back(below(random, order), below(random, order), 1);
  return from_triplets(order, order, all);
}

// The entries of L, by a dense symbolic elimination.
double dense_fill(const inner::weighted_graph& G, const std::vector<int>& order) {
  const std::vector<int> places = inner::inverse_order(order);
  std::vector<std::vector<bool>> is_filled(G.size(), std::vector<bool>(G.size()));
  for (int v = 0; v < G.size(); ++v) {
    for (const int u : G.around(v)) is_filled[places[v]][places[u]] = true;
  }
  double entries = 0;
  for (int k = 0; k < G.size(); ++k) {
    const double own = G.weights[order[k]];
    entries += own * (own + 1) / 2;
    for (int i = k + 1; i < G.size(); ++i) {
      if (!is_filled[i][k]) continue;
      entries += own * G.weights[order[i]];
      for (int j = k + 1; j < G.size(); ++j) is_filled[i][j] = is_filled[i][j] || is_filled[k][j];
    }
  }
  return entries;
}

}  // namespace

TEST_CASE("the elimination tree's fill is that of a dense symbolic elimination") {
  random_engine random(6);
  for (const int size : {1, 9, 60}) {
    auto G = graph_of(random_pattern(random, size, size));
    for (int& weight : G.weights) weight += static_cast<int>(below(random, 3));
    std::vector<int> order = inner::identity_order(size);
    std::shuffle(order.begin(), order.end(), random);
    const inner::elimination_tree tree(G, order);
    CHECK(tree.entries == dense_fill(G, order));
    CHECK(tree.entries == dense_fill(G, tree.postorder));
  }
}

TEST_CASE("the orderings are permutations, and a tree gets no fill") {
  random_engine random(7);
  for (const int entries : {0, 1500, 3000, 9000}) {
    const auto G = graph_of(random_pattern(random, 2500, entries));
    for (const auto kind :
         {cusp::ordering_kind::minimum_degree, cusp::ordering_kind::nested_dissection}) {
      const std::vector<int> order = inner::fill_reducing_order({}, G, kind, false).tree.postorder;
      CHECK(std::set<int>(order.begin(), order.end()).size() == 2500);
    }
  }
  triplets branches;
  for (int v = 1; v < 300; ++v) branches.emplace_back(v, below(random, v), 1);
  const auto tree = graph_of(from_triplets(300, 300, branches));
  CHECK(dense_fill(tree, inner::minimum_degree(tree, 300).order) == 599);
}

TEST_CASE("a cube is cut about as well as by a plane, and is dissected") {
  host_coo A;
  cusp::gallery::poisson27pt(A, 21, 21, 21);
  const auto G = graph_of(A);
  const inner::separation cut = inner::separator_search(G, 1).result;
  CHECK(cut.cost() < 1.2 * 21 * 21);
  int crossings = 0;
  for_each_stored(
      A, [&](int i, int j, double) { crossings += cut.sides[i] == 0 && cut.sides[j] == 1; });
  CHECK(crossings == 0);
  CHECK(inner::fill_reducing_order({}, G, cusp::ordering_kind::automatic, false).kind ==
        cusp::ordering_kind::nested_dissection);
}

TEST_CASE("a node's unknowns are indistinguishable") {
  triplets entries;
  for_each_stored(poisson_square(5), [&](int i, int j, double) {
    for (int k = 0; k < 4; ++k) entries.emplace_back(i + k / 2 * 25, j + k % 2 * 25, 1);
  });
  const auto firsts = inner::first_indistinguishable(graph_of(from_triplets(50, 50, entries)));
  for (int v = 0; v < 50; ++v) CHECK(firsts[v] == v % 25);
}

TEST_CASE_TEMPLATE("the dense kernels of each width give exact results on whole numbers", Real,
                   double, float) {
  using simd_kernels = inner::simd_kernels<Real>;
  std::vector<simd_kernels> widths = {inner::simd_128<Real>::all(), inner::simd<Real>()};
#  ifdef __x86_64__
  if (__builtin_cpu_supports("fma") && __builtin_cpu_supports("avx2"))
    widths.push_back(inner::simd_256<Real>::all());
#  endif
  random_engine random(8);
  constexpr int pitch = 90;
  const auto X = to_vector(small_values<Real>(random, pitch * 9));
  const auto y = to_vector(small_values<Real>(random, pitch));
  for (const simd_kernels& kernels : widths) {
    for (int rows = simd_kernels::least_rows; rows < pitch; rows += 3) {
      std::vector<Real> product(pitch), dots(9);
      kernels.subtract_product(product.data(), X.data(), pitch, rows, 9, y.data());
      kernels.subtract_dots(dots.data(), X.data(), pitch, rows, 9, y.data());
      for (int k = 0; k < rows * 9; ++k) {
        product[k / 9] += X[k / 9 + k % 9 * pitch] * y[k % 9];
        dots[k % 9] += X[k / 9 + k % 9 * pitch] * y[k / 9];
      }
      CHECK(reference_norm(product) + reference_norm(dots) == 0);
      product[rows - 1] = -4;
      product[rows] = 5;
      CHECK(kernels.largest(product.data(), rows) == 4);
    }
    std::vector<Real> C(pitch * 8);
    kernels.subtract_tile(C.data(), pitch, X.data(), y.data(), 9);
    for (int k = 0; k < 9 * kernels.tile_rows; ++k) {
      for (int j = 0; j < kernels.tile_columns; ++j)
        C[k % kernels.tile_rows + j * pitch] +=
            X[k] * y[k / kernels.tile_rows * kernels.tile_columns + j];
    }
    CHECK(reference_norm(C) == 0);
  }
}

TEST_CASE_TEMPLATE("BLAS and our kernels update a front alike", T, double, cusp::complex<double>) {
  random_engine random(9);
  auto F = inner::sized_front<T>({0, 30, 210, 0, 0, 0, 0}, 0, inner::symmetry::none,
                                 inner::blas_strip_bits);
  auto kept = small_values<T>(random, F.kept_bytes() / sizeof(T));
  F.factor = kept.data();
  F.eliminated = 30;
  for (int t = 0; t < 30; ++t) F.pivots()[t] = {T(t % 3 + 1), T{}, 0};
  std::vector<T> ours(F.update_elements()), theirs = ours;
  inner::task_group::run({}, [&](inner::task_group& tasks) {
    F.update = ours.data();
    inner::update_front(tasks, inner::cpu_team<T>{}, F, F.schur_complement());
    F.update = theirs.data();
    for (const int side : {0, 1}) inner::update_with_blas(tasks, F, side, F.schur_complement());
  });
  CHECK(reference_norm(ours) > 0);
  CHECK(ours == theirs);
}

#endif
