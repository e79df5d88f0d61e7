#include "support/formats.h"

#include <cusp/format_utils.h>
#include <cusp/multiply.h>
#include <cusp/verify.h>

TEST_CASE_TEMPLATE("every format converts to every other in both spaces", M, BOTH_SPACES) {
  for (const host_coo& given : assorted_matrices()) {
    const auto expected = dense_of(given);
    for_each_format<M>([&](auto source) {
      static_assert(std::is_nothrow_move_constructible_v<decltype(source)>);
      if (!suits(source, given)) return;
      source = given;
      const auto check = [&](auto target) {
        if (!suits(target, given)) return;
        target = tridiagonal(3);
        target = source;
        CHECK((target.num_rows == given.num_rows && target.num_cols == given.num_cols));
        CHECK(dense_of_any(target) == expected);
        constexpr bool may_be_unsorted =
            std::is_same_v<typename decltype(source)::format, cusp::coo_format>;
        if (!may_be_unsorted) CHECK_NOTHROW(cusp::assert_is_valid_matrix(target));
      };
      for_each_format<host>(check);
      for_each_format<device>(check);
    });
  }
}

TEST_CASE_TEMPLATE("every format multiplies, folds and gives its diagonal", M, BOTH_SPACES) {
  random_engine random(11);
  for (const host_coo& given : assorted_matrices()) {
    const auto hx = small_values<double>(random, given.num_cols);
    const auto expected = reference_product(given, to_vector(hx));
    cusp::array1d<double, M> buffer(given.num_cols + 1), y(given.num_rows);
    auto x = buffer.subarray(1, given.num_cols);
    cusp::copy(hx, x);
    for_each_format<M>([&](auto A) {
      if (!suits(A, given)) return;
      A = given;
      y.assign(y.size(), std::nan(""));
      cusp::multiply(typename decltype(A)::const_view(A), x, y);
      CHECK(holds(y, expected));
      cusp::multiply(A, x, y, cusp::multiplies_value<double>(-1), thrust::multiplies<double>(),
                     thrust::plus<double>());
      CHECK(holds(y, std::vector<double>(y.size())));
    });
    for_each_sparse_format<M>([&](auto A) {
      if (!suits(A, given)) return;
      A = given;
      cusp::array1d<double, M> diagonal;
      cusp::extract_diagonal(A, diagonal);
      std::vector<double> wanted(std::min(A.num_rows, A.num_cols));
      for_each_stored(given, [&](int i, int j, double value) {
        wanted.empty() || i != j ? 0 : wanted[i] += value;
      });
      CHECK(holds(diagonal, wanted));
    });
  }
}

TEST_CASE_TEMPLATE("a COO view of any format is sorted and aliases its values", M, BOTH_SPACES) {
  const auto all = assorted_matrices();
  for (host_coo given : {all[3], all[4], all.back()}) {
    given.sort_by_row();
    for_each_sparse_format<M>([&](auto A) {
      if (!suits(A, given)) return;
      A = given;
      auto view = cusp::make_coo_matrix_view(A);
      CHECK(view.is_sorted_by_row());
      CHECK(dense_of(view) == dense_of(given));
      cusp::copy(cusp::constant_array<double>(view.num_entries, 0), view.values);
      CHECK(dense_of_any(A) == std::vector<double>(A.num_rows * A.num_cols));
    });
  }
}

TEST_CASE_TEMPLATE("DIA, ELL and HYB have the documented layout", M, BOTH_SPACES) {
  const auto given = from_triplets(3, 4, {{0, 0, 1}, {0, 3, 2}, {2, 1, 0}, {2, 2, 3}});
  const cusp::dia_matrix<int, double, M> D = given;
  CHECK(holds(D.diagonal_offsets, {-1, 0, 3}));
  CHECK((D.num_entries == 3 && D.values.pitch == 32));
  cusp::ell_matrix<int, double, M> E = given;
  CHECK(holds(E.column_indices.column(1), {3, E.invalid_index, 2}));
  CHECK((E.num_entries == 4 && E.values.pitch == 32));
  CHECK(cusp::csr_matrix<int, double, M>(E).num_entries == 3);
  E.resize(5, 5, 0, 2);
  CHECK(E.values.pitch == 5);
  CHECK(cusp::hyb_matrix<int, double, M>(given).coo.num_entries == 4);
  const cusp::hyb_matrix<int, double, M> H = assorted_matrices().back();
  CHECK((H.ell.values.num_cols == 2 && H.coo.num_entries == 45 * 5));

  const cusp::csr_matrix<int, double, M> C = given;
  const cusp::coo_matrix<int, double, M> T = given;
  CHECK(cusp::compute_max_entries_per_row(C.row_offsets) == 2);
  CHECK(cusp::compute_optimal_entries_per_row(C.row_offsets, 3, 1) == 2);
  CHECK(cusp::count_diagonals(3, 4, T.row_indices, T.column_indices) == 3);
}

TEST_CASE("an unsigned index keeps its padding and lower diagonals when it is widened") {
  const cusp::ell_matrix<unsigned, double, host> E = tridiagonal(4);
  const cusp::dia_matrix<unsigned, double, host> D = tridiagonal(4);
  CHECK(dense_of_any(cusp::ell_matrix<std::int64_t, double, host>(E)) == dense_of(tridiagonal(4)));
  CHECK(dense_of_any(cusp::dia_matrix<std::int64_t, double, host>(D)) == dense_of(tridiagonal(4)));
}

TEST_CASE_TEMPLATE("wasteful DIA and ELL are refused, and vectors convert", M, BOTH_SPACES) {
  std::vector<std::tuple<int, int, double>> row;
  row.reserve(50000);
  for (int j = 0; j < 50000; ++j) row.emplace_back(0, j, 1);
  const cusp::csr_matrix<int, double, M> arrow = from_triplets(50000, 50000, row);
  for_each_sparse_format<M>([&](auto A) {
    using format = typename decltype(A)::format;
    if constexpr (std::is_same_v<format, cusp::dia_format> ||
                  std::is_same_v<format, cusp::ell_format>) {
      A = tridiagonal(2);
      CHECK_FAILS(cusp::format_conversion_exception, "50000 x 50000 slots", A = arrow);
      CHECK(dense_of_any(A) == dense_of(tridiagonal(2)));
    }
  });
  cusp::array1d<double, M> x{0, 5, 0};
  const cusp::coo_matrix<int, double, M> column = x;
  CHECK(entries_of<double>(column) == entry_list<double>{{1, 0, 5}});
  cusp::convert(cusp::array2d<double, M>(1, 2, 7), x);
  CHECK(holds(x, {7, 7}));
  CHECK_FAILS(cusp::format_conversion_exception, "no vector",
              cusp::convert(cusp::array2d<double, M>(2, 2), x));
  const cusp::array2d<double, M, cusp::column_major> padded(2, 3, 1, 5);
  CHECK(std::get<1>(entries_of<double>(cusp::coo_matrix<int, double, M>(padded))[4]) == 1);
}

TEST_CASE_TEMPLATE("verify names what is wrong", M, BOTH_SPACES) {
  cusp::hyb_matrix<int, double, M> H = tridiagonal(3);
  CHECK(cusp::is_valid_matrix(H));
  H.coo.row_indices[0] = 2;
  CHECK_FAILS(cusp::format_exception, "falls after entry 0", cusp::assert_is_valid_matrix(H));
  cusp::ell_matrix<int, double, M> E = tridiagonal(3);
  E.column_indices(0, 0) = 3;
  std::ostringstream reason;
  CHECK_FALSE(cusp::is_valid_matrix(E, reason));
  CHECK(reason.str().find("out of range") != std::string::npos);
  CHECK_FALSE(cusp::is_valid_matrix(cusp::array2d<double, M>(2, 2, 0, 3)));
  CHECK_FALSE(cusp::is_valid_matrix(cusp::permutation_matrix<int, M>(3, host_array<int>{0, 2, 2})));
  CHECK_INVALID("2 and 3", cusp::assert_same_dimensions(host_array<int>(2), host_array<int>(2),
                                                        host_array<int>(3)));
}
