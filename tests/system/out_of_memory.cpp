#include <cusp/direct_solver.h>
#include <cusp/hyb_matrix.h>
#include <cusp/krylov/cg.h>
#include <cusp/precond/aggregation/smoothed_aggregation.h>

#include <thrust/device_free.h>
#include <thrust/device_malloc.h>

#include "support/systems.h"

namespace {

using sparse = cusp::csr_matrix<int, double, device>;

// Its allocation number `fails_at` throws.
struct failing_allocator {
  using value_type = char;
  int fails_at, calls = 0, held = 0;

  char* allocate(std::size_t bytes) {
    if (calls++ == fails_at) throw std::bad_alloc();
    char* const pointer = thrust::device_malloc<char>(bytes).get();
    ++held;
    return pointer;
  }
  void deallocate(char* pointer, std::size_t) {
    --held;
    thrust::device_free(thrust::device_ptr<char>(pointer));
  }
};

// run(work) lets work(policy) run short of memory at each place in turn, until it succeeds.
template <class Run>
void check_each_operation(int side, Run run) {
  const auto given = poisson_square(side);
  const sparse A = given, small = tridiagonal(3);
  const std::vector<double> ones(A.num_rows, 1), sums = reference_product(given, ones);
  const auto times_ones = [](const auto& B) {
    device_array<double> y(B.num_rows);
    cusp::multiply(B, device_array<double>(B.num_cols, 1), y);
    return to_vector(y);
  };
  const auto keeps_output = [&](auto output, auto operation) {
    const auto before = times_ones(output);
    int failures = 0;
    run([&](const auto& exec) { operation(exec, output); },
        [&] {
          ++failures;
          CHECK(times_ones(output) == before);
        });
    CHECK(failures >= 2);
    return output;
  };

  const auto H =
      keeps_output(cusp::hyb_matrix<int, double, device>(small),
                   [&](const auto& exec, auto& target) { cusp::convert(exec, A, target); });
  CHECK(times_ones(H) == sums);
  const auto C = keeps_output(
      small, [&](const auto& exec, auto& target) { cusp::multiply(exec, A, A, target); });
  CHECK(times_ones(C) == reference_product(given, sums));
  const auto M =
      keeps_output(cusp::precond::aggregation::smoothed_aggregation<int, double, device>(small),
                   [&](const auto& exec, auto& target) { target.initialize(exec, A); });
  device_array<double> x(A.num_rows), b = ones;
  cusp::monitor<double> monitor(b, 50, 1e-6);
  cusp::krylov::cg(A, x, b, monitor, M);
  CHECK(monitor.status() == status::converged);
  const sparse part = poisson_square(side / 3);
  const cusp::direct_options unlimited{HUGE_VAL};
  const auto factors =
      keeps_output(cusp::direct_solver<double, device>(small),
                   [&](const auto& exec, auto& target) { target = {exec, part, unlimited}; });
  CHECK(factors.num_rows == part.num_rows);
  CHECK(times_ones(A) == sums);
}

}  // namespace

TEST_CASE("a temporary that cannot be had changes nothing and leaks nothing") {
  check_each_operation(24, [](auto work, auto after_failure) {
    for (int fails_at = 0;; ++fails_at) {
      failing_allocator allocator{fails_at};
      try {
        return work(device{}(allocator));
      } catch (const std::bad_alloc&) {
        REQUIRE(allocator.held == 0);
        after_failure();
      }
    }
  });
}

#ifdef __CUDACC__
TEST_CASE("a full GPU changes nothing and leaks nothing" * doctest::test_suite("unsanitized")) {
  const auto free_bytes = [] {
    cusp::trim_scratch_pool();
    std::size_t bytes = 0, total = 0;
    REQUIRE(cudaMemGetInfo(&bytes, &total) == cudaSuccess);
    return bytes;
  };
  // Taking the whole memory is slow, so most of it is taken once.
  constexpr std::size_t left = std::size_t{4} << 30;
  void* most = nullptr;
  REQUIRE(cudaMalloc(&most, std::max(free_bytes(), left) - left) == cudaSuccess);
  const std::unique_ptr<void, decltype(&cudaFree)> kept(most, cudaFree);
  check_each_operation(1000, [&](auto work, auto after_failure) {
    constexpr std::size_t step = std::size_t{16} << 20;
    const auto fails_with = [&](std::size_t room) {
      void* taken = nullptr;
      REQUIRE(cudaMalloc(&taken, free_bytes() - room) == cudaSuccess);
      const bool failed =
          message_of<std::bad_alloc>([&] { work(device{}); }) != "nothing was thrown";
      cudaFree(taken);
      return failed;
    };
    // The first failure at a place may load kernels, which stay.
    for (std::size_t room = step; fails_with(room); room += step) {
      after_failure();
      const std::size_t before = free_bytes();
      if (!fails_with(room)) break;
      CHECK(free_bytes() == before);
    }
  });
}
#endif
