#include <cusp/krylov/cg.h>
#include <cusp/precond/diagonal.h>

#include <thread>

#include "support/brief.h"
#include "support/matrices.h"

namespace user {

struct plain_policy : cusp::execution_policy<plain_policy> {};

struct counts_products : cusp::execution_policy<counts_products> {
  int calls = 0;
};

template <class X, class Y>
void multiply(counts_products& exec, const cusp::csr_matrix<int, double, device>& A, const X& x,
              Y& y) {
  ++exec.calls;
  cusp::multiply(A, x, y);
}

// Taken by value, so it counts through a pointer.
struct counts_dots : cusp::execution_policy<counts_dots> {
  int* calls = nullptr;
};

template <class X, class Y>
double dotc(counts_dots exec, const X& x, const Y& y) {
  ++*exec.calls;
  return cusp::blas::dotc(x, y);
}

struct counting_allocator : thrust::device_malloc_allocator<char> {
  int allocated = 0, released = 0;
  pointer allocate(std::size_t bytes) {
    ++allocated;
    return device_malloc_allocator::allocate(bytes);
  }
  void deallocate(pointer first, std::size_t bytes) {
    ++released;
    device_malloc_allocator::deallocate(first, bytes);
  }
};

}  // namespace user

namespace {

// Returns the iterations.
template <class Policy>
std::size_t solve_tridiagonal_under(Policy&& exec, double solution = 1) {
  const auto T = tridiagonal(60);
  const cusp::csr_matrix<int, double, device> A = T;
  const device_array<double> b = reference_product(T, std::vector<double>(60, solution));
  device_array<double> x(60);
  cusp::monitor<double> monitor(b, 100, 1e-10);
  cusp::krylov::cg(exec, A, x, b, monitor, cusp::precond::diagonal<double, device>(A));
  CHECK(monitor.status() == cusp::solver_status::converged);
  CHECK(reference_residual(T, x, b) < 1e-9);
  return monitor.iteration_count();
}

}  // namespace

TEST_CASE("Thrust's policies, the spaces and a plain user policy all solve") {
  CHECK(solve_tridiagonal_under(thrust::device) == 30);
  CHECK(solve_tridiagonal_under(device{}) == 30);
  CHECK(solve_tridiagonal_under(user::plain_policy{}) == 30);
  const host_array<double> x{3, 4};
  CHECK(cusp::blas::nrm2(thrust::host, x) == 5);
  CHECK(cusp::blas::nrm2(cusp::cpp::par, x) == 5);
}

TEST_CASE("a policy's multiply replaces the built-in one inside a solver") {
  user::counts_products exec;
  CHECK(solve_tridiagonal_under(exec) == 30);
  CHECK(exec.calls == 30 + 2);  // The first and the true residual take one each.
}

TEST_CASE("a policy's BLAS routine replaces the built-in one inside a solver") {
  int calls = 0;
  user::counts_dots exec;
  exec.calls = &calls;
  CHECK(solve_tridiagonal_under(exec) == 30);
  CHECK(calls == 1 + 2 * 30);
}

TEST_CASE("par(allocator) supplies the temporaries") {
  user::counting_allocator allocator;
  CHECK(solve_tridiagonal_under(device{}(allocator)) == 30);
  CHECK(allocator.allocated > 0);
  CHECK(allocator.released == allocator.allocated);
}

TEST_CASE("four threads solve at once with one matrix") {
  const int order = is_brief() ? 60 : 5000;
  const auto T = tridiagonal(order);
  const cusp::csr_matrix<int, double, device> A = T;
  const cusp::precond::diagonal<double, device> M(A);
  std::vector<double> errors(4, 1);
  std::vector<std::thread> threads;
  threads.reserve(errors.size());
  for (int k = 1; k <= 4; ++k) {
    threads.emplace_back([&, k] {
      const device_array<double> b = reference_product(T, std::vector<double>(order, k));
      device_array<double> x(order);
      cusp::monitor<double> monitor(b, 5000, 1e-12);
      cusp::krylov::cg(A, x, b, monitor, M);
      cusp::blas::axpy(cusp::constant_array<double>(order, k), x, -1);
      errors[k - 1] = cusp::blas::nrmmax(x);
    });
  }
  for (auto& thread : threads) thread.join();
  for (const double error : errors) CHECK(error < 1e-8);
}

// The runner's exit status is the rest of this test.
static cusp::csr_matrix<int, double, device> global_matrix;

TEST_CASE("a global device matrix is freed after main") {
  global_matrix = tridiagonal(100);
  CHECK(global_matrix.values[0] == 2);
}
