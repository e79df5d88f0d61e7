#include <cusp/any_operator.h>
#include <cusp/krylov/cg.h>
#include <cusp/krylov/gmres.h>
#include <cusp/precond/aggregation/smoothed_aggregation.h>
#include <cusp/precond/ilu0.h>

#include "support/systems.h"

namespace any_operator_tests {

using any = cusp::any_operator<double, device>;
using csr = cusp::csr_matrix<int, double, device>;
using vector = device_array<double>;

// CG's iteration count and solution.
template <class Matrix, class Preconditioner>
std::pair<std::size_t, vector> solved_with(const Matrix& A, const Preconditioner& M) {
  const vector b = cusp::random_array<double>(A.num_rows);
  vector x(A.num_rows);
  cusp::monitor<double> monitor(b, 200, 1e-9);
  cusp::krylov::cg(A, x, b, monitor, M);
  CHECK(monitor.status() == status::converged);
  CHECK(reference_residual(poisson_square(30), x, b) <= 2 * monitor.tolerance());
  return {monitor.iteration_count(), x};
}

TEST_CASE("any_operator gives the bits of the preconditioner that it holds") {
  const csr A = poisson_square(30);
  const cusp::precond::ilu0<double, device> ilu(A);
  const cusp::precond::aggregation::smoothed_aggregation<int, double, device> multigrid(A);
  CHECK(solved_with(A, any(ilu)) == solved_with(A, ilu));
  CHECK(solved_with(A, any(std::cref(multigrid))) == solved_with(A, multigrid));
  const auto plain = solved_with(A, any(cusp::identity_operator<double, device>()));
  CHECK(solved_with(A, any(cusp::precond::diagonal<double, device>(A))).first == plain.first);
  CHECK(solved_with(any(A), any(ilu)).first == solved_with(A, ilu).first);
}

TEST_CASE("any_operator holds matrices of any shape, and owns them unless given a reference") {
  random_engine random(71);
  for (int trial = 0; trial < 6; ++trial) {
    const std::size_t rows = 1 + below(random, 300), columns = 3 + below(random, 300);
    const auto given = matrix_by_rows<int, double>(
        random, rows, columns, [](std::size_t i) { return i % 4; },
        [](std::size_t, std::size_t k) { return k; });
    const auto x = to_vector(small_values<double>(random, columns));
    csr A = given;
    const any copied = A, referring = std::cref(A),
              entries = cusp::coo_matrix<int, double, device>(A);
    vector y(rows, 7);
    for (const any& held : {copied, referring, entries}) {
      cusp::multiply(held, vector(x), y);
      CHECK(holds(y, reference_product(given, x)));
    }
    cusp::blas::fill(A.values, 0);
    referring(vector(x), y);
    CHECK(cusp::blas::nrm2(y) == 0);
    copied(vector(x), y);
    CHECK(holds(y, reference_product(given, x)));
  }
}

TEST_CASE("any_operator holds callables with and without a policy") {
  const csr A = poisson_square(30);
  int calls = 0;
  const any on_arrays = [&calls](const vector& x, vector& y) {
    ++calls;
    y = x;
  };
  const any on_views(900, 900,
                     [&A](auto& exec, const auto& x, auto& y) { cusp::multiply(exec, A, x, y); });
  const std::size_t iterations = solved_with(on_views, on_arrays).first;
  CHECK(iterations == solved_with(A, any(cusp::identity_operator<double, device>())).first);
  CHECK(calls == static_cast<int>(iterations));

  vector in_place(900, 1);
  on_views(in_place, in_place);
  CHECK(holds(in_place, reference_product(poisson_square(30), std::vector<double>(900, 1))));
  device_array<float> narrow(3, 2.5F), result(3);
  on_arrays(narrow, result);
  CHECK(result == narrow);
}

TEST_CASE("any_operator refuses wrong shapes and indices, and is empty once moved from") {
  csr A = tridiagonal(5);
  any held = A;
  vector x(5, 1), b(5, 1), longer(6);
  CHECK_INVALID("5 x 5", held(x, longer));
  cusp::monitor<double> monitor(b);
  CHECK_INVALID("must be 5 x 5", cusp::krylov::cg(A, x, b, monitor, any(csr(tridiagonal(6)))));
  CHECK_INVALID("0 x 0", cusp::krylov::cg(A, x, b, monitor, any()));
  const any taken = std::move(held);
  CHECK(taken.num_rows == 5);
  CHECK_INVALID("0 x 0", held(x, b));  // NOLINT(bugprone-use-after-move)
  A.column_indices[3] = 5;
  CHECK_THROWS_AS(any{A}, cusp::format_exception);
}

}  // namespace any_operator_tests
