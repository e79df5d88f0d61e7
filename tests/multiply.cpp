#include <cusp/linear_operator.h>
#include <cusp/multiply.h>

#include "support/matrices.h"

namespace {

template <class Matrix, class Given, class X>
void check_product(const Given& given, const host_array<X>& x) {
  using M = typename Matrix::memory_space;
  const Matrix A = given;
  cusp::array1d<X, M> y(
      A.num_rows,
      std::is_integral_v<X> ? X(99) : X(std::numeric_limits<cusp::detail::real_t<X>>::quiet_NaN()));
  cusp::multiply(A, cusp::array1d<X, M>(x), y);
  CHECK(holds(y, reference_product(given, to_vector(x))));
}

template <class I, class V, class X = V>
void check_random_products(int rounds) {
  random_engine random(5);
  for (int kind = 0; kind < rounds; ++kind) {
    CAPTURE(kind);
    const std::size_t most_rows[] = {20000, 40, 1500};
    const auto given = random_matrix<I, V>(random, kind, most_rows[kind / 6 % 3]);
    const auto x = small_values<X>(random, given.num_cols);
    const cusp::csr_matrix<I, V, host> compressed = given;
    cusp::array1d<X, device> y(given.num_rows, X(99));
    cusp::multiply(cusp::csr_matrix<I, V, device>(compressed), device_array<X>(x), y);
    CHECK(holds(y, reference_product(given, to_vector(x))));
    // The kernel for large matrices, which multiply would not choose for these.
    const cusp::csr_matrix<I, V, device> A = compressed;
    const device_array<X> on_device = x;
    cusp::blas::fill(y, X(99));
    cusp::detail::sum_rows<true>(cusp::detail::context_beside<decltype(y)>(device()),
                                 cusp::detail::kernel_arrays("", A),
                                 cusp::detail::raw_cbegin(on_device), y);
    CHECK(holds(y, reference_product(given, to_vector(x))));
    check_product<cusp::csr_matrix<I, V, host>>(given, x);
    check_product<cusp::coo_matrix<I, V, host>>(given, x);
    check_product<cusp::coo_matrix<I, V, device>>(given, x);
    check_product<cusp::coo_matrix<I, V, device>>(shuffled(given, random), x);
  }
}

template <class M>
struct counting_operator : cusp::linear_operator<double, M> {
  int calls = 0;
  counting_operator() : cusp::linear_operator<double, M>(2, 2) {}
  void operator()(const cusp::array1d<double, M>& x, cusp::array1d<double, M>& y) {
    ++calls;
    cusp::blas::axpby(x, x, y, 1, 2);
  }
};

}  // namespace

#define EVERY_SPARSE_MATRIX                                                   \
  cusp::csr_matrix<int, double, host>, cusp::csr_matrix<int, double, device>, \
      cusp::coo_matrix<int, double, host>, cusp::coo_matrix<int, double, device>

TEST_CASE("products of random matrices are exact, for every index and value type") {
  check_random_products<int, double>(72);
  check_random_products<int, float>(18);
  check_random_products<std::int64_t, cusp::complex<double>>(18);
  check_random_products<int, cusp::complex<float>>(18);
  check_random_products<unsigned, int>(18);
  check_random_products<std::int64_t, float, double>(18);
}

TEST_CASE_TEMPLATE("a product copes with the extremes of balance", Matrix, EVERY_SPARSE_MATRIX) {
  // On the GPU, a large matrix is past the reach of the kernel for small ones.
  const int many = 700001, large = CUSP_DEVICE_IS_GPU ? 3 * many : 20000;
  const host_array<double> x{1, 2};
  check_product<Matrix>(from_triplets(many, 2, {{many / 2, 1, 3}}), x);
  check_product<Matrix>(from_triplets(large, 2, {{0, 0, 5}, {large - 1, 1, 3}}), x);
  check_product<Matrix>(from_triplets(3, 2, std::vector(large, std::tuple(1, 1, 1.0))), x);
  // Rows that end exactly where tiles and chunks do, with empty rows after them.
  for (const int length : {767, 896, 1025, 2048, 6143, 8191}) {
    std::vector<std::tuple<int, int, double>> entries;
    for (const int row : {0, 3000, 3001, 9000})
      entries.insert(entries.end(), length, {row, 1, 1.0});
    for (const int rows : {9001, large}) check_product<Matrix>(from_triplets(rows, 2, entries), x);
  }
}

TEST_CASE_TEMPLATE("empty matrices and rows overwrite y", Matrix, EVERY_SPARSE_MATRIX) {
  check_product<Matrix>(from_triplets(0, 0, {}), host_array<double>());
  check_product<Matrix>(from_triplets(0, 3, {}), host_array<double>(3, 1));
  check_product<Matrix>(from_triplets(3, 0, {}), host_array<double>());
  check_product<Matrix>(from_triplets(3, 3, {}), host_array<double>(3, 1));
  check_product<Matrix>(from_triplets(6, 2, {{1, 1, 1}, {3, 0, 2}}), host_array<double>(2, 1));
  check_product<Matrix>(from_triplets(2, 2, {{0, 0, 2}}), host_array<double>(2, 1));
}

TEST_CASE_TEMPLATE("COO in column order gives the right product", Matrix, EVERY_SPARSE_MATRIX) {
  const Matrix A = from_triplets(3, 3, {{0, 0, 1}, {2, 0, 4}, {1, 1, 3}, {0, 2, 2}, {2, 2, 5}});
  cusp::array1d<double, typename Matrix::memory_space> x{1, 2, 3}, y(3);
  cusp::multiply(A, x, y);
  CHECK(holds(y, {7, 6, 19}));
}

TEST_CASE_TEMPLATE("a NaN in x reaches only the rows that use it", Matrix, EVERY_SPARSE_MATRIX) {
  const Matrix A = from_triplets(3, 2, {{0, 1, 1}, {1, 0, 1}, {2, 1, 2}});
  cusp::array1d<double, typename Matrix::memory_space> x{std::nan(""), 2}, y(3);
  cusp::multiply(A, x, y);
  const auto result = to_vector(y);
  CHECK((result[0] == 2 && std::isnan(result[1]) && result[2] == 4));
}

TEST_CASE_TEMPLATE("x may be y, and shapes are checked", Matrix, EVERY_SPARSE_MATRIX) {
  Matrix A = from_triplets(2, 2, {{0, 0, 1}, {0, 1, 2}, {1, 0, 3}, {1, 1, 4}});
  cusp::array1d<double, typename Matrix::memory_space> x{1, 1}, longer(3);
  cusp::multiply(A, x, x);
  CHECK(holds(x, {3, 7}));
  CHECK_INVALID("2 x 2 but x has 3", cusp::multiply(A, longer, x));
  CHECK_INVALID("y has 3", cusp::multiply(A, x, longer));
  CHECK_INVALID("shares memory", cusp::multiply(A, x, A.values.subarray(0, 2)));
  A.column_indices.pop_back();
  CHECK_INVALID("column_indices has 3", cusp::multiply(A, x, x));
  CHECK(holds(x, {3, 7}));
}

TEST_CASE_TEMPLATE("products give the same bits on every run", Matrix, EVERY_SPARSE_MATRIX) {
  random_engine random(6);
  auto given = random_matrix<int, double>(random, 4, 50000);
  given.values = cusp::random_array<double>(given.num_entries);
  const Matrix A = given;
  using array = cusp::array1d<double, typename Matrix::memory_space>;
  const array x = cusp::random_array<double>(A.num_cols, 1);
  array first(A.num_rows), again(A.num_rows);
  cusp::multiply(A, x, first);
  for (int run = 0; run < 5; ++run) {
    cusp::multiply(A, x, again);
    CHECK(again == first);
  }
}

TEST_CASE_TEMPLATE("views may start anywhere in a buffer", M, BOTH_SPACES) {
  const auto padded = [](const auto& array) {
    auto plain = to_vector(array);
    plain.insert(plain.begin(), -7);
    plain.push_back(-7);
    return cusp::array1d<typename decltype(plain)::value_type, M>(plain);
  };
  const auto inner = [](auto& array) { return array.subarray(1, array.size() - 2); };
  for (const int order : {5, 5000}) {
    const auto T = tridiagonal(order);
    auto rows = padded(T.row_indices), columns = padded(T.column_indices);
    auto offsets = padded(cusp::csr_matrix<int, double, host>(T).row_offsets);
    auto values = padded(T.values), x = padded(host_array<double>(order, 1)), y = x, z = x;
    cusp::multiply(cusp::make_csr_matrix_view(order, order, T.num_entries, inner(offsets),
                                              inner(columns), inner(values)),
                   inner(x), inner(y));
    cusp::multiply(cusp::make_coo_matrix_view(order, order, T.num_entries, inner(rows),
                                              inner(columns), inner(values)),
                   inner(x), inner(z));
    host_array<double> expected(order);
    expected.front() = expected.back() = 1;
    CHECK(y == padded(expected));
    CHECK(z == padded(expected));
  }
}

TEST_CASE_TEMPLATE("a CSR view may cover some rows of larger arrays", M, BOTH_SPACES) {
  const cusp::csr_matrix<int, double, M> T = tridiagonal(9000);
  const cusp::array1d<double, M> x = cusp::random_array<double>(9000);
  cusp::array1d<double, M> whole(9000), part(3000);
  cusp::multiply(T, x, whole);
  cusp::multiply(cusp::make_csr_matrix_view(3000, 9000, 9000, T.row_offsets.subarray(2500, 3001),
                                            T.column_indices, T.values),
                 x, part);
  cusp::blas::axpy(whole.subarray(2500, 3000), part, -1);
  CHECK(cusp::blas::nrmmax(part) < 1e-15);
}

TEST_CASE_TEMPLATE("matrices and vectors may be computed views", M, BOTH_SPACES) {
  const cusp::counting_array<int> indices(3), offsets(4);
  const cusp::constant_array<double> twos(3, 2);
  cusp::array1d<double, M> y(3);
  cusp::multiply(cusp::make_csr_matrix_view(3, 3, 3, offsets, indices, twos), indices,
                 cusp::make_array1d_view(y.rbegin(), y.rend()));
  CHECK(holds(y, {4, 2, 0}));
  cusp::multiply(cusp::make_coo_matrix_view(3, 3, 3, indices, indices, twos), indices, y);
  CHECK(holds(y, {0, 2, 4}));
}

TEST_CASE_TEMPLATE("an operator is called, even if its call is not const", M, BOTH_SPACES) {
  counting_operator<M> A;
  cusp::array1d<double, M> x{1, 2}, y(2), longer(3);
  cusp::multiply(A, x, y);
  CHECK(holds(y, {3, 6}));
  CHECK_INVALID("x has 3", cusp::multiply(A, longer, y));
  CHECK(A.calls == 1);
  cusp::multiply(cusp::identity_operator<double, M>(), x, y);
  CHECK(x == y);
}
