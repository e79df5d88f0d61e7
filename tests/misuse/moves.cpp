// What is moved from is an empty object, which can be used and assigned to.
#include <cusp/optimize.h>
#include <cusp/precond/aggregation/smoothed_aggregation.h>
#include <cusp/precond/ainv.h>
#include <cusp/precond/amg.h>
#include <cusp/precond/block_jacobi.h>
#include <cusp/precond/chebyshev.h>
#include <cusp/precond/ic0.h>
#include <cusp/precond/ilu0.h>
#include <cusp/relaxation/sor.h>
#include <cusp/spgemm_plan.h>

#include "support/formats.h"
#include "support/systems.h"

namespace {

static_assert(std::is_nothrow_move_constructible_v<device_array<float>> &&
              std::is_nothrow_move_assignable_v<device_array<float>>);
static_assert(std::is_nothrow_move_assignable_v<cusp::hyb_matrix<int, float, device>>);

// Calls check_empty(source) after a move from it by construction, and after one by assignment.
template <class Object, class Check>
Object moved_twice(Object first, Check check_empty) {
  Object second = std::move(first);
  check_empty(first);  // NOLINT(bugprone-use-after-move)
  first = second;
  second = std::move(first);
  check_empty(first);  // NOLINT(bugprone-use-after-move)
  return second;
}

template <class Operator>
void check_moves(const Operator& given) {
  const device_array<double> x = cusp::random_array<double>(given.num_cols);
  device_array<double> expected(x.size()), y(x.size()), none;
  cusp::multiply(given, x, expected);
  const Operator taken = moved_twice(given, [&](const Operator& empty) {
    CHECK(empty.num_rows + empty.num_cols + empty.num_entries == 0);
    CHECK_THROWS_AS(cusp::multiply(empty, x, y), cusp::invalid_input_exception);
    CHECK_NOTHROW(cusp::multiply(empty, none, none));
  });
  cusp::multiply(taken, x, y);
  CHECK(y == expected);
}

}  // namespace

TEST_CASE("a matrix or operator that was moved from is 0 x 0") {
  namespace precond = cusp::precond;
  const cusp::csr_matrix<int, double, device> A = poisson_square(25);
  for_each_format<device>([&](auto B) { check_moves(B = A); });
  check_moves(cusp::optimize(A));
  check_moves(precond::diagonal<double, device>(A));
  check_moves(precond::ilu0<double, device>(A));
  check_moves(precond::ic0<double, device>(A));
  check_moves(precond::chebyshev<double, device>(A));
  check_moves(precond::block_jacobi<double, device>(A, 5));
  check_moves(precond::bridson_ainv<double, device>(A));
  check_moves(precond::amg<int, double, device>(A));
  check_moves(precond::aggregation::smoothed_aggregation<int, double, device>(A));
  check_moves(cusp::triangular_solver<double, device>(A, cusp::triangle::lower));
}

TEST_CASE("a relaxation or plan that was moved from refuses its old matrix") {
  const cusp::csr_matrix<int, double, device> A = tridiagonal(5);
  const device_array<double> b(5, 1);
  device_array<double> x(5);
  moved_twice(cusp::relaxation::sor<double, device>(A, 1.5),
              [&](auto& empty) { CHECK_INVALID("made for order 0", empty(A, b, x)); });
  cusp::csr_matrix<int, double, device> C;
  moved_twice(cusp::spgemm_plan<int, device>(A, A),
              [&](auto& empty) { CHECK_INVALID("was 0 x 0", empty.multiply(A, A, C)); });
}
