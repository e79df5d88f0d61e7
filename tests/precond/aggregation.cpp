#include <cusp/gallery/diffusion.h>
#include <cusp/gallery/elasticity.h>
#include <cusp/krylov/bicgstab.h>
#include <cusp/krylov/cg.h>
#include <cusp/krylov/gmres.h>
#include <cusp/precond/aggregation/rigid_body_modes.h>
#include <cusp/precond/aggregation/smooth.h>
#include <cusp/precond/smoothed_aggregation.h>
#include <cusp/precond/smoother/gauss_seidel_smoother.h>
#include <cusp/precond/smoother/sor_smoother.h>

#include <thread>

#include "support/formats.h"
#include "support/hard_systems.h"
#include "support/output.h"

namespace {

namespace aggregation = cusp::precond::aggregation;
using multigrid = aggregation::smoothed_aggregation<int, double, device>;
using device_csr = cusp::csr_matrix<int, double, device>;

struct cg_result {
  status ending;
  std::size_t iterations;
  std::vector<double> x;
};

// By default b is A times a random vector. The solve must converge, unless it `may_fail`.
template <class Preconditioner>
cg_result cg_with(const Preconditioner& M, const host_coo& given, std::vector<double> right = {},
                  bool may_fail = false) {
  using space = typename Preconditioner::memory_space;
  if (right.empty())
    right = reference_product(given, to_vector(cusp::random_array<double>(given.num_rows)));
  const cusp::csr_matrix<int, double, space> A = given;
  const cusp::array1d<double, space> b = right;
  cusp::array1d<double, space> x(A.num_rows);
  cusp::monitor<double> monitor(b, 100, 1e-8);
  cusp::krylov::cg(A, x, b, monitor, M);
  if (!may_fail) {
    CHECK(monitor.status() == status::converged);
    CHECK(reference_residual(given, x, b) <= 10 * monitor.tolerance());
  }
  return {monitor.status(), monitor.iteration_count(), to_vector(x)};
}

template <class... Options>
std::size_t iterations_on(const host_coo& A, const Options&... options) {
  return cg_with(multigrid(device_csr(A), options...), A).iterations;
}

host_coo poisson_cube(int side) {
  host_coo A;
  cusp::gallery::poisson7pt(A, side, side, side);
  return A;
}

void append_block(host_coo& A, const host_coo& block) {
  for_each_stored(block, [&](int i, int j, double value) {
    A.row_indices.push_back(i + static_cast<int>(A.num_rows));
    A.column_indices.push_back(j + static_cast<int>(A.num_rows));
    A.values.push_back(value);
  });
  A.num_cols = A.num_rows += block.num_rows;
  A.num_entries += block.num_entries;
}

struct own_steps : cusp::execution_policy<own_steps> {
  int* calls = nullptr;
};
template <class Matrix, class Level>
void strength_of_connection(own_steps exec, const Matrix& A, Matrix& S, Level& level) {
  ++*exec.calls;
  aggregation::evolution_strength_of_connection(A, S, level.B, level.rho_DinvA);
}

}  // namespace

TEST_CASE("multigrid gives CUSP's levels on the host, and a copy solves on the device") {
  const aggregation::smoothed_aggregation<int, double, host> M(poisson_square(100));
  CHECK(cg_with(M, poisson_square(100), std::vector<double>(10000, 1)).iterations == 14);
  REQUIRE(M.levels.size() == 3);
  CHECK((M.levels[1].A.num_rows == 1700 && M.levels[2].A.num_rows == 192 &&
         M.grid_complexity() == 1.1892));
  CHECK(printed_by([&] {
          M.print();
        }).find("\tlevel\tunknowns\tnonzeros\n\t0\t   10000\t   49600  [") != std::string::npos);

  const multigrid copy = M;
  CHECK(cg_with(copy, poisson_square(100), std::vector<double>(10000, 1)).iterations == 14);
  device_array<double> x(10000), b(10000, 1);
  cusp::monitor<double> monitor(b, 60, 1e-8);
  copy.solve(b, x, monitor);
  CHECK((monitor.status() == status::converged &&
         reference_residual(poisson_square(100), x, b) <= 1.01e-6));
}

TEST_CASE("the default hierarchy copes with hard coefficients and boundaries") {
  CHECK(iterations_on(poisson_cube(24)) <= 18);
  host_coo A;
  cusp::gallery::poisson27pt(A, 16, 16, 16);
  CHECK(iterations_on(A) <= 18);
  cusp::gallery::diffusion<cusp::gallery::FE>(A, 80, 80, 1e-4, 0);
  CHECK(iterations_on(A) <= 35);
  const auto is_stiff = [](int node) {
    return cusp::detail::mix_bits(node % 24 / 3 + node / 24 % 24 / 3 * 8 + node / 576 / 3 * 64) %
               3 ==
           0;
  };
  CHECK(iterations_on(reweighted(poisson_cube(24), [&](int i, int j) {
          return is_stiff(i) && is_stiff(j) ? 1e7 : 1;
        })) <= 25);

  // Dirichlet rows that stay in the matrix, beside a penalty.
  A = poisson_square(70);
  for (std::size_t k = 0; k < A.num_entries; ++k) {
    const int i = A.row_indices[k], j = A.column_indices[k];
    if (i % 70 == 0 || j % 70 == 0) A.values[k] = i == j ? 1 : 0;
    if (i == j && i % 70 == 69) A.values[k] = 1e3;
  }
  CHECK(iterations_on(A) <= 22);
}

TEST_CASE("single precision costs no iteration, whatever the scale or the conditioning") {
  aggregation::options wide;
  wide.single_precision = false;
  const auto line = reweighted(tridiagonal(60000), [](int i, int) { return 1 + i % 7 / 7.0; });
  CHECK(iterations_on(line) <= iterations_on(line, wide) + 1);
  const std::size_t expected = iterations_on(poisson_square(90), wide);
  for (const double scale : {1e-90, 1e90}) {
    auto A = poisson_square(90);
    cusp::blas::scal(A.values, scale);
    CHECK(iterations_on(A) == expected);
  }
}

TEST_CASE("multigrid is right on small, diagonal, disconnected and singular matrices") {
  CHECK(iterations_on(poisson_square(10)) == 1);
  device_array<double> x(100), b(100, 1);
  multigrid(device_csr(poisson_square(10))).solve(b, x);
  CHECK(reference_residual(poisson_square(10), x, b) < 1e-10);
  CHECK(multigrid(device_csr()).operator_complexity() == 1);

  host_coo diagonal = cusp::permutation_matrix<int, host>(100000), parts = tridiagonal(1000);
  cusp::blas::scal(diagonal.values, 3);
  CHECK(iterations_on(diagonal) == 1);
  append_block(parts, diagonal);
  for (int copy = 0; copy < 50000; ++copy)
    append_block(parts, copy % 100 == 0 ? neumann_line(2) : tridiagonal(2));
  const multigrid M{device_csr(parts)};
  CHECK((cg_with(M, parts).iterations <= 25 && M.operator_complexity() < 1.3));

  const multigrid singular{device_csr(neumann_line(5000))};
  std::vector<double> ends(5000);
  ends.front() = 1;
  ends.back() = -1;
  const auto line = cg_with(singular, neumann_line(5000), ends);
  CHECK((line.iterations <= 30 && line.x[0] - line.x[4999] == doctest::Approx(4999)));
  CHECK(cg_with(singular, neumann_line(5000), std::vector<double>(5000, 1), true).ending !=
        status::converged);
  CHECK_INVALID("row 1 (counting from 0) is zero",
                multigrid(device_csr(from_triplets(2, 2, {{0, 0, 1}}))));
}

TEST_CASE("new values reuse the hierarchy, and every run gives the same bits") {
  const auto first =
      reweighted(poisson_square(80), [](int i, int j) { return j == i + 1 ? 1 : 0.01; });
  const auto second =
      reweighted(poisson_square(80), [](int i, int j) { return j == i + 1 ? 3 + i % 2 : 0.02; });
  multigrid M{device_csr(first)};
  const multigrid before = M;
  const auto expected = cg_with(M, first);
  M.update_values(device_csr(second));
  CHECK(cg_with(M, second).iterations <= iterations_on(second) + 3);
  device_csr AP, RAP;
  cusp::multiply(device_csr(second), M.levels[0].P, AP);
  cusp::multiply(M.levels[0].R, AP, RAP);
  cusp::blas::axpy(M.levels[1].A.values, RAP.values, -1);
  CHECK(cusp::blas::nrm2(RAP.values) < 1e-14 * cusp::blas::nrm2(M.levels[1].A.values));
  CHECK(cg_with(before, first).x == expected.x);
  M.update_values(device_csr(first));
  CHECK(cg_with(M, first).x == expected.x);
  CHECK_INVALID("was 6400 x 6400", M.update_values(device_csr(tridiagonal(5))));
}

TEST_CASE("rigid-body modes make elasticity converge") {
  device_csr A;
  cusp::array2d<double, device> coordinates, B;
  cusp::gallery::elasticity(A, coordinates, 30, 7, 6);
  aggregation::rigid_body_modes(coordinates, B);
  const host_coo given = A;
  CHECK(listed(summed(given, -1, summed(flipped(given))), false).empty());
  for (int mode = 0; mode < 6; ++mode) {
    const auto forces = reference_product(given, to_vector(B.column(mode)));
    double largest = 0;
    for (std::size_t row = 0; row < forces.size(); ++row)
      largest = std::max(largest, row / 3 % 30 == 0 ? 0 : std::abs(forces[row]));
    CHECK(largest < 1e-13);
  }
  aggregation::options elastic;
  elastic.block_size = 3;
  elastic.coarse_size = 60;
  const std::size_t with_rotations = iterations_on(given, B, elastic);
  CHECK((with_rotations <= 25 && iterations_on(given, elastic) > with_rotations));
  elastic.block_size = 11;
  CHECK_INVALID("block size 11 does not divide", multigrid(A, B, elastic));
}

TEST_CASE("multigrid serves GMRES, BiCGStab and complex matrices") {
  using V = cusp::complex<double>;
  cusp::coo_matrix<int, V, host> given = poisson_square(60);
  for (std::size_t k = 0; k < given.num_entries; ++k) {
    given.values[k] *=
        thrust::polar(1.0, 0.001 * (given.column_indices[k] - given.row_indices[k]) / 60);
  }
  const cusp::csr_matrix<int, V, device> A = given;
  const aggregation::smoothed_aggregation<int, V, device> M(A);
  const device_array<V> b = cusp::random_array<V>(A.num_rows);
  for (int method = 0; method < 2; ++method) {
    device_array<V> x(A.num_rows);
    cusp::monitor<V> monitor(b, 25, 1e-8);
    method == 0 ? cusp::krylov::gmres(A, x, b, 30, monitor, M)
                : cusp::krylov::bicgstab(A, x, b, monitor, M);
    CHECK(reference_residual(given, x, b) <= 1.01 * monitor.tolerance());
  }
}

TEST_CASE("a user's steps, smoothers, solvers and formats are used, in old spellings too") {
  const auto A = poisson_square(50);
  int calls = 0;
  own_steps exec;
  exec.calls = &calls;
  multigrid M;
  M.set_min_level_size(100);
  M.initialize(exec, A, host_array<double>(2500, 1));
  CHECK((cg_with(M, A).iterations <= 22 && calls + 1 == static_cast<int>(M.levels.size())));

  struct counted_steps : aggregation::smoothed_aggregation_options<int, double, device> {
    mutable int products = 0;
    void galerkin_product(const MatrixType& R, const MatrixType& B, const MatrixType& P,
                          MatrixType& RAP) const override {
      ++products;
      smoothed_aggregation_options::galerkin_product(R, B, P, RAP);
    }
  } old;
  CHECK((iterations_on(A, old) <= 22 && old.products == 2));
  CHECK(cg_with(cusp::precond::smoothed_aggregation<int, double, device>(A), A).iterations <= 22);
  device_csr P;
  aggregation::smooth_prolongator(device_csr(tridiagonal(1)), device_csr(tridiagonal(1)), P, 1.0,
                                  4.0);
  CHECK(holds(P.values, {1.5}));

  using lu = cusp::detail::lu_solver<double, host>;
  CHECK(
      cg_with(aggregation::smoothed_aggregation<
                  int, double, device, cusp::precond::gauss_seidel_smoother<double, device>, lu>(A),
              A)
          .iterations <= 14);
  CHECK(cg_with(aggregation::smoothed_aggregation<int, double, device,
                                                  cusp::relaxation::polynomial<double, device>, lu,
                                                  cusp::hyb_format>(A),
                A)
            .iterations <= 16);
  aggregation::options strong;
  strong.smoother = cusp::smoother_kind::chebyshev;
  strong.sweeps = 3;
  strong.cycle = cusp::cycle_kind::W;
  strong.coarse_size = 20;
  CHECK(iterations_on(A, strong) <= 12);
}

TEST_CASE("four threads share one hierarchy") {
  const device_csr A = tridiagonal(5000);
  const multigrid M(A);
  std::vector<device_array<double>> x(4, device_array<double>(5000));
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int k = 0; k < 4; ++k) {
    threads.emplace_back([&, k] {
      const device_array<double> b =
          reference_product(tridiagonal(5000), std::vector<double>(5000, k + 1));
      cusp::monitor<double> monitor(b, 100, 1e-12);
      cusp::krylov::cg(A, x[k], b, monitor, M);
    });
  }
  for (int k = 0; k < 4; ++k) {
    threads[k].join();
    CHECK(cusp::blas::nrm1(x[k]) == doctest::Approx(5000 * (k + 1)));
  }
}

TEST_CASE_TEMPLATE("multigrid works with other types, and on an unsymmetric matrix", T,
                   types<int, float>, types<std::int64_t, double>) {
  using I = typename T::index;
  using V = typename T::value;
  const double tolerance = sizeof(V) == sizeof(float) ? 1e-5 : 1e-9;
  for (const double peclet : {0.0, 0.3}) {
    const cusp::coo_matrix<I, V, host> given = upwind_square(50, peclet);
    const cusp::csr_matrix<I, V, device> A = given;
    const aggregation::smoothed_aggregation<I, V, device> M(A);
    const device_array<V> b =
        reference_product(given, to_vector(cusp::random_array<V>(A.num_rows)));
    device_array<V> x(A.num_rows);
    cusp::monitor<V> monitor(b, 30, tolerance);
    cusp::krylov::gmres(A, x, b, 30, monitor, M);
    CHECK(M.levels.size() > 1);
    CHECK(reference_residual(given, x, b) <= 1.1 * monitor.tolerance());
  }
}

TEST_CASE("the coarsest level solves a matrix that needs pivoting") {
  const auto solved_directly = [](const host_coo& A, const std::vector<double>& b) {
    device_array<double> x(b.size());
    multigrid{device_csr(A)}(device_array<double>(b), x);
    return to_vector(x);
  };
  auto ones = tridiagonal(3);
  cusp::blas::fill(ones.values, 1);
  CHECK(solved_directly(ones, {3, 6, 5}) == std::vector<double>{1, 2, 3});

  // Tiny diagonals, exact zero pivots, rows of any scale, and a singular block beside them.
  random_engine random(57);
  for (int trial = 0; trial < 12; ++trial) {
    const int order = 2 + static_cast<int>(below(random, 30));
    std::vector<std::tuple<int, int, double>> entries;
    for (int i = 0; i < order; ++i) {
      for (int j = 0; j < order; ++j) {
        const double diagonal = trial % 2 == 0 ? 1e-14 : 1;
        const double value = i == j ? diagonal : i + j == 1 ? 1 : small_value<double>(random);
        entries.emplace_back(i, j, value);
      }
    }
    host_coo A = from_triplets(order, order, entries);
    if (trial % 3 == 0) append_block(A, neumann_line(4));
    const auto b = reference_product(A, to_vector(cusp::random_array<double>(A.num_rows)));
    host_coo uneven = A;
    auto uneven_b = b;
    const auto weight = [&](int row) { return std::pow(1e20, row % 3 * (trial / 6)); };
    for (std::size_t k = 0; k < A.num_entries; ++k) uneven.values[k] *= weight(A.row_indices[k]);
    for (std::size_t i = 0; i < b.size(); ++i) uneven_b[i] *= weight(static_cast<int>(i));
    CHECK(reference_residual(A, solved_directly(uneven, uneven_b), b) < 1e-10 * reference_norm(b));
  }
}
