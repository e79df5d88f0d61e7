// The hierarchy under a coarsening that is not aggregation: every second point of a line.
#include <cusp/multilevel.h>

#include "support/systems.h"

namespace hierarchy_tests {

using csr = cusp::csr_matrix<int, double, device>;

// Linear interpolation from the odd points, times `scale`.
cusp::coo_matrix<int, double, host> interpolation(int rows, double scale) {
  std::vector<std::tuple<int, int, double>> entries;
  for (int j = 0; j < rows / 2; ++j) {
    for (const int i : {2 * j, 2 * j + 1, 2 * j + 2})
      entries.emplace_back(i, j, i % 2 == 1 ? scale : scale / 2);
  }
  return from_triplets(rows, rows / 2, entries);
}

struct halving {
  using fine_level = cusp::detail::fine_level<int, double, device>;
  static constexpr const char* name = "halving";
  static constexpr bool makes_coarse_matrix = false;
  device exec;

  static bool uses_spectral_radius() { return false; }
  static cusp::detail::cost_limits limits() { return {}; }
  static bool thin_out(std::size_t) { return false; }
  static void forget(std::size_t) {}
  static const double* near_nullspace(std::size_t) { return nullptr; }
  halving& describe(std::size_t, const fine_level&) { return *this; }
  static std::size_t choose(std::size_t, const fine_level& fine) { return fine.A.num_rows / 2; }

  // Full weighting, which is half the adjoint of P.
  static cusp::detail::transfer_facts interpolate(
      std::size_t, const fine_level& fine,
      const cusp::detail::level_transfers<int, double, device>& result) {
    const auto rows = static_cast<int>(fine.A.num_rows);
    result.P = interpolation(rows, 1);
    result.R = adjoint_of(interpolation(rows, 0.5));
    host_array<char> is_coarse(rows);
    for (int i = 0; i < rows; ++i) is_coarse[i] = static_cast<char>(i % 2);
    result.is_coarse = is_coarse;
    return {true};
  }
};

struct geometric : cusp::multilevel<int, double, device> {
  explicit geometric(const csr& A) {
    min_level_size = 10;
    cycle_ = {cusp::smoother_kind::jacobi, 1, cusp::cycle_kind::V};
    set_up(cusp::detail::view_of(A), halving{});
  }

  void update_values(const csr& A) { update(cusp::detail::view_of(A), halving{}); }
};

TEST_CASE("the hierarchy takes a coarsening's own R and its C/F splitting") {
  geometric M(tridiagonal(255));
  REQUIRE(M.levels.size() == 6);
  // Full weighting gives the same stencil on a grid of twice the spacing.
  CHECK(M.levels[1].A.values == csr(scaled_by(tridiagonal(127), 0.25)).values);
  CHECK(to_vector(M.levels[4].plan.is_coarse) ==
        std::vector<char>{0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0});

  const auto scaled = scaled_by(tridiagonal(255), 8.0);
  M.update_values(scaled);
  CHECK(M.levels[2].A.values == csr(scaled_by(tridiagonal(63), 0.5)).values);
  const device_array<double> b = cusp::random_array<double>(255);
  device_array<double> x(255);
  cusp::monitor<double> monitor(b, 20, 1e-8);
  M.solve(b, x, monitor);
  CHECK(reference_residual(scaled, x, b) <= 1.01 * monitor.tolerance());
}

}  // namespace hierarchy_tests
