#include <cusp/krylov/cg.h>
#include <cusp/precond/ainv.h>
#include <cusp/precond/block_jacobi.h>
#include <cusp/precond/chebyshev.h>
#include <cusp/precond/ic0.h>
#include <cusp/precond/ilu0.h>

#include "support/brief.h"
#include "support/systems.h"

namespace {

// Whether M inverts A.
template <class Operator, class Coo>
bool inverts(const Operator& M, const Coo& A, random_engine& random) {
  using V = typename Coo::value_type;
  const device_array<V> b = small_values<V>(random, A.num_rows);
  device_array<V> x(A.num_rows, V(NAN)), in_place = b;
  cusp::multiply(M, b, x);
  M(in_place, in_place);
  const double tolerance = sizeof(typename cusp::norm_type<V>::type) == 4 ? 1e-5 : 1e-13;
  return x == in_place && reference_residual(A, x, b) <= tolerance * reference_norm(to_vector(b));
}

template <class Coo, class Keep>
Coo with_entries(Coo A, Keep is_kept) {
  for (std::size_t k = 0; k < A.num_entries; ++k) {
    if (!is_kept(A.row_indices[k], A.column_indices[k])) A.values[k] = 0;
  }
  return A;
}

template <class Coo>
Coo doubled(Coo A) {
  cusp::blas::scal(A.values, 2);
  return A;
}

template <class Operator>
std::size_t cg_iterations(const Operator& M, int side) {
  const cusp::csr_matrix<int, double, device> A = poisson_square(side);
  device_array<double> x(A.num_rows), b(A.num_rows, 1);
  cusp::monitor<double> monitor(b, 500, 1e-8);
  cusp::krylov::cg(A, x, b, monitor, M);
  CHECK(reference_residual(poisson_square(side), x, b) <= 1.1 * monitor.tolerance());
  return monitor.iteration_count();
}

}  // namespace

TEST_CASE_TEMPLATE("triangular solves and block inverses leave no residual", V, float,
                   cusp::complex<double>) {
  random_engine random(53);
  for (const int order : {1, 2, 70, is_brief() ? 1500 : 9000}) {
    CAPTURE(order);
    const auto A = random_general<V>(random, order);
    cusp::triangular_solver<V, device> lower(A, cusp::triangle::lower),
        upper(A, cusp::triangle::upper);
    CHECK(inverts(lower, with_entries(A, std::greater_equal<>()), random));
    upper.update_values(doubled(A));
    CHECK(inverts(decltype(upper)(upper), with_entries(doubled(A), std::less_equal<>()), random));
    for (const int size : {1, 3, 16}) {
      const cusp::precond::block_jacobi<V, device> blocks(A, size);
      CHECK(inverts(blocks, with_entries(A, [=](int i, int j) { return i / size == j / size; }),
                    random));
    }
  }
  const auto swap = from_triplets<V>(2, 2, {{0, 1, V(1)}, {1, 0, V(2)}});
  CHECK(inverts(cusp::precond::block_jacobi<V, device>(swap, 2), swap, random));
  CHECK_INVALID("block of row 0", cusp::precond::block_jacobi<V, device>(swap, 1));
  CHECK_INVALID("row 0 (counting from 0) is zero",
                cusp::triangular_solver<V, device>(swap, cusp::triangle::lower));
  device_array<V> x(300, V(1));
  cusp::triangular_solve(tridiagonal<V>(300), x, x, cusp::triangle::unit_upper);
  CHECK((V(x[0]) == V(300) && V(x[299]) == V(1)));
  cusp::blas::fill(x, V(-NAN));
  cusp::triangular_solve(tridiagonal<V>(300), x, x, cusp::triangle::lower);
  CHECK(std::isnan(cusp::blas::nrm2(x)));
}

TEST_CASE_TEMPLATE("incomplete factors match the matrix on its pattern", V, double,
                   cusp::complex<double>) {
  random_engine random(54);
  for (const int order : {1, 40, is_brief() ? 300 : 3000}) {
    const auto A = random_general<V>(random, order);
    cusp::precond::ilu0<V, device> M(doubled(A));
    M.update_values(A);
    const cusp::coo_matrix<int, V, host> both = M.factors();
    auto L = with_entries(both, std::greater_equal<>());
    for (std::size_t k = 0; k < L.num_entries; ++k)
      L.values[k] = L.row_indices[k] == L.column_indices[k] ? V(1) : L.values[k];
    const auto U = with_entries(both, std::less_equal<>());
    const auto b = to_vector(small_values<V>(random, order));
    device_array<V> x = reference_product(L, reference_product(U, b));
    M(x, x);
    CHECK(reference_residual(
              cusp::coo_matrix<int, V, host>(cusp::permutation_matrix<int, host>(order)), x, b) <
          1e-10);
    if (order > 100) continue;
    auto expected = summed(A);
    for (const auto& [i, j, value] : reference_sparse_product(L, U)) {
      if (expected.count({i, j}) != 0) CHECK(cusp::abs(expected[{i, j}] - value) < 1e-11);
    }
  }
  CHECK(inverts(cusp::precond::ilu0<V, device>(tridiagonal<V>(20)), tridiagonal<V>(20), random));
}

TEST_CASE("a bad pivot names its row, a shift mends it, and a failed update changes nothing") {
  using ilu0 = cusp::precond::ilu0<double, device>;
  using ic0 = cusp::precond::ic0<double, device>;
  random_engine random(55);
  auto ones = tridiagonal(3);
  cusp::blas::fill(ones.values, 1);
  CHECK_INVALID("pivot of row 1 (counting from 0) is 0", ilu0{ones});
  CHECK_INVALID("row 1 (counting from 0) has no diagonal",
                ilu0(from_triplets(2, 2, {{0, 0, 1}, {1, 0, 1}})));
  // Kershaw's matrix is definite.
  const auto kershaw = from_triplets(4, 4,
                                     {{0, 0, 3},
                                      {0, 1, -2},
                                      {0, 3, 2},
                                      {1, 0, -2},
                                      {1, 1, 3},
                                      {1, 2, -2},
                                      {2, 1, -2},
                                      {2, 2, 3},
                                      {2, 3, -2},
                                      {3, 0, 2},
                                      {3, 2, -2},
                                      {3, 3, 3}});
  CHECK_INVALID("pivot of row 3 (counting from 0) is -5", ic0{kershaw});
  CHECK(ic0(kershaw, 0.2).factors().values[0] == 3 * 1.2);
  ilu0 M(tridiagonal(3));
  CHECK_INVALID("pivot of row 1", M.update_values(ones));
  CHECK_INVALID("with 7 entries",
                M.update_values(from_triplets(3, 3, {{0, 0, 1}, {1, 1, 1}, {2, 2, 1}})));
  CHECK(inverts(M, tridiagonal(3), random));
}

TEST_CASE("approximate inverses are exact when nothing is dropped") {
  using V = cusp::complex<double>;
  random_engine random(56);
  const auto definite = random_definite<V>(random, 30), general = random_general<V>(random, 30);
  CHECK(inverts(cusp::precond::scaled_bridson_ainv<V, device>(definite, 0), definite, random));
  CHECK(inverts(cusp::precond::bridson_ainv<V, device>(definite, 0), definite, random));
  cusp::precond::nonsym_bridson_ainv<V, device> M(definite, 0);
  M.update_values(general);
  CHECK(inverts(M, general, random));
  CHECK(cusp::precond::bridson_ainv<V, device>(definite, 0, 3).w.num_entries <= 90);
  CHECK_INVALID("pivot of row 0",
                cusp::precond::bridson_ainv<V, device>(from_triplets<V>(1, 1, {})));
}

TEST_CASE("each preconditioner cuts CG's iterations") {
  const auto A = poisson_square(40);
  const std::size_t plain = cg_iterations(cusp::identity_operator<double, device>(), 40);
  CHECK(cg_iterations(cusp::precond::ic0<double, device>(A), 40) < plain * 2 / 3);
  CHECK(cg_iterations(cusp::precond::scaled_bridson_ainv<double, device>(A, 0.02), 40) <
        plain * 2 / 3);
  cusp::precond::chebyshev<double, device> polynomial(doubled(A), 3);
  polynomial.update_values(A);
  CHECK(cg_iterations(polynomial, 40) < plain / 2);
  CHECK(cg_iterations(cusp::precond::chebyshev<double, device>(A, 8, 100), 40) < plain / 4);
}

TEST_CASE("ILU(0) fills a diagonal entry that is absent") {
  random_engine random(58);
  const auto A = from_triplets(2, 2, {{0, 0, 2}, {0, 1, 1}, {1, 0, 1}});
  cusp::precond::ilu0<double, device> M(doubled(A));
  M.update_values(A);
  CHECK(holds(M.factors().values, {2, 1, 0.5, -0.5}));
  CHECK(inverts(M, A, random));
}

// Quadratic work would outlast the time limit of the whole run.
TEST_CASE("a dense row and column cost no quadratic time" * doctest::test_suite("unsanitized")) {
  const int order = 400000;
  const auto arrow = [&](int hub) {
    std::vector<std::tuple<int, int, double>> entries;
    for (int i = 0; i < order; ++i) {
      entries.emplace_back(i, i, i == hub ? order : 2);
      if (i == hub) continue;
      entries.emplace_back(i, hub, 1);
      entries.emplace_back(hub, i, 1);
    }
    return from_triplets(order, order, entries);
  };
  const auto first = arrow(0);
  CHECK(cusp::precond::ilu0<double, device>(first).factors().values.back() == 2 - 1.0 / order);
  CHECK(cusp::precond::ic0<double, device>(first).factors().values.back() == 2 - 1.0 / order);
  const auto last = arrow(order - 1);
  const cusp::precond::bridson_ainv<double, device> M(last);
  device_array<double> x = reference_product(last, std::vector<double>(order, 1));
  M(x, x);
  CHECK(cusp::blas::nrm1(x) == doctest::Approx(order));
  CHECK(cusp::blas::nrmmax(x) == doctest::Approx(1));
}
