// A kernel of the user's that follows one of our calls at once must see its whole result.
#include <cusp/any_operator.h>
#include <cusp/optimize.h>
#include <cusp/precond/aggregation/smoothed_aggregation.h>

#include "support/systems.h"

cudaError_t foreign_sort(void* storage, std::size_t& bytes, double* keys, int count);

TEST_CASE("another library's kernel does not start before our result is whole" *
          doctest::test_suite("unsanitized")) {
  // One block sorts so few, which keeps the races of CUB's own merge passes out of the test.
  const int rows = 1000;
  random_engine random(62);
  const auto given = matrix_by_rows<int, double>(
      random, rows, rows, [](std::size_t) { return 700; },
      [](std::size_t i, std::size_t k) { return i + k; });
  const cusp::csr_matrix<int, double, device> A = given, grid = tridiagonal(rows);
  const cusp::coo_matrix<int, double, device> entries = A;
  const cusp::ell_matrix<int, double, device> slots = A;
  const auto optimized = cusp::optimize(A);
  const cusp::precond::aggregation::smoothed_aggregation<int, double, device> M(grid);
  const device_array<double> x = small_values<double>(random, rows);
  device_array<double> y(rows);

  std::size_t bytes = 0;
  REQUIRE(foreign_sort(nullptr, bytes, nullptr, rows) == cudaSuccess);
  device_array<char> storage(bytes);
  const auto wrong_runs = [&](auto call) {
    call();
    auto expected = to_vector(y);
    std::sort(expected.begin(), expected.end());
    int wrong = 0;
    for (int run = 0; run < 1000; ++run) {
      cusp::blas::fill(y, -1e9);
      call();
      foreign_sort(storage.data().get(), bytes, y.data().get(), rows);
      wrong += holds(y, expected) ? 0 : 1;
    }
    return wrong;
  };
  CHECK(wrong_runs([&] { cusp::multiply(A, x, y); }) == 0);
  CHECK(wrong_runs([&] { cusp::multiply(entries, x, y); }) == 0);
  CHECK(wrong_runs([&] { cusp::multiply(slots, x, y); }) == 0);
  CHECK(wrong_runs([&] { cusp::multiply(optimized, x, y); }) == 0);
  CHECK(wrong_runs([&] { cusp::blas::axpby(x, x, y, 2, 3); }) == 0);
  CHECK(wrong_runs([&] { M(x, y); }) == 0);
  const cusp::any_operator<double, device> held = std::cref(A);
  CHECK(wrong_runs([&] { held(x, y); }) == 0);
}
