// Tests the C interface's solver over MPI's ranks, of which the second has no rows.
#include <cusp/c_api.h>

#include <doctest/doctest.h>
#include <mpi.h>

#include <cmath>
#include <string>
#include <vector>

namespace {

// This rank's part of a matrix of order n, as COO that counts from 1.
struct own_rows {
  int rank = 0, ranks = 0;
  int own, first, n;
  std::vector<int> rows, columns;
  std::vector<double> values;

  own_rows() {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    REQUIRE(ranks > 2);
    own = rank == 1 ? 0 : 2000;
    first = rank == 0 ? 0 : 2000 * (rank - 1);
    n = 2000 * (ranks - 1);
  }

  // The row and the column count from 0.
  void add(int row, int column, double value) {
    if (row < first || row >= first + own) return;
    rows.push_back(row - first + 1);
    columns.push_back(column + 1);
    values.push_back(value);
  }

  void add_spring(int i, int j, double stiffness) {
    for (const int row : {i, j}) {
      add(row, row, stiffness);
      add(row, i + j - row, -stiffness);
    }
  }

  cusp_arrays arrays() const {
    const auto entries = static_cast<int64_t>(rows.size());
    return {
        own,        n, entries, rows.data(), columns.data(), values.data(), CUSP_COO, CUSP_DOUBLE,
        CUSP_INT32, 1, 0};
  }

  // The solver gets a communicator that is freed at once.
  cusp_report solve(const std::vector<double>& b, std::vector<double>& x) const {
    MPI_Comm brief = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &brief);
    const cusp_arrays given = arrays();
    cusp_solver* solver = nullptr;
    REQUIRE(cusp_solver_create_distributed(&solver, MPI_Comm_c2f(brief), &given, nullptr,
                                           nullptr) == CUSP_OK);
    MPI_Comm_free(&brief);
    cusp_report report;
    x.assign(own, 0);
    CHECK(cusp_solver_solve_d(solver, b.data(), x.data(), &report) == CUSP_OK);
    cusp_solver_destroy(solver);
    return report;
  }
};

}  // namespace

TEST_CASE("ranks judge the error behind stiff ties") {
  own_rows A;
  const auto expected = [](int i) { return 1 + std::sin(i * i * 0.1); };
  for (int i = 0; i < A.n; ++i) {
    A.add(i, i, 0.01);
    if (i + 2 < A.n) A.add_spring(i, i + 2, 1);
    if (i % 2 == 0) A.add_spring(i, i + 1, 1e9);
  }
  std::vector<double> b(A.own), x;
  for (std::size_t k = 0; k < A.rows.size(); ++k)
    b[A.rows[k] - 1] += A.values[k] * expected(A.columns[k] - 1);
  const cusp_report report = A.solve(b, x);
  CHECK((report.converged && report.error_estimate <= report.error_tolerance));
  double worst = 0;
  for (int i = 0; i < A.own; ++i) worst = std::fmax(worst, std::abs(x[i] - expected(A.first + i)));
  CHECK(worst < 1e-4);
}

TEST_CASE("ranks find that a heated part floats beside one that a penalty holds") {
  own_rows A;
  const int floating = 100;
  for (int i = 0; i + 1 < A.n; ++i) {
    if (i + 1 != floating) A.add_spring(i, i + 1, 1);
    if (i >= floating && i % 20 == 0) A.add(i, i, 1e30);
  }
  std::vector<double> b(A.own, 1), x;
  for (int i = std::max(floating - A.first, 0); i < A.own; i += 20) b[i] = 1e30;
  const cusp_report report = A.solve(b, x);
  CHECK((report.status == CUSP_LEAST_SQUARES && report.null_space_dimension == 1));
  CHECK(report.removed_from_b > 0.05);
  if (A.own != 0) CHECK(x[110] == doctest::Approx(51));
}

TEST_CASE("multigrid over the ranks preconditions an iteration of the caller's") {
  own_rows A;
  for (int i = 0; i < A.n; ++i) {
    A.add(i, i, 0.01);
    if (i + 1 < A.n) A.add_spring(i, i + 1, 1);
  }
  const cusp_arrays arrays = A.arrays();
  cusp_preconditioner* M = nullptr;
  REQUIRE(cusp_preconditioner_create_distributed(&M, MPI_Comm_c2f(MPI_COMM_WORLD), &arrays, nullptr,
                                                 nullptr) == CUSP_OK);
  const std::vector<double> b(A.own, 0.01);  // The product with ones.
  std::vector<double> x(A.own), halved(A.own);
  CHECK(cusp_preconditioner_apply(M, 1, b.data(), x.data()) == CUSP_OK);
  for (double& value : A.values) value *= 2;
  CHECK(cusp_preconditioner_update_values(M, &arrays) == CUSP_OK);
  CHECK(cusp_preconditioner_apply(M, 1, b.data(), halved.data()) == CUSP_OK);
  for (int i = 0; i < A.own; i += 333)
    CHECK((std::abs(x[i] - 1) < 0.5 && std::abs(2 * halved[i] - x[i]) < 1e-5));
  CHECK(cusp_preconditioner_apply(M, 1, A.rank == 2 ? nullptr : b.data(), x.data()) ==
        CUSP_INVALID_INPUT);
  cusp_preconditioner_destroy(M);
}

TEST_CASE("ranks solve a string's equation, and share an error") {
  own_rows A;
  const int rank = A.rank, own = A.own, first = A.first, n = A.n;
  for (int i = 0; i < n; ++i) {
    A.add(i, i, i == 0 || i + 1 == n ? 1 : 0);
    if (i + 1 < n) A.add_spring(i, i + 1, 1);
  }
  std::vector<double> b(own, 1), x(own);
  const cusp_arrays arrays = A.arrays();
  const int world = MPI_Comm_c2f(MPI_COMM_WORLD);
  cusp_solver* solver = nullptr;
  cusp_report report;
  REQUIRE(cusp_solver_create_distributed(&solver, world, &arrays, nullptr, nullptr) == CUSP_OK);
  for (double& value : A.values) value *= 2;
  CHECK(cusp_solver_update_values(solver, &arrays) == CUSP_OK);
  CHECK(cusp_solver_solve_d(solver, b.data(), x.data(), &report) == CUSP_OK);
  CHECK((report.converged && std::string(report.preconditioner) == "amg"));
  if (own != 0) CHECK(x[7] == doctest::Approx((first + 8.0) * (n - first - 7) / 4));

  CHECK(cusp_solver_solve_d(solver, rank == 2 ? nullptr : b.data(), x.data(), &report) ==
        CUSP_INVALID_INPUT);
  CHECK(std::string(cusp_last_error()).find("rank 2") != std::string::npos);
  cusp_solver_destroy(solver);
  for (const char* own_options : {"methd=cg", "method=cg"}) {
    CHECK(cusp_solver_create_distributed(&solver, world, &arrays, rank == 2 ? own_options : "",
                                         nullptr) == CUSP_INVALID_INPUT);
  }
  if (rank == 2) A.columns[0] = n + 1;
  CHECK(cusp_solver_create_distributed(&solver, world, &arrays, "", nullptr) == CUSP_INVALID_INPUT);
  CHECK(solver == nullptr);
}
