#include <cusp/distributed/assemble.h>

#include "support/ranks.h"

namespace ranks_matrices_tests {

template <class V>
cusp::coo_matrix<int, V, host> scattered(random_engine& random, std::size_t rows,
                                         std::size_t columns) {
  std::vector<std::tuple<int, int, V>> entries;
  const auto values = small_values<V>(random, rows * columns == 0 ? 0 : below(random, 4 * rows));
  for (const V& value : values) {
    const auto row = static_cast<int>(below(random, rows));
    entries.emplace_back(row, below(random, columns), value);
  }
  return from_triplets<V>(rows, columns, entries);
}

template <class V>
spread_matrix<V> spread(const cusp::coo_matrix<int, V, host>& A, const share& rows,
                        const share& columns) {
  return {MPI_COMM_WORLD, rows.rows_of(A),
          cusp::distributed::layout(MPI_COMM_WORLD, columns.count)};
}

// Whether this rank has its rows of a dense matrix.
template <class V>
bool has_rows_of(const spread_matrix<V>& A, const std::vector<V>& dense) {
  const share own{A.layout().first() * A.num_cols, A.layout().local_size() * A.num_cols};
  return dense.size() == A.num_rows * A.num_cols &&
         dense_of(cusp::coo_matrix<std::int64_t, V, host>(A.own_rows())) == own.of(dense);
}

TEST_CASE_TEMPLATE("rectangular matrices multiply and transpose as dense ones do", V, double,
                   cusp::complex<double>) {
  random_engine random(11);
  for (int trial = 0; trial < 12; ++trial) {
    CAPTURE(trial);
    const std::size_t m = below(random, 40), k = below(random, 40), n = below(random, 40);
    const auto left = scattered<V>(random, m, k), right = scattered<V>(random, k, n);
    const share rows = random_share(random, m), inner = random_share(random, k);
    auto A = spread(left, rows, inner);
    const auto B = spread(right, inner, random_share(random, n));
    const auto a = dense_of(left), b = dense_of(right);
    std::vector<V> product(m * n), adjoint(k * m);
    for (std::size_t e = 0; e < m * k; ++e) {
      adjoint[e % k * m + e / k] = cusp::conj(a[e]);
      for (std::size_t j = 0; j < n; ++j) product[e / k * n + j] += a[e] * b[e % k * n + j];
    }
    const auto x = to_vector(small_values<V>(random, k));
    spread_vector<V> y(A.layout());
    cusp::multiply(A, inner.spread(x), y);
    CHECK(joined(y) == reference_product(left, x));
    spread_matrix<V> C;
    cusp::adjoint(A, C);
    CHECK(has_rows_of(C, adjoint));
    cusp::multiply(A, B, A);
    CHECK(has_rows_of(A, product));
  }
}

TEST_CASE("triplets from any rank are assembled, and refilled") {
  random_engine random(12);
  for (int trial = 0; trial < 8; ++trial) {
    CAPTURE(trial);
    const std::size_t m = 1 + below(random, 40), n = 1 + below(random, 40);
    auto whole = scattered<double>(random, m, n);
    const cusp::distributed::layout rows(MPI_COMM_WORLD, random_share(random, m).count);
    const cusp::distributed::layout columns(MPI_COMM_WORLD, random_share(random, n).count);
    const share own = random_share(random, whole.num_entries);
    const auto part = [&](const auto& array) {
      return device_array<typename std::decay_t<decltype(array)>::value_type>(
          own.of(to_vector(array)));
    };
    const cusp::distributed::assembly_plan<int, device> plan(rows, columns, part(whole.row_indices),
                                                             part(whole.column_indices));
    spread_matrix<double> A;
    plan.assemble(part(whole.values), A);
    const auto before = A;
    const auto dense_before = dense_of(whole);
    whole.values = small_values<double>(random, whole.num_entries);
    plan.refill(part(whole.values), A);
    CHECK((has_rows_of(A, dense_of(whole)) && has_rows_of(before, dense_before)));
    const device_array<double> too_many(own.count + (is_last_rank() ? 1 : 0));
    CHECK_THROWS_WITH(plan.refill(too_many, A), doctest::Contains("triplets"));
  }
}

TEST_CASE("new values need the same pattern, and a product the same shares") {
  const share own = even_share(40);
  auto whole = tridiagonal<double>(40);
  auto A = own.spread(whole);
  whole.column_indices[whole.num_entries - 2] = 0;
  CHECK_THROWS_AS(A.update_values(own.rows_of(whole)), cusp::invalid_input_exception);
  CHECK(has_rows_of(A, dense_of(tridiagonal<double>(40))));
  if (rank_count() == 1) return;
  const auto lopsided = spread(whole, own, {0, own_rank() == 0 ? 40U : 0U});
  CHECK_THROWS_WITH(cusp::multiply(lopsided, A, A), doctest::Contains("columns of A"));
}

TEST_CASE("global numbers may exceed 2^31") {
  const cusp::distributed::layout columns(MPI_COMM_WORLD, 2'000'000'000);
  cusp::coo_matrix<std::int64_t, double, host> row(1, columns.size(), 1);
  row.column_indices[0] = static_cast<std::int64_t>(columns.size()) - 1;
  row.values[0] = 3;
  const spread_matrix<double> A(MPI_COMM_WORLD, row, columns);
  CHECK(A.num_ghosts() == (is_last_rank() ? 0 : 1));
  CHECK(A.own_rows().column_indices == row.column_indices);
}

}  // namespace ranks_matrices_tests
