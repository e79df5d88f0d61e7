// Tests the C interface's solver over MPI's ranks, of which the second has no rows.
#include <cusp/c_api.h>

#include <doctest/doctest.h>
#include <mpi.h>

#include <string>
#include <vector>

TEST_CASE("ranks solve a string's equation, and share an error") {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  REQUIRE(ranks > 2);
  const int own = rank == 1 ? 0 : 2000;
  const int first = rank == 0 ? 0 : 2000 * (rank - 1);
  const int n = 2000 * (ranks - 1);
  std::vector<int> rows, columns;
  std::vector<double> values, b(own, 1), x(own);
  for (int k = 0; k < 3 * own; ++k) {
    const int column = first + k / 3 + k % 3;
    if (column < 1 || column > n) continue;
    rows.push_back(k / 3 + 1);
    columns.push_back(column);
    values.push_back(k % 3 == 1 ? 2 : -1);
  }
  const cusp_arrays arrays{own,
                           n,
                           static_cast<int64_t>(rows.size()),
                           rows.data(),
                           columns.data(),
                           values.data(),
                           CUSP_COO,
                           CUSP_DOUBLE,
                           CUSP_INT32,
                           1,
                           0};
  const int world = MPI_Comm_c2f(MPI_COMM_WORLD);
  cusp_solver* solver = nullptr;
  cusp_report report;
  REQUIRE(cusp_solver_create_distributed(&solver, world, &arrays, nullptr, nullptr) == CUSP_OK);
  for (double& value : values) value *= 2;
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
  if (rank == 2) columns[0] = n + 1;
  CHECK(cusp_solver_create_distributed(&solver, world, &arrays, "", nullptr) == CUSP_INVALID_INPUT);
  CHECK(solver == nullptr);
}
