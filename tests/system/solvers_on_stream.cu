// The solvers, preconditioners and plans under a stream's policy, and when memory is short.
#include <cusp/any_operator.h>
#include <cusp/eigen/lanczos.h>
#include <cusp/eigen/lobpcg.h>
#include <cusp/krylov/bicgstab_m.h>
#include <cusp/krylov/cg.h>
#include <cusp/krylov/gmres.h>
#include <cusp/krylov/lsqr.h>
#include <cusp/krylov/minres.h>
#include <cusp/precond/aggregation/smoothed_aggregation.h>
#include <cusp/precond/ainv.h>
#include <cusp/precond/amg.h>
#include <cusp/precond/block_jacobi.h>
#include <cusp/precond/chebyshev.h>
#include <cusp/precond/ic0.h>
#include <cusp/relaxation/sor.h>
#include <cusp/spgemm_plan.h>

#include <thread>

#include "support/brief.h"
#include "support/stream.cuh"
#include "support/systems.h"

TEST_CASE("no solver or preconditioner under a stream's policy uses the default stream") {
  namespace krylov = cusp::krylov;
  namespace precond = cusp::precond;
  const cusp::csr_matrix<int, double, device> A = poisson_square(40);
  cusp::csr_matrix<int, double, device> square;
  device_array<double> x(1600), b(1600, 1);
  cusp::array2d<double, device, cusp::column_major> vectors;
  host_array<double> values(2);
  const own_stream stream;
  const auto exec = cusp::cuda::par.on(stream);
  const auto check_solve = [&](const std::string& name, auto solve) {
    CAPTURE(name);
    cusp::monitor<double> monitor(exec, b, is_brief() ? 6 : 3000, 1e-7);
    cusp::blas::fill(exec, x, 0);
    CHECK(avoids_default_stream([&] { solve(monitor); }));
    CHECK((monitor.status() == status::converged ||
           (is_brief() && monitor.status() == status::iteration_limit)));
  };
  const auto check_preconditioner = [&](const std::string& name, auto make) {
    check_solve(name, [&](auto& monitor) {
      auto M = make();
      M.update_values(exec, A);
      krylov::cg(exec, A, x, b, monitor, M);
    });
  };
  check_preconditioner("ic0", [&] { return precond::ic0<double, device>(exec, A); });
  check_preconditioner("blocks", [&] { return precond::block_jacobi<double, device>(exec, A, 4); });
  check_preconditioner("chebyshev", [&] { return precond::chebyshev<double, device>(exec, A); });
  check_preconditioner("ainv", [&] { return precond::bridson_ainv<double, device>(exec, A); });
  check_preconditioner("multigrid", [&] {
    precond::aggregation::smoothed_aggregation<int, double, device> M;
    M.initialize(exec, A);
    return M;
  });
  precond::amg<int, double, device> chosen;  // Destroying it waits for the whole device.
  check_solve("amg", [&](auto& monitor) {
    chosen.initialize(exec, A);
    chosen.update_values(exec, A);
    krylov::cg(exec, A, x, b, monitor, chosen);
  });
  const precond::aggregation::smoothed_aggregation<int, double, device,
                                                   precond::jacobi_smoother<double, device>>
      own_smoother(A);
  const cusp::any_operator<double, device> held[] = {
      precond::ic0<double, device>(A), std::cref(own_smoother),
      [](auto& policy, const auto& from, auto& to) { cusp::blas::copy(policy, from, to); }};
  for (const auto& M : held)
    check_solve("any_operator", [&](auto& monitor) { krylov::cg(exec, A, x, b, monitor, M); });
  check_solve("minres",
              [&](auto& monitor) { krylov::minres(exec, cusp::optimize(exec, A), x, b, monitor); });
  check_solve("gmres", [&](auto& monitor) { krylov::gmres(exec, A, x, b, 30, monitor); });
  check_solve("lsqr", [&](auto& monitor) { krylov::lsqr(exec, A, x, b, monitor); });
  check_solve("shifts", [&](auto& monitor) {
    krylov::bicgstab_m(exec, A, x, b, host_array<double>{1}, monitor);
  });
  check_solve("lobpcg", [&](auto& monitor) {
    cusp::eigen::lobpcg(exec, A, values, x, monitor, cusp::identity_operator<double, device>());
  });
  cusp::eigen::lanczos_options<double> options;
  options.computeEigVecs = true;
  if (is_brief()) options.maxIter = 10;
  CHECK(avoids_default_stream([&] { cusp::eigen::lanczos(exec, A, values, vectors, options); }));
  CHECK(avoids_default_stream(
      [&] { cusp::relaxation::sor<double, device>(exec, A, 1.2)(exec, A, b, x); }));
  CHECK(avoids_default_stream(
      [&] { cusp::spgemm_plan<int, device>(exec, A, A).multiply(exec, A, A, square); }));
}

namespace {

// It has room for a solver's vectors, but none for a second copy of the matrix.
struct small_allocator {
  using value_type = char;
  std::size_t most;
  int refusals = 0;

  char* allocate(std::size_t bytes) {
    void* memory = nullptr;
    if (bytes > most) ++refusals;
    if (bytes > most || cudaMalloc(&memory, bytes) != cudaSuccess) throw std::bad_alloc();
    return static_cast<char*>(memory);
  }
  static void deallocate(char* memory, std::size_t) { cudaFree(memory); }
};

}  // namespace

TEST_CASE("a solve goes on without encoding its matrix when memory is short") {
  const cusp::csr_matrix<int, double, device> A = poisson_square(720);
  device_array<double> x(A.num_rows), b(A.num_rows, 1);
  small_allocator allocator{2 * A.num_rows * sizeof(double)};
  cusp::monitor<double> monitor(b, 20);
  cusp::krylov::cg(thrust::cuda::par(allocator), A, x, b, monitor);
  CHECK((allocator.refusals == 1 && monitor.iteration_count() == 20));
  CHECK(monitor.residual_norm() == doctest::Approx(reference_residual(poisson_square(720), x, b)));
}

TEST_CASE("four threads on their own streams share a matrix and a hierarchy") {
  const auto given = poisson_square(150);
  const cusp::csr_matrix<int, double, device> A = given;
  const cusp::precond::aggregation::smoothed_aggregation<int, double, device> M(A);
  const device_array<double> b(A.num_rows, 1);
  std::vector<device_array<double>> solutions(5, device_array<double>(A.num_rows));
  const auto solve = [&](cudaStream_t stream, device_array<double>& x) {
    const auto exec = cusp::cuda::par.on(stream);
    cusp::monitor<double> rough(exec, b, 30), monitor(exec, b, 100, 1e-10);
    cusp::krylov::cg(exec, A, x, b, rough);
    cusp::krylov::cg(exec, A, x, b, monitor, M);
  };
  const own_stream streams[4];
  std::vector<std::thread> threads;
  for (int k = 0; k < 4; ++k) threads.emplace_back([&, k] { solve(streams[k], solutions[k]); });
  for (auto& thread : threads) thread.join();
  solve(streams[0], solutions[4]);
  CHECK(reference_residual(given, solutions[4], b) < 1e-7);
  for (int k = 0; k < 4; ++k) CHECK(solutions[k] == solutions[4]);
}
