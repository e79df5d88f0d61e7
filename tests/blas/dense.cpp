#include <cusp/blas.h>

#include "support/matrices.h"

namespace {

template <class V, class Formula>
cusp::array2d<V, host> by_formula(std::size_t rows, std::size_t columns, Formula formula) {
  cusp::array2d<V, host> A(rows, columns);
  for (std::size_t k = 0; k < rows * columns; ++k)
    A(k / columns, k % columns) = formula(k / columns, k % columns);
  return A;
}

template <class V, class M, class In, class Out>
void check_dense_blas() {
  constexpr std::size_t n = 4, m = 3;
  random_engine random(15);
  const auto draw = [&](std::size_t, std::size_t) { return small_value<V>(random); };
  auto square = by_formula<V>(n, n, draw);
  for (std::size_t i = 0; i < n; ++i) square(i, i) = 1;
  const auto left = by_formula<V>(n, m, draw), right = by_formula<V>(n, m, draw);
  const auto symmetric =
      by_formula<V>(n, n, [&](auto i, auto j) { return square(std::min(i, j), std::max(i, j)); });
  const auto upper =
      by_formula<V>(n, n, [&](auto i, auto j) { return i <= j ? square(i, j) : V{}; });
  const auto times = [](const auto& X, const auto& Y, std::size_t i, std::size_t j) {
    V sum{};
    for (std::size_t k = 0; k < X.num_cols; ++k) sum += X(i, k) * Y(k, j);
    return sum;
  };
  const V alpha(2), beta(-1);
  cusp::array2d<V, M, In> A(n, n, V(9), 6), B(n, m, V(9), 5);
  cusp::array2d<V, M, Out> C(n, m, V(9), 7), S(n, n, V(9), 5);
  A = square;
  B = left;

  const auto check_product = [&](const auto& factor, auto on_matrix, auto on_vector) {
    const auto expected = by_formula<V>(n, m, [&](auto i, auto j) {
      return alpha * times(factor, left, i, j) + beta * right(i, j);
    });
    C = right;
    on_matrix();
    CHECK(C == expected);
    C = right;
    on_vector();
    CHECK(C.column(1) == expected.column(1));
  };
  check_product(
      square, [&] { cusp::blas::gemm(A, B, C, alpha, beta); },
      [&] { cusp::blas::gemv(A, B.column(1), C.column(1), alpha, beta); });
  check_product(
      symmetric, [&] { cusp::blas::symm(A, B, C, alpha, beta); },
      [&] { cusp::blas::symv(A, B.column(1), C.column(1), alpha, beta); });

  C = left;
  cusp::blas::trmm(A, C, alpha);
  CHECK(C == by_formula<V>(n, m, [&](auto i, auto j) { return alpha * times(upper, left, i, j); }));
  cusp::blas::trsm(A, C, V(0.5));
  cusp::blas::trmv(A, C.column(0));
  CHECK(V(C(0, 0)) == times(upper, left, 0, 0));
  cusp::blas::trsv(A, C.column(0));
  CHECK(C == left);

  const auto check_upper = [&](auto formula) {
    CHECK(S == by_formula<V>(
                   n, n, [&](auto i, auto j) { return i <= j ? formula(i, j) : square(i, j); }));
    S = square;
  };
  S = square;
  C = right;
  cusp::blas::syrk(B, S, alpha, beta);
  check_upper(
      [&](auto i, auto j) { return alpha * times(left, left.T(), i, j) + beta * square(i, j); });
  cusp::blas::syr2k(B, C, S, alpha);
  check_upper([&](auto i, auto j) {
    return alpha * (times(left, right.T(), i, j) + times(right, left.T(), i, j));
  });
  cusp::blas::syr(B.column(0), S, alpha);
  check_upper([&](auto i, auto j) { return square(i, j) + alpha * left(i, 0) * left(j, 0); });
  cusp::blas::ger(B.column(0), B.row(1), C, alpha);
  CHECK(C == by_formula<V>(n, m, [&](auto i, auto j) {
          return right(i, j) + alpha * left(i, 0) * left(1, j);
        }));
  cusp::blas::gemm(S, S, S);
  CHECK(S == by_formula<V>(n, n, [&](auto i, auto j) { return times(square, square, i, j); }));
  CHECK_INVALID("do not fit", cusp::blas::gemm(B, A, C));
  CHECK_INVALID("do not fit", cusp::blas::gemv(B, B.column(0), C.column(0)));
}

}  // namespace

TEST_CASE_TEMPLATE("levels 2 and 3 match loops, for each orientation and with padding", M,
                   BOTH_SPACES) {
  check_dense_blas<double, M, cusp::row_major, cusp::row_major>();
  check_dense_blas<double, M, cusp::column_major, cusp::column_major>();
  check_dense_blas<double, M, cusp::row_major, cusp::column_major>();
  check_dense_blas<cusp::complex<float>, M, cusp::column_major, cusp::row_major>();
}
