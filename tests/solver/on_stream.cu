// cusp::solver and cusp::eigen::solve under a stream's policy.
#include <cusp/eigen.h>
#include <cusp/solver.h>
#include <cusp/system/cuda/execution_policy.h>

#include "support/solver_systems.h"
#include "support/stream.cuh"

TEST_CASE("cusp::solve under a stream's policy leaves the default stream alone") {
  const host_coo lone(1, 1, 0);
  const std::pair<host_coo, const char*> systems[] = {
      {poisson_square(60), ""},
      {with_penalty(60, 1e30), ""},
      {block_diagonal({neumann_square(50), lone, neumann_square(30)}), ""},
      {cavity(36).A, ""},
      {poisson_square(9), ""},
      {neumann_square(9), ""},
      {upwind_square(30, 5), "preconditioner=ilut"},
      {upwind_square(30, 5), "method=direct"},
      {upwind_square(9, 5), "method=lsqr"}};
  for (const auto& system : systems) {
    CAPTURE(system.first.num_rows);
    const cusp::csr_matrix<int, double, device> A = system.first;
    const auto right = reference_product(system.first, random_vector(A.num_rows));
    const device_array<double> b(right.begin(), right.end());
    device_array<double> x(A.num_rows, 0), expected = x;
    CHECK(cusp::solve(A, expected, b, system.second).converged());
    const own_stream stream;
    CHECK(avoids_default_stream([&] {
      CHECK(cusp::solve(cusp::cuda::par.on(stream), A, x, b, system.second).converged());
    }));
    CHECK(x == expected);
  }
}

TEST_CASE("cusp::eigen::solve under a stream's policy leaves the default stream alone") {
  const cusp::csr_matrix<int, double, device> A = poisson_square(30);
  for (const char* options : {"method=lobpcg", "method=lanczos", "shift=1"}) {
    CAPTURE(options);
    host_array<double> values;
    host_array<double> expected;
    cusp::array2d<double, device, cusp::column_major> X;
    CHECK(cusp::eigen::solve(A, expected, X, options).converged());
    const own_stream stream;
    CHECK(avoids_default_stream([&] {
      CHECK(cusp::eigen::solve(cusp::cuda::par.on(stream), A, values, X, options).converged());
    }));
    CHECK(values == expected);
  }
}
