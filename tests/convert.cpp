#include <cusp/convert.h>
#include <cusp/format_utils.h>

#include "support/matrices.h"

TEST_CASE_TEMPLATE("COO and CSR convert across spaces and types in order", M, BOTH_SPACES) {
  random_engine random(3);
  cusp::csr_matrix<std::int64_t, float, device> reused;
  for (int kind = 0; kind < 18; ++kind) {
    const auto given = random_matrix<int, double>(random, kind, kind < 6 ? 10 : 5000);
    const auto expected = entries_of<double>(given);
    const cusp::coo_matrix<int, double, M> A = given;
    const cusp::csr_matrix<int, double, M> B = A;
    reused = A;
    const cusp::coo_matrix<unsigned, cusp::complex<double>, host> C = B;
    CHECK(entries_of<double>(B) == expected);
    CHECK(entries_of<double>(reused) == expected);
    CHECK(entries_of<cusp::complex<double>>(C) == entries_of<cusp::complex<double>>(given));
    CHECK((reused.num_rows == A.num_rows && reused.num_cols == A.num_cols &&
           reused.num_entries == A.num_entries));

    const cusp::csr_matrix<int, double, M> from_unsorted(
        cusp::coo_matrix<int, double, M>(shuffled(given, random)));
    auto found = entries_of<double>(from_unsorted), wanted = expected;
    std::sort(found.begin(), found.end());
    std::sort(wanted.begin(), wanted.end());
    CHECK(found == wanted);
  }
}

TEST_CASE_TEMPLATE("empty matrices convert into outputs that hold old data", M, BOTH_SPACES) {
  for (const auto& [rows, columns] : {std::pair(0U, 0U), {0U, 3U}, {3U, 0U}, {3U, 3U}}) {
    cusp::csr_matrix<int, double, M> B = tridiagonal(5);
    cusp::coo_matrix<int, double, M> C = B;
    B = cusp::coo_matrix<int, double, M>(rows, columns, 0);
    C = B;
    CHECK(holds(B.row_offsets, std::vector<int>(rows + 1)));
    CHECK((C.num_rows == rows && C.num_cols == columns && C.num_entries == 0 && C.values.empty()));
  }
  CHECK(cusp::coo_matrix<int, double, M>(cusp::csr_matrix<int, double, M>()).num_rows == 0);
}

TEST_CASE_TEMPLATE("offsets are right around empty rows", M, BOTH_SPACES) {
  const cusp::array1d<int, M> rows{1, 3};
  cusp::array1d<int, M> offsets(7, 9), back(2);
  cusp::indices_to_offsets(rows, offsets);
  CHECK(holds(offsets, {0, 0, 1, 1, 2, 2, 2}));
  cusp::offsets_to_indices(offsets, back);
  CHECK(back == rows);
  CHECK_INVALID("end at 2", cusp::offsets_to_indices(offsets, back.subarray(0, 1)));
  CHECK_INVALID("must be sorted", cusp::indices_to_offsets(cusp::array1d<int, M>{3, 1}, offsets));
  CHECK_INVALID("indices[1] is 3", cusp::indices_to_offsets(rows, offsets.subarray(0, 4)));
}

TEST_CASE_TEMPLATE("a refused conversion names its cause and changes nothing", M, BOTH_SPACES) {
  cusp::csr_matrix<int, double, M> B = tridiagonal(2);
  cusp::coo_matrix<int, double, M> A = from_triplets(2, 2, {{0, 0, 1}, {2, 1, 1}});
  CHECK_FAILS(cusp::format_exception, "row_indices[1] is 2", B = A);
  A.values.pop_back();
  CHECK_INVALID("values has 1 elements", B = A);
  using wide = cusp::coo_matrix<std::int64_t, double, M>;
  CHECK_FAILS(cusp::format_conversion_exception, "32-bit", B = wide(2, 3000000000, 0));
  CHECK_FAILS(cusp::format_conversion_exception, "32-bit", A = wide(3000000000, 2, 0));
  CHECK_INVALID("32-bit", B.resize(2, 2, 3000000000));
  auto view = cusp::make_csr_matrix_view(B);
  CHECK_FAILS(cusp::not_implemented_exception, "cannot hold 5",
              cusp::convert(from_triplets(1, 1, std::vector(5, std::tuple(0, 0, 1.0))), view));
  CHECK(dense_of(B) == std::vector<double>{2, -1, -1, 2});

  B.row_offsets[1] = 5;
  CHECK_FAILS(cusp::format_exception, "falls after row 1", A = B);
  B.row_offsets[2] = 6;
  CHECK_FAILS(cusp::format_exception, "ends at 6", A = B);
}

TEST_CASE_TEMPLATE("matrix views alias their matrix", M, BOTH_SPACES) {
  cusp::csr_matrix<int, double, M> A = tridiagonal(2), other;
  typename cusp::csr_matrix<int, double, M>::view view(A);
  view.values[1] = 7;
  const typename cusp::csr_matrix<int, double, M>::const_view read_only(view);
  CHECK(dense_of(read_only) == std::vector<double>{2, 7, -1, 2});
  view.resize(1, 2, 2);
  other = view;
  A.swap(other);
  CHECK(dense_of(A) == std::vector<double>{2, 7});
  CHECK(other.num_rows == 2);
}

TEST_CASE_TEMPLATE("extract_diagonal adds duplicates and fills gaps", M, BOTH_SPACES) {
  random_engine random(4);
  for (int kind = 0; kind < 18; ++kind) {
    const auto given = random_matrix<int, double>(random, kind, kind < 12 ? 6 : 3000);
    std::vector<double> expected(std::min(given.num_rows, given.num_cols));
    for_each_stored(given, [&](auto row, auto column, double value) {
      if (row == column) expected[row] += value;
    });
    cusp::array1d<double, M> diagonal(3, 9);
    cusp::extract_diagonal(cusp::csr_matrix<int, double, M>(given), diagonal);
    CHECK(holds(diagonal, expected));
    cusp::extract_diagonal(cusp::coo_matrix<int, double, M>(shuffled(given, random)), diagonal);
    CHECK(holds(diagonal, expected));
  }
}
