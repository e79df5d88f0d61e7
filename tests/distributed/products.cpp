#include "support/ranks.h"

TEST_CASE_TEMPLATE("distributed BLAS matches serial sums on any shares", V, double,
                   cusp::complex<float>) {
  random_engine random(1);
  for (const std::size_t size : {0, 1, 2, 7, 20000}) {
    const share own = random_share(random, size);
    auto u = to_vector(small_values<V>(random, size)), v = to_vector(small_values<V>(random, size));
    const std::size_t peak = below(random, size + 1) % std::max<std::size_t>(size, 1);
    if (size != 0) u[peak] = 9;
    const auto x = own.spread(u);
    auto y = own.spread(v);
    CHECK((x.size() == size && x.layout().first() == own.first));
    V dot{};
    double squares = 0;
    for (std::size_t i = 0; i < size; ++i) {
      dot += cusp::conj(u[i]) * v[i];
      squares += cusp::abs(u[i]) * cusp::abs(u[i]);
      v[i] += V(2) * u[i];
    }
    CHECK(cusp::blas::dotc(x, y) == dot);
    CHECK(cusp::blas::nrm2(x) == doctest::Approx(std::sqrt(squares)));
    CHECK(cusp::blas::nrmmax(x) == (size == 0 ? 0 : 9));
    CHECK(cusp::blas::amax(x) == peak);
    cusp::blas::axpy(x, y, 2);
    CHECK(joined(y) == v);
    cusp::blas::copy(x, y);
    CHECK(joined(y) == u);
  }
}

TEST_CASE("a distributed norm neither overflows nor underflows") {
  for (const double size : {1e-300, 1e300}) {
    const spread_vector<double> x(MPI_COMM_WORLD, is_last_rank() ? 4 : 0, size);
    CHECK(cusp::blas::nrm2(x) / size == doctest::Approx(2));
  }
}

TEST_CASE_TEMPLATE("a distributed product is the serial one on any shares", V, double,
                   cusp::complex<float>) {
  random_engine random(2);
  for (int trial = 0; trial < 18; ++trial) {
    auto whole = shuffled(random_matrix<int, V>(random, trial, trial < 6 ? 5 : 3000), random);
    whole.num_rows = whole.num_cols = std::max(whole.num_rows, whole.num_cols);
    const share own = random_share(random, whole.num_rows);
    const auto A = own.spread(whole);
    CHECK((A.num_rows == whole.num_rows && A.num_entries == whole.num_entries));
    const auto u = to_vector(small_values<V>(random, whole.num_rows));
    auto x = own.spread(u);
    spread_vector<V> y(A.layout(), std::nanf(""));
    cusp::multiply(A, x, y);
    CHECK(joined(y) == reference_product(whole, u));
    cusp::multiply(A, x, x);
    CHECK(joined(x) == reference_product(whole, u));
  }
}

TEST_CASE("a rank of a grid hears only from the planes beside its own") {
  cusp::row_share<cusp::csr_matrix<int, double, device>> rows{std::size_t(own_rank()),
                                                              std::size_t(rank_count())};
  cusp::gallery::poisson7pt(rows, 5, 4, 2 * rank_count());
  const spread_matrix<double> A(MPI_COMM_WORLD, rows.local);
  const std::size_t sides = (own_rank() == 0 ? 0 : 1) + (is_last_rank() ? 0 : 1);
  CHECK((A.num_neighbours() == sides && A.num_ghosts() == 20 * sides));
}

TEST_CASE("a bad shape on one rank is thrown on all") {
  const std::string last = "rank " + std::to_string(rank_count() - 1);
  const auto T = tridiagonal(40);
  const share own = even_share(40);
  auto rows = own.rows_of(T);
  rows.num_cols += is_last_rank() ? 1 : 0;
  CHECK_INVALID("41 columns", spread_matrix<double>(MPI_COMM_WORLD, rows));
  rows.num_cols = 40;
  if (is_last_rank()) rows.column_indices[0] = 40;
  CHECK_FAILS(cusp::format_exception, last, spread_matrix<double>(MPI_COMM_WORLD, rows));

  const auto A = own.spread(T);
  spread_vector<double> x(A.layout(), 1), y(A.layout(), 7);
  const spread_vector<double> longer(MPI_COMM_WORLD, own.count + (is_last_rank() ? 1 : 0));
  CHECK_INVALID(last, cusp::multiply(A, longer, y));
  CHECK_INVALID(last, cusp::blas::dot(x, longer));
  if (is_last_rank()) x.local.push_back(1);
  CHECK_INVALID("was made with", cusp::multiply(A, x, y));
  CHECK(cusp::blas::nrm1(y) == 7 * 40);
  CHECK_INVALID("was made with", cusp::blas::axpy(x, y, 1));
  CHECK_INVALID("never assigned", cusp::blas::nrm2(spread_vector<double>()));
  if (rank_count() > 1)
    CHECK_INVALID("communicators",
                  cusp::blas::dot(y, spread_vector<double>(MPI_COMM_SELF, own.count)));
}

TEST_CASE("together shares any exception, and lack of memory") {
  const auto on_last = [](auto error) {
    cusp::distributed::together(MPI_COMM_WORLD, [&] {
      if (is_last_rank()) throw error;
    });
  };
  CHECK_FAILS(cusp::io_exception, "no file", on_last(cusp::io_exception("no file")));
  CHECK_FAILS(std::bad_alloc, "rank", on_last(std::bad_alloc()));
  CHECK_FAILS(std::exception, "my own", on_last(std::logic_error("my own")));
}
