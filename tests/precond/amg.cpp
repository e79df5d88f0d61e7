#include <cusp/gallery/convection.h>
#include <cusp/gallery/diffusion.h>
#include <cusp/gallery/porous_media.h>
#include <cusp/gallery/unstructured.h>
#include <cusp/krylov/bicgstab.h>
#include <cusp/krylov/cg.h>
#include <cusp/krylov/gmres.h>
#include <cusp/precond/aggregation/rigid_body_modes.h>
#include <cusp/precond/aggregation/smoothed_aggregation.h>
#include <cusp/precond/amg.h>

#include <sstream>

#include "support/entries.h"
#include "support/formats.h"
#include "support/solver_systems.h"

namespace amg_tests {

using amg = cusp::precond::amg<int, double, device>;
using aggregation = cusp::precond::aggregation::smoothed_aggregation<int, double, device>;
using csr = cusp::csr_matrix<int, double, device>;
using cusp::precond::amg_options;
using kind = cusp::precond::coarsening_kind;

enum class method : std::uint8_t { cg, gmres };

// The iterations to a residual that a serial product confirms. By default b is random.
template <class Preconditioner>
std::size_t iterations(const Preconditioner& M, const host_coo& given, method how = method::cg,
                       std::vector<double> right = {}) {
  using V = typename Preconditioner::value_type;
  if (right.empty()) right = to_vector(cusp::random_array<double>(given.num_rows));
  const cusp::csr_matrix<typename Preconditioner::index_type, V, device> A = given;
  const device_array<V> b = right;
  device_array<V> x(b.size());
  cusp::monitor<V> monitor(b, 120, sizeof(cusp::detail::real_t<V>) == sizeof(float) ? 1e-3 : 1e-8);
  how == method::cg ? cusp::krylov::cg(A, x, b, monitor, M)
                    : cusp::krylov::gmres(A, x, b, 40, monitor, M);
  CHECK(monitor.status() == status::converged);
  CHECK(reference_residual(cusp::coo_matrix<int, V, host>(given), x, b) <= 2 * monitor.tolerance());
  return monitor.iteration_count();
}

std::size_t by_default(const host_coo& A, kind expected, method how = method::cg) {
  const amg M{csr(A)};
  CHECK(M.chosen_options().coarsening == expected);
  return iterations(M, A, how);
}

amg_options options_for(kind coarsening) {
  amg_options options;
  options.coarsening = coarsening;
  options.coarse_size = 40;
  return options;
}

std::vector<double> applied(const amg& M, const std::vector<double>& b) {
  device_array<double> x(b.size());
  M(device_array<double>(b), x);
  return to_vector(x);
}

std::vector<double> source_and_sink(std::size_t rows) {
  std::vector<double> b(rows);
  b.front() = 1;
  b.back() = -1;
  return b;
}

TEST_CASE("amg solves diffusion with any coefficient, mesh or anisotropy") {
  host_coo A;
  host_array<double> b;
  cusp::gallery::unstructured_poisson(A, b, 70);
  CHECK(by_default(A, kind::classical) <= 26);
  CHECK(by_default(scaled_by(A, -1e40), kind::classical) == by_default(A, kind::classical));
  cusp::gallery::reservoir(A, b, 12, 40, 16);
  CHECK(iterations(amg(csr(A)), A, method::cg, to_vector(b)) <= 26);
  cusp::gallery::inclusions(A, b, 22, 1e5);
  CHECK(iterations(amg(csr(A)), A, method::cg, to_vector(b)) <= 26);
  for (const double angle : {0.0, 0.15, 0.3, 0.5, 0.785}) {
    cusp::gallery::diffusion<cusp::gallery::FE>(A, 64, 64, angle == 0 ? 1e-8 : 1e-3, angle);
    CHECK(by_default(A, kind::classical) <= 30);
  }
  CHECK(by_default(with_identity_rows(64), kind::classical) <= 26);
  CHECK(iterations(aggregation(csr(with_identity_rows(64))), with_identity_rows(64)) <= 30);
}

TEST_CASE("amg keeps the levels of tetrahedra sparse, and finds the known peak of their solution") {
  host_coo given;
  host_array<double> load;
  cusp::gallery::tetrahedral_poisson(given, load, 23);
  const csr A = given;
  const amg M(A);
  CHECK((M.chosen_options().aggressive_levels == 1U && M.operator_complexity() < 1.5));
  const device_array<double> b = load;
  device_array<double> x(b.size());
  cusp::monitor<double> monitor(b, 22, 1e-8);
  cusp::krylov::cg(A, x, b, monitor, M);
  CHECK(monitor.converged());
  CHECK(cusp::blas::nrmmax(x) == doctest::Approx(0.056213).epsilon(0.01).scale(0));
}

TEST_CASE("amg solves convection, whatever the rows' scales") {
  host_coo A;
  host_array<double> b;
  for (const double diffusivity : {1e-2, 1e-4, 1e-7}) {
    cusp::gallery::convection(A, b, 64, diffusivity);
    CHECK(iterations(amg(csr(A)), A, method::gmres, to_vector(b)) <= 20);
  }
  const auto wind = upwind_square(64, 100);
  CHECK(by_default(wind, kind::air, method::gmres) <= 16);
  CHECK(by_default(rescaled(wind, random_scales(3), random_scales(0)), kind::air, method::gmres) <=
        20);
}

TEST_CASE("scaling the rows or the unknowns costs multigrid few iterations") {
  const auto A = poisson_square(64);
  const auto rows = rescaled(A, random_scales(2), random_scales(0));
  CHECK(by_default(rows, kind::aggregation, method::gmres) <= 18);
  CHECK(iterations(aggregation(csr(rows)), rows, method::gmres) <= 26);
  const auto both = rescaled(A, random_scales(4), random_scales(4));
  CHECK(by_default(both, kind::aggregation) <= 20);
  CHECK(iterations(aggregation(csr(both)), both) <= 32);
  host_array<double> B(A.num_rows);
  for (std::size_t i = 0; i < B.size(); ++i) B[i] = 1 / random_scales(4)(static_cast<int>(i));
  CHECK(iterations(aggregation(csr(both), B), both) <= 28);
  const auto uneven =
      rescaled(square_with_disc(64, 100, false), random_scales(3), random_scales(3));
  CHECK(by_default(uneven, kind::aggregation) <= 30);
}

TEST_CASE("a singular matrix keeps its null space on every level, in float too") {
  for (const int side : {20, 64}) {
    for (const double contrast : {1.0, 1000.0}) {
      const auto A = square_with_disc(side, contrast, true);
      const auto b = source_and_sink(A.num_rows);
      CHECK(iterations(amg(csr(A)), A, method::cg, b) <= 22);
      CHECK(iterations(aggregation(csr(A)), A, method::cg, b) <= 24);
    }
    const auto A = square_with_disc(side, 3, true);
    const auto b = source_and_sink(A.num_rows);
    CHECK(iterations(cusp::precond::amg<int, float, device>(A), A, method::cg, b) <= 12);
    CHECK(iterations(cusp::precond::aggregation::smoothed_aggregation<int, float, device>(A), A,
                     method::cg, b) <= 12);
  }
  // The GPU rounds only large levels.
  const auto large = square_with_disc(CUSP_DEVICE_IS_GPU ? 700 : 100, 1000, true);
  const amg M{csr(large)};
  CHECK(M.levels[1].plan.A.is_rounded());
  CHECK(iterations(M, large, method::cg, source_and_sink(large.num_rows)) <= 30);
}

TEST_CASE("a coarsest level that is factored is solved exactly, and so is its adjoint") {
  const host_coo A = upwind_square(42, 3);
  cusp::precond::amg_options options;
  options.coarse_size = 2000;
  const cusp::precond::amg<int, double, device> M(A, options);
  const auto expected = to_vector(cusp::random_array<double>(A.num_rows));
  for (const bool is_adjoint : {false, true}) {
    const host_coo own = is_adjoint ? adjoint_of(A) : A;
    const device_array<double> b = reference_product(own, expected);
    device_array<double> x(b.size());
    cusp::multiply(is_adjoint ? M.adjoint() : M, b, x);
    CHECK(reference_residual(own, x, b) < 1e-13 * cusp::blas::nrm2(b));
  }
}

TEST_CASE_TEMPLATE("a dense coarsest level of any order is inverted exactly", V, double,
                   cusp::complex<double>) {
  random_engine random(53);
  for (const std::size_t order : {1, 15, 16, 17, 32, 33, 61, 130}) {
    CAPTURE(order);
    // An entry near zero on the diagonal calls for pivoting.
    for (const double least_diagonal : {40.0, 1e-9}) {
      auto A = matrix_by_rows<int, V>(
          random, order, order, [&](std::size_t) { return std::min<std::size_t>(order, 4); },
          [&](std::size_t i, std::size_t k) { return i + (k == 2 ? order - 1 : k); });
      for (std::size_t k = 0; k < A.num_entries; ++k) {
        A.values[k] += 0.3 + 0.01 * static_cast<double>(k % 7);
        const bool is_least = A.row_indices[k] == static_cast<int>(order / 2);
        if (A.row_indices[k] == A.column_indices[k]) A.values[k] = is_least ? least_diagonal : 40;
      }
      const cusp::precond::amg<int, V, device> M(A);
      const auto known = to_vector(small_values<V>(random, order));
      device_array<V> x(order);
      M(device_array<V>(reference_product(A, known)), x);
      cusp::blas::axpy(device_array<V>(known), x, V(-1));
      CHECK(cusp::blas::nrm2(x) < 1e-9);
    }
  }
}

TEST_CASE("levels with a GPU thread for each row can be updated, copied and lent") {
  host_coo grid;
  const int side = CUSP_DEVICE_IS_GPU ? 620 : 40;
  cusp::gallery::diffusion<cusp::gallery::FE>(grid, side, side, 0.01);
  // Exchanging neighbours here and there leaves no rows along diagonals.
  const auto renumbered = [](int i) {
    return i ^ static_cast<int>(cusp::detail::mix_bits(i / 8) % 8);
  };
  for (int& row : grid.row_indices) row = renumbered(row);
  for (int& column : grid.column_indices) column = renumbered(column);
  for (std::size_t k = 0; k < grid.num_entries; ++k) {
    // Values that all differ get no dictionary.
    grid.values[k] *= 1 + 1e-13 * (grid.row_indices[k] + grid.column_indices[k]);
  }
  grid.sort_by_row_and_column();
  const host_coo doubled = scaled_by(grid, 2);
  amg M{csr(grid)};
  CHECK((M.A_ptr->summary().jagged_entries != 0) == CUSP_DEVICE_IS_GPU);
  const amg copy = M;
  const std::size_t count = iterations(M, grid);
  CHECK(count <= 40);
  M.update_values(csr(doubled));
  CHECK(iterations(M, doubled) == count);
  CHECK(iterations(copy.adjoint(), grid) <= count + 1);
}

TEST_CASE("a singular coarsest level solves a consistent system, with one null vector or two") {
  cusp::precond::amg_options options;
  options.coarse_size = 2000;
  const host_coo one = square_with_disc(CUSP_DEVICE_IS_GPU ? 40 : 12, 1000, true);
  for (const host_coo& A : {one, block_diagonal({neumann_square(7), neumann_square(8)})}) {
    const auto b = reference_product(A, random_vector(A.num_rows));
    const auto x = applied(amg(csr(A), options), b);
    CHECK(reference_residual(A, x, b) < 1e-11 * reference_norm(b));
    CHECK(reference_norm(x) < 10 * std::sqrt(A.num_rows));
  }
}

TEST_CASE("multigrid's complexity is bounded on graphs") {
  host_coo hubs;
  cusp::gallery::power_law_laplacian(hubs, 8000);
  const amg smoothing{csr(hubs)};
  CHECK((smoothing.levels.size() == 1 && iterations(smoothing, hubs) <= 25));
  for (const host_coo& A : {hubs, expander(6000, 4), expander(4000, 12)}) {
    const aggregation by_aggregates{csr(A)};
    CHECK((by_aggregates.operator_complexity() < 3 && iterations(by_aggregates, A) <= 40));
    const amg classical(csr(A), options_for(kind::classical));
    CHECK((classical.operator_complexity() < 5 && iterations(classical, A) <= 40));
  }
}

TEST_CASE("amg finds the nodes of elasticity, and takes its modes") {
  host_coo A;
  cusp::array2d<double, host> coordinates, modes;
  cusp::gallery::elasticity(A, coordinates, 32, 5, 5);
  cusp::precond::aggregation::rigid_body_modes(coordinates, modes);
  const amg alone{csr(A)};
  CHECK((alone.chosen_options().block_size == 3 && iterations(alone, A) <= 70));
  const amg with_modes(csr(A), modes);
  CHECK(iterations(with_modes, A) <= 18);

  // Without its zeros the matrix has no full blocks, and so takes the scalar products.
  std::vector<std::tuple<int, int, double>> nonzeros;
  for (const auto& [i, j, value] : listed(summed(A), false)) nonzeros.emplace_back(i, j, value);
  const host_coo gaps = from_triplets(2400, 2400, nonzeros);
  REQUIRE(gaps.num_entries < A.num_entries);
  const amg with_gaps(csr(gaps), modes);
  CHECK((with_gaps.chosen_options().block_size == 3 && iterations(with_gaps, A) <= 22));

  cusp::gallery::elasticity(A, coordinates, 32, 5, 5, 0.49);
  CHECK(iterations(amg(csr(A), modes), A) <= 80);
  A = plate(coordinates, 20, 100);
  cusp::precond::aggregation::rigid_body_modes(coordinates, modes);
  CHECK(iterations(amg(csr(A), modes), A, method::cg,
                   reference_product(A, source_and_sink(A.num_rows))) <= 70);
}

TEST_CASE("energy steps lower the trace of P^T A P, and keep P's product with the coarse vectors") {
  host_coo beam;
  cusp::array2d<double, host> coordinates, modes;
  cusp::gallery::elasticity(beam, coordinates, 20, 5, 5, 0.49);
  cusp::precond::aggregation::rigid_body_modes(coordinates, modes);
  const cusp::array2d<double, host> constant(900, 1, 1);
  for (const int problem : {0, 1, 2, 3}) {
    CAPTURE(problem);
    const host_coo A = problem < 2    ? beam
                       : problem == 2 ? scaled_by(poisson_square(30), -1)
                                      : square_with_disc(30, 1000, true);
    const auto& B = problem < 2 ? modes : constant;
    std::vector<double> traces, first_image;
    for (const std::size_t steps : {0, 1, 4}) {
      cusp::precond::aggregation::options options;
      options.block_size = problem == 0 ? 3 : 1;
      options.energy_steps = steps;
      options.max_levels = 2;
      const aggregation M(A, B, options);
      double& trace = traces.emplace_back();
      for_each_stored(host_coo(M.levels[1].A),
                      [&](int i, int j, double a) { trace += i == j ? std::abs(a) : 0; });
      const auto coarse_B = to_vector(M.sa_levels[1].B);
      std::vector<double> last_vector;
      for (std::size_t k = B.num_cols - 1; k < coarse_B.size(); k += B.num_cols)
        last_vector.push_back(coarse_B[k]);
      auto image = reference_product(host_coo(M.levels[0].P), last_vector);
      if (steps == 0) first_image = image;
      for (std::size_t i = 0; i < image.size(); ++i) image[i] -= first_image[i];
      CHECK(reference_norm(image) <= 1e-9 * reference_norm(first_image));
    }
    CHECK((traces[2] < traces[1] && traces[1] < traces[0]));
  }
  amg_options without;
  without.energy_steps = 0;
  cusp::gallery::elasticity(beam, coordinates, 40, 6, 6);
  CHECK(4 * iterations(amg(beam), beam) < 3 * iterations(amg(beam, without), beam));
}

TEST_CASE("products of blocks of any shape give the Galerkin product") {
  for (const auto& [size, count] : {std::pair{2, 3}, {4, 4}, {5, 2}}) {
    std::vector<std::tuple<int, int, double>> entries;
    for_each_stored(poisson_square(13), [&, n = size](int i, int j, double value) {
      for (int e = 0; e < n * n; ++e)
        entries.emplace_back(i * n + e / n, j * n + e % n, value * (e / n == e % n ? 3 : 0.25));
    });
    const csr A = from_triplets(169 * size, 169 * size, entries);
    cusp::array2d<double, host> B(A.num_rows, count);
    B.values = cusp::random_array<double>(B.values.size());
    auto options = options_for(kind::automatic);
    options.block_size = size;
    const amg M(A, B, options);
    REQUIRE(M.levels.size() > 1);
    csr AP, RAP;
    cusp::multiply(A, M.levels[0].P, AP);
    cusp::multiply(M.levels[0].R, AP, RAP);
    REQUIRE(RAP.column_indices == M.levels[1].A.column_indices);
    cusp::blas::axpy(M.levels[1].A.values, RAP.values, -1);
    CHECK(cusp::blas::nrm2(RAP.values) < 1e-13 * cusp::blas::nrm2(M.levels[1].A.values));
  }
}

TEST_CASE("classical interpolation is exact on a line, and keeps constants") {
  auto options = options_for(kind::classical);
  for (const std::size_t aggressive : {0, 1}) {
    options.aggressive_levels = aggressive;
    const auto singular = square_with_disc(30, 50, true);
    const amg M(csr(singular), options);
    const host_coo P = M.levels[0].P;
    for (const double sum : reference_product(P, std::vector<double>(P.num_cols, 1)))
      REQUIRE(sum == doctest::Approx(1));
    CHECK(P.num_entries <= 4 * P.num_rows);
  }
  options.aggressive_levels = 0;
  const amg M(csr(tridiagonal(300)), options);
  const auto is_coarse = to_vector(M.levels[0].plan.is_coarse);
  std::vector<double> places;
  for (std::size_t i = 0; i < 300; ++i) {
    if (is_coarse[i] != 0) places.push_back(static_cast<double>(i));
  }
  const auto line = reference_product(host_coo(M.levels[0].P), places);
  for (std::size_t i = 3; i < 297; ++i) REQUIRE(line[i] == doctest::Approx(i));
}

TEST_CASE("an aggressive level's one pass gives the weights that SpGEMM does") {
  auto options = options_for(kind::classical);
  options.aggressive_levels = 1;
  options.truncation = 0.13;
  const csr A = square_with_disc(30, 7, false);
  options.interpolation_entries = 8;
  const host_coo direct = amg(A, options).levels[0].P;
  options.interpolation_entries = 9;
  const host_coo by_product = amg(A, options).levels[0].P;
  REQUIRE(direct.column_indices == by_product.column_indices);
  for (std::size_t k = 0; k < direct.num_entries; ++k)
    REQUIRE(direct.values[k] == doctest::Approx(by_product.values[k]));
}

TEST_CASE("every smoother and cycle of amg is symmetric, and gives the same bits again") {
  const auto A = square_with_disc(30, 10, false);
  const auto u = to_vector(cusp::random_array<double>(900, 1));
  const auto v = to_vector(cusp::random_array<double>(900, 2));
  using cusp::smoother_kind;
  for (const auto smoother : {smoother_kind::jacobi, smoother_kind::chebyshev,
                              smoother_kind::l1_jacobi, smoother_kind::fine_coarse}) {
    for (const std::size_t sweeps : {1, 2}) {
      auto options =
          options_for(smoother == smoother_kind::l1_jacobi ? kind::aggregation : kind::classical);
      options.smoother = smoother;
      options.sweeps = sweeps;
      options.cycle = sweeps == 1 ? cusp::cycle_kind::W : cusp::cycle_kind::V;
      const amg M(csr(A), options);
      CHECK(std::inner_product(v.begin(), v.end(), applied(M, u).begin(), 0.0) ==
            doctest::Approx(std::inner_product(u.begin(), u.end(), applied(M, v).begin(), 0.0))
                .epsilon(1e-10));
      CHECK(applied(amg(csr(A), options), u) == applied(M, u));
      CHECK(iterations(M, A) <= 22);
    }
  }
}

TEST_CASE("update_values keeps the levels while they suit, and else starts afresh") {
  const auto first = square_with_disc(48, 1e4, false, 0.3);
  const auto drifted = square_with_disc(48, 2e4, false, 0.3);
  const auto moved = square_with_disc(48, 1e4, false, 0.7);
  const auto b = source_and_sink(first.num_rows);
  for (const kind coarsening : {kind::aggregation, kind::classical, kind::air}) {
    const auto options = options_for(coarsening);
    amg M(csr(first), options);
    const amg copy = M;
    const auto* const columns = thrust::raw_pointer_cast(M.levels[0].P.column_indices.data());
    M.update_values(csr(drifted));
    CHECK(columns == thrust::raw_pointer_cast(M.levels[0].P.column_indices.data()));
    CHECK(iterations(M, drifted, method::gmres) <= iterations(copy, first, method::gmres) + 2);
    M.update_values(csr(first));
    CHECK(applied(M, b) == applied(copy, b));
    M.update_values(csr(moved));
    CHECK(applied(M, b) == applied(amg(csr(moved), options), b));
  }
  aggregation by_aggregates{csr(first)};
  by_aggregates.update_values(csr(moved));
  CHECK(iterations(by_aggregates, moved) == iterations(aggregation(csr(moved)), moved));
  amg M{csr(first)};
  M.update_values(csr(upwind_square(48, 10)));
  CHECK(M.chosen_options().coarsening == kind::air);
  CHECK_INVALID("was 2304 x 2304", M.update_values(csr(tridiagonal(5))));
}

TEST_CASE("a solver that borrows amg's matrix solves its own all the same") {
  host_coo A;
  cusp::gallery::poisson27pt(A, 50, 50, 50);
  const amg M{csr(A)};
  const std::size_t count = iterations(M, A);
  auto other = A;
  other.values[0] *= 1.01;
  CHECK(iterations(M, other) <= count + 1);

  // With the copy changed behind its back, the iterations go astray and the true residual shows it.
  M.A_ptr->update_values(csr(scaled_by(A, 1.01)));
  const device_array<double> b(A.num_rows, 1);
  device_array<double> x(A.num_rows);
  cusp::monitor<double> monitor(b, count + 2, 1e-8);
  cusp::krylov::cg(csr(A), x, b, monitor, M);
  CHECK(
      (monitor.status() != status::converged && reference_residual(A, x, b) > monitor.tolerance()));
}

TEST_CASE_TEMPLATE("amg works with other types", T, types<int, float>, types<std::int64_t, double>,
                   types<int, cusp::complex<double>>) {
  using other = cusp::precond::amg<typename T::index, typename T::value, device>;
  for (const kind coarsening : {kind::aggregation, kind::classical, kind::air}) {
    const auto A = upwind_square(30, coarsening == kind::air ? 10 : 0);
    const other M(cusp::csr_matrix<typename T::index, typename T::value, device>(A),
                  options_for(coarsening));
    CHECK((M.levels.size() > 2 && iterations(M, A, method::gmres) <= 20));
  }
}

TEST_CASE("amg says what it chose, and what it cannot do") {
  std::ostringstream out;
  amg(csr(upwind_square(30, 10))).print(out);
  CHECK(out.str().find("approximate ideal restriction (the matrix is far from symmetric)") !=
        std::string::npos);
  CHECK(amg(csr()).operator_complexity() == 1);
  CHECK(by_default(cusp::permutation_matrix<int, host>(5000), kind::classical) == 1);
  CHECK_INVALID("row 1 (counting from 0) is zero", amg(csr(from_triplets(2, 2, {{0, 0, 1}}))));
  const csr A = poisson_square(40);
  auto options = options_for(kind::classical);
  CHECK_INVALID("only aggregation takes", amg(A, host_array<double>(1600, 1), options));
  CHECK_INVALID("but B is 3 x 1", amg(A, host_array<double>(3, 1)));
  options.truncation = 2;
  CHECK_INVALID("the truncation must be from 0 to 1", amg(A, options));
  options = options_for(kind::aggregation);
  options.smoother = cusp::smoother_kind::fine_coarse;
  CHECK_INVALID("needs classical coarsening", amg(A, options));

  // An indefinite matrix, and one with a NaN.
  for (const double diagonal : {1.0, std::nan("")}) {
    auto given = poisson_square(40);
    for (double& value : given.values) value = value > 0 ? diagonal : value;
    const csr unfit = given;
    device_array<double> x(1600), b(1600, 1);
    cusp::monitor<double> monitor(b, 10, 1e-8);
    cusp::krylov::cg(unfit, x, b, monitor, amg(unfit));
    CHECK(monitor.status() != status::converged);
  }
}

TEST_CASE("the adjoint of a cycle is exact, and can be given new values") {
  host_coo wind;
  host_array<double> unused;
  cusp::gallery::convection(wind, unused, 50);
  amg_options twice;
  twice.cycle = cusp::cycle_kind::W;
  twice.smoother = cusp::smoother_kind::chebyshev;
  twice.sweeps = 2;
  for (const auto& [A, options] : {std::pair(wind, amg_options{}),
                                   {upwind_square(50, 1), twice},
                                   {upwind_square(5, 3), amg_options{}}}) {
    const amg M(A, options);
    amg adjoint = M.adjoint();
    const device_array<double> u = cusp::random_array<double>(A.num_rows, 1);
    const device_array<double> v = cusp::random_array<double>(A.num_rows, 2);
    device_array<double> right(A.num_rows), left(A.num_rows);
    M(v, right);
    adjoint(u, left);
    CHECK(cusp::blas::dot(u, right) == doctest::Approx(cusp::blas::dot(left, v)).epsilon(1e-5));
    adjoint.update_values(flipped(A));
    CHECK(iterations(adjoint, flipped(A), method::gmres) < 60);
  }
}

}  // namespace amg_tests
