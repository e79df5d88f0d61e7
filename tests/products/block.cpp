#include <cusp/multiply.h>

#include "support/entries.h"
#include "support/formats.h"

namespace {

// Both dense matrices lie inside larger arrays, `shift` elements in, with `padding` on each line.
template <class From, class To, class Matrix, class Coo>
void check_block_product(const Matrix& A, const Coo& given, std::size_t width, std::size_t shift,
                         std::size_t padding, random_engine& random) {
  using V = typename Matrix::value_type;
  const auto inside = [&](auto& room, std::size_t rows, auto orientation) {
    const bool by_rows = std::is_same_v<decltype(orientation), cusp::row_major>;
    const std::size_t pitch = (by_rows ? width : rows) + padding,
                      size = pitch * (by_rows ? rows : width);
    if (room.empty()) room = small_values<V>(random, shift + size + 1);
    return cusp::make_array2d_view(rows, width, pitch, room.subarray(shift, size), orientation);
  };
  host_array<V> from, expected;
  const auto x = inside(from, A.num_cols, From());
  auto y = inside(expected, A.num_rows, To());
  device_array<V> device_from = from, found = expected;
  for (std::size_t j = 0; j < width; ++j) {
    for (std::size_t i = 0; i < A.num_rows; ++i) y(i, j) = 0;
    for_each_stored(given, [&](auto i, auto k, V value) { y(i, j) += value * x(k, j); });
  }
  cusp::multiply(A, inside(device_from, A.num_cols, From()), inside(found, A.num_rows, To()));
  CHECK((to_vector(found) == to_vector(expected)));
}

}  // namespace

TEST_CASE("many long rows, which the GPU takes in parts, give an exact block product") {
  random_engine random(50);
  const auto given = matrix_by_rows<int, double>(
      random, 4100, 900, [&](std::size_t i) { return i == 9 ? 5000 : below(random, 900); },
      [&](std::size_t, std::size_t) { return random(); });
  check_block_product<cusp::row_major, cusp::row_major>(
      cusp::csr_matrix<int, double, device>(given), given, 14, 0, 0, random);
}

TEST_CASE_TEMPLATE("CSR times a block is right for any width, layout and pitch", T, EVERY_TYPE) {
  random_engine random(43);
  int kind = 0;
  for (const std::size_t width : {1, 2, 3, 4, 6, 8, 16, 19, 32, 64, 70, 132}) {
    CAPTURE(width);
    const auto given =
        random_matrix<typename T::index, typename T::value>(random, kind++ * 5 / 3, 300);
    const cusp::csr_matrix<typename T::index, typename T::value, device> A = given;
    check_block_product<cusp::row_major, cusp::row_major>(A, given, width, 0, 4 * below(random, 2),
                                                          random);
    check_block_product<cusp::row_major, cusp::column_major>(A, given, width, 1, 0, random);
    check_block_product<cusp::column_major, cusp::row_major>(A, given, width, 0, 3, random);
  }
}

TEST_CASE("every format multiplies a block, which may be the result too") {
  random_engine random(44);
  for (const host_coo& given : assorted_matrices()) {
    for_each_sparse_format<device>([&](auto A) {
      if (!suits(A, given)) return;
      A = given;
      check_block_product<cusp::column_major, cusp::row_major>(A, given, 11, 0, 1, random);
    });
  }
  cusp::array2d<double, device> X(3, 70, 1);
  cusp::multiply(cusp::csr_matrix<int, double, device>(tridiagonal(3)), X, X);
  CHECK((holds(X.column(0), {1, 0, 1}) && holds(X.column(69), {1, 0, 1})));
}
