// The kernels that only the CPU's multigrid has. The values are small integers, so sums are exact.
#include <cusp/gallery/convection.h>
#include <cusp/precond/amg.h>

#include "support/matrices.h"

namespace cpu_kernel_tests {

using namespace cusp::detail;

TEST_CASE_TEMPLATE("groups of rows give the product, whole or for one set", T, types<int, double>,
                   types<std::int64_t, cusp::complex<double>>) {
  using I = typename T::index;
  using V = typename T::value;
  random_engine random(71);
  for (int round = 0; round < 36; ++round) {
    const auto given = random_matrix<I, V>(random, round, round % 4 == 0 ? 20 : 1500);
    const cusp::csr_matrix<I, V, host> A = given;
    const auto x = to_vector(small_values<V>(random, A.num_cols));
    const std::size_t sets = 1 + below(random, 2);
    const std::size_t period = 1 + below(random, 5);
    const auto set_of = [=](std::size_t row) { return sets == 2 && row % period == 0; };
    const row_groups<I, narrow_t<V>> groups(
        {}, rows_of(A), [](const V& value) { return static_cast<narrow_t<V>>(value); }, sets,
        set_of);
    for (const bool skips : {false, true}) {
      std::vector<V> expected = reference_product(given, x);
      for (std::size_t row = 0; row < A.num_rows; ++row) {
        if (skips && set_of(row)) expected[row] = V{};
      }
      std::vector<V> y(A.num_rows, V(NAN));
      groups.multiply(
          {}, x.data(), [&](std::size_t row) { return skips && set_of(row); },
          [&](std::size_t first, std::size_t count, const V* sums) {
            std::copy_n(sums, count, y.data() + first);
          });
      CHECK(y == expected);
    }
  }
}

TEST_CASE("the triple product is that of two SpGEMMs, and stops at its limit") {
  using csr = cusp::csr_matrix<int, double, host>;
  random_engine random(72);
  const auto with_shape = [&](int kind, std::size_t rows) {
    auto A = random_matrix<int, double>(random, kind, 400);
    for (int& row : A.row_indices) row %= static_cast<int>(rows);
    A.num_rows = rows;
    A.sort_by_row_and_column();
    return csr(A);
  };
  for (int round = 0; round < 30; ++round) {
    const csr R = with_shape(round, 1 + below(random, 400));
    const csr A = with_shape(round / 2, R.num_cols);
    const csr P = with_shape(round / 5, A.num_cols);
    csr AP, expected, found;
    cusp::multiply(A, P, AP);
    cusp::multiply(R, AP, expected);
    triple_product whole({}, rows_of(R), rows_of(A), rows_of(P), P.num_cols, HUGE_VAL);
    whole.store({}, found);
    CHECK(entries_of<double>(found) == entries_of<double>(expected));
    const double limit = whole.terms() / 2 - 1;
    CHECK(triple_product({}, rows_of(R), rows_of(A), rows_of(P), P.num_cols, limit).terms() >
          limit);
  }
}

TEST_CASE("on the CPU, convection's levels halve") {
  cusp::csr_matrix<int, double, host> A;
  host_array<double> b;
  cusp::gallery::convection(A, b, 100);
  const cusp::precond::amg<int, double, host> M(A);
  CHECK(M.levels[1].A.num_rows < 0.52 * static_cast<double>(A.num_rows));
  CHECK(M.operator_complexity() < 3);
}

}  // namespace cpu_kernel_tests
