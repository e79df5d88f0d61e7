#include <cusp/elementwise.h>
#include <cusp/spgemm_plan.h>

#include "support/brief.h"
#include "support/entries.h"

namespace {

template <class I, class V>
void check_sparse_product(cusp::coo_matrix<I, V, host> a, cusp::coo_matrix<I, V, host> b,
                          random_engine& random) {
  cusp::csr_matrix<I, V, device> A = a, B = b, C, planned;
  cusp::multiply(A, B, C);
  CHECK((entries_of<V>(C) == reference_sparse_product(a, b)));
  if (is_brief()) return;

  const cusp::spgemm_plan<I, device> plan(A, B);
  CHECK(plan.num_entries() == C.num_entries);
  A.values = cusp::random_array<V>(A.num_entries, random());
  cusp::multiply(A, B, C);
  plan.multiply(A, B, planned);
  CHECK((entries_of<V>(planned) == entries_of<V>(C)));
}

}  // namespace

TEST_CASE_TEMPLATE("sparse products of every bin match a map of entries", T, EVERY_TYPE) {
  using I = typename T::index;
  using V = typename T::value;
  random_engine random(41);
  const auto anywhere = [&](std::size_t, std::size_t) { return random(); };
  const auto spread = [&](int most_bits) {
    return [&random, most_bits](std::size_t) {
      return below(random, 1 + (std::size_t{1} << below(random, most_bits + 1)));
    };
  };
  // Few columns collide, and many need several windows, the large table, or expansion.
  for (const std::size_t columns : {1UL, 50UL, 3000UL, 600000UL, 3000000UL, 1UL << 27, 1UL << 30}) {
    CAPTURE(columns);
    auto a = matrix_by_rows<I, V>(random, 70, 300, spread(6), anywhere);
    auto b = matrix_by_rows<I, V>(random, 300, columns, spread(columns > 50 ? 10 : 4), anywhere);
    if (columns != 3000) b.sort_by_row_and_column();
    check_sparse_product(a, b, random);
  }
  const auto one_giant = [](std::size_t i) { return i == 5 || i == 90 ? 9000 : i % 9; };
  check_sparse_product(matrix_by_rows<I, V>(random, 200, 5000, one_giant, anywhere),
                       matrix_by_rows<I, V>(random, 5000, 4000, spread(3), anywhere), random);
  check_sparse_product(matrix_by_rows<I, V>(random, 40, 2000, spread(11), anywhere),
                       matrix_by_rows<I, V>(random, 2000, 9000, spread(3), anywhere), random);
}

TEST_CASE_TEMPLATE("sparse products of bands, blocks and short rows match a map of entries", T,
                   types<int, double>, types<std::int64_t, cusp::complex<double>>) {
  using I = typename T::index;
  using V = typename T::value;
  random_engine random(44);
  // These lie on both sides of the most terms in a tiny row, and of each width of a group of lanes.
  for (const std::size_t width : {1, 2, 3, 5, 8, 9, 15, 27, 70}) {
    CAPTURE(width);
    const auto band = [&](std::size_t length, std::size_t node) {
      auto A = matrix_by_rows<I, V>(
          random, 201, 201, [=](std::size_t i) { return i / node % 17 == 3 ? 0 : length; },
          [=](std::size_t i, std::size_t k) { return i / node * node + k + k / 3 * 5; });
      A.sort_by_row_and_column();
      return A;
    };
    check_sparse_product(band(width, 1), band(width, 1), random);
    check_sparse_product(band(width < 27 ? 40 : 5, 3), band(width, 3), random);
  }
}

TEST_CASE_TEMPLATE("products of long rows by short ones match a map of entries", T, EVERY_TYPE) {
  using I = typename T::index;
  using V = typename T::value;
  random_engine random(52);
  const auto anywhere = [&](std::size_t, std::size_t) { return random(); };
  // The GPU's tables hold all rows' columns, or overflow, or meet a repeated column or a long row.
  for (const std::size_t columns : {20, 90, 180, 5000}) {
    for (const std::size_t width : {7, 19}) {
      for (const int flaw : {0, 1, 2}) {
        CAPTURE(columns);
        CAPTURE(width);
        CAPTURE(flaw);
        const auto a = matrix_by_rows<I, V>(
            random, 45, 100,
            [&](std::size_t i) { return flaw == 1 && i == 40 ? 600 : below(random, 50); },
            anywhere);
        auto b = matrix_by_rows<I, V>(
            random, 100, columns, [&](std::size_t) { return below(random, width); },
            [&](std::size_t i, std::size_t k) { return i * 53 + (flaw == 2 ? k / 2 : k); });
        b.sort_by_row_and_column();
        check_sparse_product(a, b, random);
      }
    }
  }
}

TEST_CASE("rows with millions of terms, or one column many times, give exact products") {
  using csr = cusp::csr_matrix<int, double, device>;
  random_engine random(49);
  const auto anywhere = [&](std::size_t, std::size_t) { return random(); };
  const auto check = [&](const auto& a, const auto& b) {
    csr C, planned;
    cusp::multiply(csr(a), csr(b), C);
    const auto x = to_vector(small_values<double>(random, b.num_cols));
    const cusp::coo_matrix<int, double, host> found = C;
    CHECK(reference_product(found, x) == reference_product(a, reference_product(b, x)));
    CHECK(entries_of<double>(found) == listed(summed(found)));
    cusp::spgemm_plan<int, device>(csr(a), csr(b)).multiply(csr(a), csr(b), planned);
    CHECK(planned.values == C.values);
  };
  const std::size_t length = is_brief() ? 300 : 8000;
  check(matrix_by_rows<int, double>(
            random, 50, 40, [&](std::size_t i) { return i == 9 ? length : i % 7; }, anywhere),
        matrix_by_rows<int, double>(random, 40, 3000, [](std::size_t) { return 400; }, anywhere));
  check(matrix_by_rows<int, double>(
            random, 9, 3, [](std::size_t i) { return i; }, anywhere),
        matrix_by_rows<int, double>(
            random, 3, 5, [&](std::size_t i) { return i == 1 ? 9 * length : 4; },
            [](std::size_t, std::size_t k) { return k == 0 ? 0 : 3; }));
}

TEST_CASE_TEMPLATE("sums of long, empty and repeating rows match a map of entries", T,
                   types<int, double>, types<std::int64_t, cusp::complex<double>>) {
  using I = typename T::index;
  using V = typename T::value;
  random_engine random(42);
  for (int kind = 0; kind < 12; ++kind) {
    auto a = random_matrix<I, V>(random, kind, 400);
    const auto lengths = random_row_lengths(random, kind / 2, 400);
    auto b = matrix_by_rows<I, V>(
        random, a.num_rows, a.num_cols, [&](std::size_t i) { return lengths[i % lengths.size()]; },
        [&](std::size_t, std::size_t) { return random(); });
    if (kind % 3 != 0) {
      a.sort_by_row_and_column();
      b.sort_by_row_and_column();
    }
    cusp::csr_matrix<I, V, device> A = a, B = b, C;
    cusp::subtract(A, B, C);
    CHECK((entries_of<V>(C) == listed(summed(b, -1, summed(a)), false)));
  }
}

TEST_CASE("a product's plan refuses another pattern and leaves the result alone") {
  using csr = cusp::csr_matrix<int, double, device>;
  csr A = tridiagonal(4), C;
  const cusp::spgemm_plan<int, device> plan(A, A);
  plan.multiply(A, A, C);
  CHECK(entries_of<double>(C) == reference_sparse_product(tridiagonal(4), tridiagonal(4)));
  csr moved = A;
  moved.column_indices[1] = 3;
  CHECK_INVALID("B has its entries in other places", plan.multiply(A, moved, C));
  CHECK_INVALID("A was 4 x 4 with 10 entries", plan.multiply(csr(tridiagonal(5)), A, C));
  plan.multiply(A, A, A);
  CHECK(entries_of<double>(A) == entries_of<double>(C));
  cusp::spgemm_plan<int, device>().multiply(csr(), csr(), C);
  CHECK(holds(C.row_offsets, {0}));
}
