// cusp::solver on matrices that are not square or lack full rank, at any scale.
#include <cusp/direct_solver/detail/memory_limit.h>
#include <cusp/solver.h>

#include "support/brief.h"
#include "support/known_systems.h"

namespace least_squares_tests {

struct problem {
  host_coo A;
  std::vector<double> b, x;

  cusp::solver_report check(const std::string& options) const {
    CAPTURE(options);
    device_array<double> found(A.num_cols, 0);
    auto report = cusp::solve(A, found, device_array<double>(b.begin(), b.end()), options);
    CHECK((report.converged() || report.status == status::least_squares));
    CHECK(relative_error(found, x) < 1e-4);
    return report;
  }
};

// Each row of a regular matrix comes twice, and their two b miss by opposite amounts. So the
// solution is known whatever the weights of the pairs and the scales of the columns.
problem tall(random_engine& random, int order, double row_decades, double column_decades) {
  problem made;
  std::vector<double> scales(order), weights(order, 1);
  for (double& scale : scales) {
    scale = std::exp2(std::round(3.3 * uniform(random, 0, column_decades)));
    made.x.push_back(uniform(random, 1, 2) / scale);
  }
  for (int heavy = 0; heavy < 3; ++heavy) weights[below(random, order)] = std::pow(10, row_decades);
  triplets entries;
  for_each_stored(random_general<double>(random, order), [&](int i, int j, double a) {
    for (const int row : {2 * i, 2 * i + 1})
      entries.emplace_back(row, j, a * weights[i] * scales[j]);
  });
  made.A = from_triplets(2 * order, order, entries);
  made.b = reference_product(made.A, made.x);
  for (int row = 0; row < 2 * order; ++row) made.b[row] += row % 2 == 0 ? 30 : -30;
  return made;
}

// Column 0 comes again, `factor` times as large, and the shortest x shares its part between them.
problem with_dependent_column(problem given, double factor) {
  const auto last = static_cast<int>(given.A.num_cols);
  triplets entries;
  for_each_stored(given.A, [&](int i, int j, double a) {
    entries.emplace_back(i, j, a);
    if (j == 0) entries.emplace_back(i, last, factor * a);
  });
  given.A = from_triplets(given.A.num_rows, last + 1, entries);
  given.x[0] /= 1 + factor * factor;
  given.x.push_back(factor * given.x[0]);
  return given;
}

TEST_CASE("least squares finds the shortest x, whatever the scales of rows and columns") {
  random_engine random(4);
  for (int trial = 0; trial < (is_brief() ? 4 : 12); ++trial) {
    CAPTURE(trial);
    const int order = 2 + static_cast<int>(below(random, 50));
    const problem full = tall(random, order, trial % 2 == 1 ? 10 : 0, trial % 4 >= 2 ? 8 : 0);
    // This puts LSQR first.
    for (const problem& one : {full, with_dependent_column(full, 4)}) {
      CHECK(one.check("").method == cusp::method_kind::qr);
      one.check("iterate_first=true");
    }
    if (trial % 2 == 0) with_dependent_column(full, 4).check("method=lsqr");
    tall(random, order, trial % 5, 8).check("method=direct");
  }
}

TEST_CASE("a wide system gets its shortest solution, whatever the scales of its rows") {
  random_engine random(6);
  problem wide;
  const host_coo transposed = tall(random, 30, 0, 0).A;
  wide.x = reference_product(transposed, random_vector(30));
  wide.A = rescaled(flipped(transposed), random_scales(10), [](int) { return 1.0; });
  wide.b = reference_product(wide.A, wide.x);
  for (const char* options : {"", "iterate_first=true"}) CHECK(wide.check(options).converged());
  wide.check("method=direct");
}

TEST_CASE("a line through Unix times is fitted") {
  problem line;
  triplets entries;
  line.x = {20 - 1.7e4, 1e-5};
  for (int i = 0; i < 200; ++i) {
    const int hour = i / 2;
    entries.insert(entries.end(), {{i, 0, 1}, {i, 1, 1.7e9 + 3600 * hour}});
    line.b.push_back(20 + 0.036 * hour + (i % 2 == 0 ? 0.1 : -0.1));
  }
  line.A = from_triplets(200, 2, entries);
  for (const char* options : {"", "method=lsqr"}) {
    const auto report = line.check(options);
    CHECK(report.relative_residual * reference_norm(line.b) == doctest::Approx(std::sqrt(2.0)));
  }
  CHECK_FAILS(cusp::runtime_exception, "bytes", line.check("method=qr direct.memory_limit=100"));
}

TEST_CASE("a factorisation keeps within the least limit of the process's control groups") {
  const scratch_folder folder;
  const auto write = [&](const char* name, const char* text) {
    const std::filesystem::path path = folder / name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text;
  };
  const auto limit = [&] {
    return cusp::detail::control_group_memory(folder / "own", folder / "all");
  };
  write("own", "0::/jobs/first\n");
  write("all/jobs/first/memory.max", "max\n");
  CHECK(limit() == HUGE_VAL);
  write("all/jobs/memory.max", "4096\n");
  CHECK(limit() == 4096);
  write("own", "5:cpu:/jobs\n4:memory:/elsewhere\n");
  write("all/memory/memory.limit_in_bytes", "8192\n");
  CHECK(limit() == 8192);
}

}  // namespace least_squares_tests
