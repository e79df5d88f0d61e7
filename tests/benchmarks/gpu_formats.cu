// The other formats, transposing, sorting and assembly on the GPU, against cuSPARSE.
#include <cusp/assemble.h>
#include <cusp/dia_matrix.h>
#include <cusp/hyb_matrix.h>
#include <cusp/multiply.h>
#include <cusp/transpose.h>

#include "vendor.cuh"

namespace bench {
namespace {

using triplets = cusp::coo_matrix<int, double, cusp::device_memory>;

template <class Format>
row time_format(const std::string& kind, matrix& A, int bytes_per_slot) {
  const Format B = A;
  array<double> x = cusp::random_array<double>(A.num_cols, 1), y(A.num_rows), expected(A.num_rows);
  poison(y);
  const auto vendor = fastest_vendor_product(A, x, expected);
  const timing time =
      take_turns(5, timed(9, std::ref(*vendor)), timed(9, [&] { cusp::multiply(B, x, y); }));
  require_same(kind, y, expected, 1e-12);
  std::size_t slots = 0;
  if constexpr (!std::is_same_v<typename Format::format, cusp::hyb_format>)
    slots = B.values.num_entries;
  return {kind, time, slots == 0 ? 0 : 1.0 * bytes_per_slot * slots + 16.0 * A.num_rows};
}

// cuSPARSE transposes only CSR, so for COO it compresses the rows first and expands them after.
template <class Format>
row time_transpose(const std::string& kind, matrix A) {
  const Format given = A;
  Format ours;
  matrix theirs(A.num_cols, A.num_rows, A.num_entries);
  array<int> their_rows(A.num_entries);
  const auto call = [&](auto function, auto last) {
    check(function(cusparse(), A.num_rows, A.num_cols, A.num_entries, raw(A.values),
                   raw(A.row_offsets), raw(A.column_indices), raw(theirs.values),
                   raw(theirs.row_offsets), raw(theirs.column_indices), CUDA_R_64F,
                   CUSPARSE_ACTION_NUMERIC, CUSPARSE_INDEX_BASE_ZERO, CUSPARSE_CSR2CSC_ALG1, last));
  };
  std::size_t bytes = 0;
  call(cusparseCsr2cscEx2_bufferSize, &bytes);
  array<char> buffer(bytes);
  constexpr bool is_coo = std::is_same_v<Format, triplets>;
  const auto vendor = [&] {
    if constexpr (is_coo)
      check(cusparseXcoo2csr(cusparse(), raw(given.row_indices), A.num_entries, A.num_rows,
                             raw(A.row_offsets), CUSPARSE_INDEX_BASE_ZERO));
    call(cusparseCsr2cscEx2, raw(buffer));
    if constexpr (is_coo)
      check(cusparseXcsr2coo(cusparse(), raw(theirs.row_offsets), A.num_entries, A.num_cols,
                             raw(their_rows), CUSPARSE_INDEX_BASE_ZERO));
  };
  const timing time =
      take_turns(3, timed(3, vendor), timed(3, [&] { cusp::transpose(given, ours); }));
  const bool is_same =
      cusp::detail::row_array(ours) == (is_coo ? their_rows : theirs.row_offsets) &&
      ours.column_indices == theirs.column_indices && ours.values == theirs.values;
  require_close(kind + "'s transpose", is_same ? 0 : 1, 0);
  return {kind, time, 0};
}

triplets shuffled(triplets T) {
  const auto shuffle = [](auto& x) {
    cusp::stable_sort_by_key(array<unsigned>(cusp::random_array<unsigned>(x.size())), x);
  };
  shuffle(T.row_indices);
  shuffle(T.column_indices);
  shuffle(T.values);
  return T;
}

// Both sides start by copying the shuffled indices, and end with sorted values too.
row time_sort(const std::string& kind, const triplets& given) {
  triplets ours = given, theirs = given;
  const auto n = static_cast<int>(given.num_entries);
  std::size_t bytes = 0;
  check(cusparseXcoosort_bufferSizeExt(cusparse(), given.num_rows, given.num_cols, n,
                                       raw(theirs.row_indices), raw(theirs.column_indices),
                                       &bytes));
  array<char> buffer(bytes);
  array<int> order(n);
  const auto vendor = [&] {
    cusp::copy(given.row_indices, theirs.row_indices);
    cusp::copy(given.column_indices, theirs.column_indices);
    cusp::copy(cusp::counting_array<int>(n), order);
    check(cusparseXcoosortByRow(cusparse(), given.num_rows, given.num_cols, n,
                                raw(theirs.row_indices), raw(theirs.column_indices), raw(order),
                                raw(buffer)));
    cusp::detail::copy_elements(context(), cusp::detail::gathered(given.values, order),
                                theirs.values);
  };
  const timing time = take_turns(3, timed(3, vendor), timed(3, [&] {
                                   cusp::copy(given, ours);
                                   ours.sort_by_row_and_column();
                                 }));
  require_close(kind + "'s sort",
                ours.row_indices == theirs.row_indices &&
                        ours.column_indices == theirs.column_indices && ours.values == theirs.values
                    ? 0
                    : 1,
                0);
  return {kind, time, 0};
}

row time_refill(const std::string& name, const triplets& T) {
  const cusp::assembly_plan<int, cusp::device_memory> plan(T.num_rows, T.num_cols, T.row_indices,
                                                           T.column_indices);
  matrix afresh, refilled;
  plan.assemble(T.values, refilled);
  poison(refilled.values);
  const timing time = take_turns(3,
                                 timed(1,
                                       [&] {
                                         cusp::assemble(T.num_rows, T.num_cols, T.row_indices,
                                                        T.column_indices, T.values, afresh);
                                       }),
                                 timed(3, [&] { plan.refill(T.values, refilled); }));
  require_same(name, refilled.values, afresh.values, 0);
  require_close(name, std::abs(cusp::blas::nrm1(refilled.values) / cusp::blas::nrm1(T.values) - 1),
                1e-12);
  return {name, time, 0};
}

triplets finite_elements(const options& o) {
  const auto side = static_cast<int>(128 * std::cbrt(o.size)), cubes = side - 1;
  triplets T = entries_of(hexahedra_pattern{side}, cubes * cubes * cubes, side * side * side,
                          side * side * side);
  T.values = cusp::random_array<double>(T.num_entries, o.seed);
  return T;
}

}  // namespace

void gpu_formats(const options& o, results& out) {
  using space = cusp::device_memory;
  const double stream = streaming_bandwidth();
  table dia{"SpMV, DIA", "cuSPARSE", stream}, ell{"SpMV, ELL", "cuSPARSE", stream},
      hyb{"SpMV, HYB", "cuSPARSE"};
  table transpose{"Transpose, CSR", "cuSPARSE"}, transpose_coo{"Transpose, COO", "cuSPARSE"},
      sort{"Sort, shuffled COO", "cuSPARSE"}, refill{"Refill through a plan", "afresh"};
  for (const std::string kind : large_kinds) {
    matrix A = make_matrix(kind, o);
    const triplets T = shuffled(A);
    transpose.rows.push_back(time_transpose<matrix>(kind, A));
    transpose_coo.rows.push_back(time_transpose<triplets>(kind, A));
    sort.rows.push_back(time_sort(kind, T));
    if (kind != "poisson7" && kind != "varcoef27" && kind != "block3") continue;
    dia.rows.push_back(time_format<cusp::dia_matrix<int, double, space>>(kind, A, 8));
    ell.rows.push_back(time_format<cusp::ell_matrix<int, double, space>>(kind, A, 12));
    hyb.rows.push_back(time_format<cusp::hyb_matrix<int, double, space>>(kind, A, 0));
  }
  refill.rows = {time_refill("by elements", finite_elements(o)),
                 time_refill("shuffled", shuffled(finite_elements(o)))};
  for (const table& t : {dia, ell, hyb, transpose, transpose_coo, sort, refill}) out.add(t);
}

}  // namespace bench
