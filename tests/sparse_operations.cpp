#include <cusp/assemble.h>
#include <cusp/elementwise.h>
#include <cusp/multiply.h>
#include <cusp/transpose.h>

#include <array>

#include "support/brief.h"
#include "support/entries.h"
#include "support/formats.h"

namespace {

struct smallest {
  CUSP_HOST_DEVICE double operator()(double a, double b) { return a < b ? a : b; }
};

}  // namespace

TEST_CASE_TEMPLATE("transposes, sums and sparse products match a map of entries", M, BOTH_SPACES) {
  using csr = cusp::csr_matrix<int, double, M>;
  random_engine random(12);
  for (const host_coo& given : assorted_matrices()) {
    for_each_format<M>([&](auto A) {
      if (!suits(A, given)) return;
      A = given;
      cusp::transpose(A, A);
      CHECK(dense_of_any(A) == dense_of(flipped(given)));
    });
    const cusp::coo_matrix<int, double, M> At = flipped(given);
    csr C = tridiagonal(4);
    cusp::multiply(At, csr(given), C);
    CHECK(entries_of<double>(C) == reference_sparse_product(flipped(given), given));
    CHECK((C.num_rows == given.num_cols && C.num_cols == given.num_cols));

    host_coo other = shuffled(given, random);
    for (int& column : other.column_indices) column /= 2;
    C = given;
    cusp::subtract(C, cusp::hyb_matrix<int, double, M>(other), C);
    CHECK(entries_of<double>(C) == listed(summed(other, -1, summed(given)), false));
  }
}

TEST_CASE_TEMPLATE("products handle aliasing, empty factors and overflow", M, BOTH_SPACES) {
  using csr = cusp::csr_matrix<int, double, M>;
  const auto given = from_triplets(2, 2, {{0, 0, 1}, {0, 1, 2}, {1, 0, 3}, {1, 1, 4}});
  for_each_format<M>([&](auto A) {
    A = given;
    cusp::multiply(A, A, A);
    cusp::add(A, A, A);
    CHECK(dense_of_any(A) == std::vector<double>{14, 20, 30, 44});
  });
  csr C = given;
  cusp::multiply(csr(3, 0, 0), csr(0, 3, 0), C);
  CHECK((holds(C.row_offsets, {0, 0, 0, 0}) && C.num_cols == 3));
  CHECK_INVALID("cannot multiply", cusp::multiply(csr(2, 3, 0), csr(2, 3, 0), C));
  CHECK_INVALID("2 x 3 and 3 x 2", cusp::add(csr(2, 3, 0), csr(3, 2, 0), C));
  if (is_brief()) return;
  const csr column = cusp::array1d<double, M>(46341, 1);
  csr row;
  cusp::transpose(column, row);
  CHECK_INVALID("2147488281 entries", cusp::multiply(column, row, C));
}

TEST_CASE_TEMPLATE("sparse times dense is right for every width and layout", M, BOTH_SPACES) {
  const cusp::csr_matrix<int, double, M> A =
      from_triplets(3, 3, {{0, 0, 1}, {0, 2, 2}, {1, 1, 3}, {2, 0, 4}, {2, 2, 5}});
  for (const int width : {1, 2, 3, 4, 5, 6, 7, 8, 9, 33}) {
    cusp::array2d<double, host> B(3, width, 0, 40), expected(3, width);
    for (int j = 0; j < width; ++j) {
      for (int i = 0; i < 3; ++i) {
        B(i, j) = (j + 1) * (i + 1);
        expected(i, j) = (j + 1) * std::array{7, 6, 19}[i];
      }
    }
    cusp::array2d<double, M, cusp::column_major> by_columns = B;
    cusp::array2d<double, M> by_rows(3, width, 9, 35);
    cusp::multiply(A, by_columns, by_rows);
    CHECK(by_rows == expected);
    by_rows = B;
    cusp::multiply(A, by_rows, by_columns);
    CHECK(by_columns == expected);
  }
}

TEST_CASE_TEMPLATE("generalized products use the caller's functions", M, BOTH_SPACES) {
  const cusp::csr_matrix<int, double, M> A = from_triplets(3, 3, {{0, 1, 5}, {0, 2, 9}, {1, 2, 1}});
  cusp::array1d<double, M> distance{99, 1, 0}, next(3);
  cusp::generalized_spmv(A, distance, distance, next, thrust::plus<double>(), smallest());
  CHECK(holds(next, {6, 1, 0}));
  cusp::csr_matrix<int, double, M> C;
  cusp::multiply(A, A, C, cusp::constant_functor<double>(), thrust::plus<double>(), smallest());
  CHECK(entries_of<double>(C) == entry_list<double>{{0, 2, 6}});
  C = A;
  cusp::generalized_spgemm(A, A, C, cusp::plus_value<double>(1), thrust::plus<double>(),
                           smallest());
  CHECK(holds(C.values, {6, 6, 2}));
  cusp::elementwise(A, cusp::csr_matrix<int, double, M>(tridiagonal(3)), C,
                    thrust::multiplies<double>());
  CHECK(entries_of<double>(C) == entry_list<double>{{0, 1, -5}, {1, 2, -1}});
}

TEST_CASE_TEMPLATE("permutations act in CUSP's directions", M, BOTH_SPACES) {
  const cusp::permutation_matrix<int, M> P(3, std::vector<int>{2, 0, 1});
  cusp::array1d<double, M> x{10, 20, 30};
  cusp::multiply(P, x, x);
  CHECK(holds(x, {30, 10, 20}));
  cusp::multiply(x, P, x);
  CHECK(holds(x, {10, 20, 30}));
  cusp::csr_matrix<int, double, M> A = from_triplets(3, 3, {{0, 1, 7}}), B;
  cusp::multiply(P, A, B);
  CHECK(entries_of<double>(B) == entry_list<double>{{2, 1, 7}});
  cusp::multiply(A, P, B);
  CHECK(entries_of<double>(B) == entry_list<double>{{0, 0, 7}});
  P.symmetric_permute(A);
  CHECK(entries_of<double>(A) == entry_list<double>{{2, 0, 7}});
  B = P;
  CHECK(entries_of<double>(B) == entry_list<double>{{0, 2, 1}, {1, 0, 1}, {2, 1, 1}});
}

TEST_CASE_TEMPLATE("assembly sums triplets, and a plan refills them", M, BOTH_SPACES) {
  for (const host_coo& given : assorted_matrices()) {
    cusp::coo_matrix<int, double, M> T = given;
    for_each_format<M>([&](auto A) {
      if (!suits(A, given)) return;
      cusp::assemble(T.num_rows, T.num_cols, T.row_indices, T.column_indices, T.values, A);
      CHECK(dense_of_any(A) == dense_of(given));
    });
    const cusp::assembly_plan<int, M> plan(T.num_rows, T.num_cols, T.row_indices, T.column_indices);
    cusp::csr_matrix<int, double, M> A;
    plan.assemble(cusp::array1d<double, M>(T.num_entries), A);
    plan.refill(T.values, A);
    CHECK(entries_of<double>(A) == listed(summed(given)));
    CHECK_INVALID("pairs but", plan.refill(cusp::array1d<double, M>(T.num_entries + 1), A));
    A = tridiagonal(77);
    CHECK_INVALID("call assemble first", plan.refill(T.values, A));
  }
  const cusp::array1d<int, M> indices{0, 2};
  CHECK_INVALID("columns[1] is 2", cusp::assembly_plan<int, M>(3, 2, indices, indices));
}
