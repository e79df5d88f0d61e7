#include <cusp/any_operator.h>
#include <cusp/bsr_matrix.h>
#include <cusp/elementwise.h>
#include <cusp/gallery/elasticity.h>
#include <cusp/io/matrix_market.h>
#include <cusp/krylov/cg.h>
#include <cusp/optimize.h>
#include <cusp/precond/aggregation/smoothed_aggregation.h>
#include <cusp/precond/ainv.h>
#include <cusp/precond/block_jacobi.h>
#include <cusp/precond/chebyshev.h>
#include <cusp/precond/ic0.h>
#include <cusp/precond/ilu0.h>
#include <cusp/transpose.h>
#include <cusp/verify.h>

#include <sstream>

#include "support/brief.h"
#include "support/entries.h"
#include "support/formats.h"
#include "support/methods.h"

namespace {

using device_bsr = cusp::bsr_matrix<int, double, device>;

// Fills the blocks of a pattern by hand, and checks the product against the entries that they stand
// for.
template <class I, class V>
void check_block_pattern(const cusp::coo_matrix<I, V, host>& pattern, std::size_t size,
                         cusp::block_layout layout, random_engine& random) {
  const cusp::csr_matrix<I, V, host> rows = pattern;
  cusp::bsr_matrix<I, V, host> blocks(rows.num_rows * size, rows.num_cols * size, rows.num_entries,
                                      size);
  blocks.layout = layout;
  blocks.row_offsets = rows.row_offsets;
  blocks.column_indices = rows.column_indices;
  blocks.values = small_values<V>(random, blocks.num_entries);
  const auto x = small_values<V>(random, blocks.num_cols);
  std::vector<V> expected(blocks.num_rows);
  for (std::size_t k = 0; k < blocks.num_entries; ++k) {
    const std::size_t block = k / (size * size), major = k / size % size, minor = k % size;
    const bool by_rows = layout == cusp::block_layout::by_rows;
    expected[pattern.row_indices[block] * size + (by_rows ? major : minor)] +=
        blocks.values[k] * x[pattern.column_indices[block] * size + (by_rows ? minor : major)];
  }
  const cusp::bsr_matrix<I, V, device> A = blocks;
  device_array<V> y(A.num_rows, V(NAN));
  cusp::multiply(A, device_array<V>(x), y);
  CHECK(holds(y, expected));
  if (blocks.num_entries > 100000) return;
  CHECK(reference_product(cusp::coo_matrix<I, V, host>(A), to_vector(x)) == expected);
}

}  // namespace

TEST_CASE_TEMPLATE("BSR products are exact for any block size, layout and balance", T,
                   types<int, double>, types<std::int64_t, cusp::complex<float>>) {
  using I = typename T::index;
  using V = typename T::value;
  random_engine random(61);
  int kind = 0;
  for (const std::size_t size : {1, 2, 3, 4, 5, 6, 7, 11, 12, 16, 17, 40}) {
    CAPTURE(size);
    for (const auto layout : {cusp::block_layout::by_rows, cusp::block_layout::by_columns})
      check_block_pattern(random_matrix<I, V>(random, kind++ * 7 / 5, 1200 / size / size + 9), size,
                          layout, random);
  }
  // Rows that hold several chunks, in a matrix large enough for a thread block to take several
  // turns.
  for (const std::size_t size : {2, 5}) {
    const std::size_t rows = (is_brief() || !CUSP_DEVICE_IS_GPU ? 200000 : 4000000) / size / size;
    const auto lengths = [&](std::size_t i) {
      return i % (rows / 3) == 7 ? rows / 8 : below(random, 8);
    };
    const auto layout = size == 2 ? cusp::block_layout::by_rows : cusp::block_layout::by_columns;
    check_block_pattern(
        matrix_by_rows<I, V>(random, rows, 999, lengths, [&](auto...) { return random(); }), size,
        layout, random);
  }
}

TEST_CASE("BSR has cuSPARSE's layout, over the user's arrays too") {
  const auto given = from_triplets(4, 6, {{0, 5, 1}, {1, 0, 2}, {0, 1, 3}, {3, 2, 4}, {0, 1, 2}});
  device_bsr B(given, 2);
  CHECK((B.num_rows == 4 && B.num_cols == 6 && B.num_entries == 12 && B.num_blocks() == 3));
  CHECK(holds(B.row_offsets, {0, 2, 3}));
  CHECK(holds(B.column_indices, {0, 2, 1}));
  CHECK(holds(B.values, {0, 5, 2, 0, 0, 1, 0, 0, 0, 0, 4, 0}));
  CHECK(holds(device_bsr(B, 2, cusp::block_layout::by_columns).values,
              {0, 2, 5, 0, 0, 0, 1, 0, 0, 4, 0, 0}));
  CHECK(device_bsr(B, 1).num_blocks() == 12);

  auto view = cusp::make_bsr_matrix_view(4, 6, 3, 2, B.row_offsets, B.column_indices, B.values,
                                         cusp::block_layout::by_columns);
  view.values[1] = 7;
  device_array<double> y(4);
  cusp::multiply(view, device_array<double>{1, 2, 3, 4, 5, 6}, y);
  CHECK(holds(y, {4, 12, 16, 0}));
  CHECK((B.values[1] == 7 && device_bsr(view).layout == cusp::block_layout::by_columns));
  const device_bsr moved = std::move(B);
  CHECK((B.num_rows == 0 && moved.block_size == 2));  // NOLINT(bugprone-use-after-move)
}

TEST_CASE("BSR converts to and from every format, and keeps its block size") {
  for (host_coo given : assorted_matrices()) {
    given.num_rows += (3 - given.num_rows % 3) % 3;
    given.num_cols += (3 - given.num_cols % 3) % 3;
    device_bsr B(tridiagonal(3), 3);
    for_each_format<device>([&](auto other) {
      if (!suits(other, given)) return;
      B = other = given;
      CHECK((B.block_size == 3 && cusp::is_valid_matrix(B)));
      other = B;
      CHECK(dense_of_any(other) == dense_of(given));
    });
    CHECK(dense_of_any(cusp::bsr_matrix<std::int64_t, double, host>(B)) == dense_of(given));
  }
}

TEST_CASE("BSR refuses shapes and arrays that do not fit, and changes nothing") {
  CHECK_INVALID("block size of 3 does not divide the shape 4 x 4", device_bsr(tridiagonal(4), 3));
  CHECK_INVALID("block size is 0", device_bsr(tridiagonal(4), 0));
  CHECK_INVALID("does not divide", device_bsr(4, 5, 1, 2));
  device_bsr B(tridiagonal(4), 2);
  CHECK_INVALID("does not divide", B = tridiagonal(5));
  CHECK(dense_of_any(B) == dense_of(tridiagonal(4)));
  device_array<double> x(4), b(4, 1);
  B.column_indices[1] = 2;
  CHECK_FAILS(cusp::format_exception, "column_indices[1] is 2", cusp::assert_is_valid_matrix(B));
  CHECK_FAILS(cusp::format_exception, "column_indices[1] is 2", host_coo{B});
  CHECK_FAILS(cusp::format_exception, "column_indices[1] is 2", cusp::krylov::cr(B, x, b));
  B.values.resize(15);
  CHECK_INVALID("values has 15 elements, but 4 blocks need 16", cusp::multiply(B, b, x));
}

TEST_CASE("sparse operations take BSR, and an empty result takes its blocks") {
  random_engine random(62);
  const auto given = random_general<double>(random, 30);
  const device_bsr A(given, 3);
  device_bsr square, sum, transposed, read(A);
  cusp::multiply(A, A, square);
  cusp::add(A, A, sum);
  cusp::transpose(A, transposed);
  CHECK((square.block_size == 3 && sum.block_size == 3 && transposed.block_size == 3));
  const auto dense_from = [](const entry_list<double>& entries) {
    std::vector<double> dense(900);
    for (const auto& [i, j, value] : entries) dense[30 * i + j] = value;
    return dense;
  };
  CHECK(dense_of_any(square) == dense_from(reference_sparse_product(given, given)));
  CHECK(dense_of_any(sum) == dense_from(listed(summed(given, 2))));
  CHECK(dense_of_any(transposed) == dense_of(adjoint_of(given)));
  std::stringstream file;
  cusp::io::write_matrix_market_stream(transposed, file);
  cusp::io::read_matrix_market_stream(read, file);
  CHECK((read.block_size == 3 && read.values == transposed.values));

  const cusp::array2d<double, device> identity = cusp::permutation_matrix<int, host>(30);
  cusp::array2d<double, device> dense(30, 30);
  cusp::multiply(A, identity, dense);
  CHECK(dense_of_any(dense) == dense_of(given));
  const auto x = small_values<double>(random, 30);
  device_array<double> y(30);
  cusp::multiply(cusp::optimize(A), device_array<double>(x), y);
  CHECK(holds(y, reference_product(given, to_vector(x))));
  cusp::multiply(A, device_array<double>(x), y, cusp::multiplies_value<double>(-1),
                 thrust::multiplies<double>(), thrust::plus<double>());
  CHECK(holds(y, std::vector<double>(30)));
}

TEST_CASE("every solver and preconditioner takes BSR") {
  namespace precond = cusp::precond;
  host_coo given;
  cusp::array2d<double, host> coordinates;
  cusp::gallery::elasticity(given, coordinates, 3, 3, 3);
  const device_bsr A(given, 3);
  const device_array<double> b = cusp::random_array<double>(A.num_rows, 3);
  const auto solves = [&](auto solve) {
    device_array<double> x(A.num_rows);
    cusp::monitor<double> monitor(b, 3000, 1e-8);
    solve(x, monitor);
    return reference_residual(given, x, b) <= 10 * monitor.tolerance();
  };
  const cusp::identity_operator<double, cusp::any_memory> none;
  for (const method m : every_method) {
    CAPTURE(m);
    CHECK(
        solves([&](auto& x, auto& monitor) { solve_by(m, device(), A, A, x, b, monitor, none); }));
  }
  using held = cusp::any_operator<double, device>;
  for (const held& M :
       {held(precond::diagonal<double, device>(A)),
        held(precond::block_jacobi<double, device>(A, 3)),
        held(precond::chebyshev<double, device>(A)), held(precond::ilu0<double, device>(A)),
        held(precond::ic0<double, device>(A)), held(precond::bridson_ainv<double, device>(A)),
        held(precond::aggregation::smoothed_aggregation<int, double, device>(A))}) {
    CHECK(solves([&](auto& x, auto& monitor) { cusp::krylov::cg(A, x, b, monitor, M); }));
  }
}
