// Sparse times sparse and sparse times dense on the GPU, against cuSPARSE.
#include <cusp/elementwise.h>
#include <cusp/spgemm_plan.h>

#include "vendor_matrix_products.cuh"

namespace bench {
namespace {

// The most scratch memory that a call holds at once, in MB.
template <class Call>
double peak_scratch(Call call) {
  std::uint64_t bytes = 0;
  check(cudaDeviceSynchronize());
  check(cudaMemPoolSetAttribute(cusp::detail::scratch_pool(), cudaMemPoolAttrUsedMemHigh, &bytes));
  call();
  check(cudaDeviceSynchronize());
  check(cudaMemPoolGetAttribute(cusp::detail::scratch_pool(), cudaMemPoolAttrUsedMemHigh, &bytes));
  return static_cast<double>(bytes) / 1e6;
}

void require_same_matrix(const std::string& name, const matrix& found, const matrix& expected) {
  const bool is_same =
      found.row_offsets == expected.row_offsets && found.column_indices == expected.column_indices;
  require_close(name + "'s pattern", is_same ? 0 : 1, 0);
  require_same(name, found.values, expected.values, 1e-12);
}

struct spgemm_tables {
  table fresh{"SpGEMM", "cuSPARSE"}, planned{"SpGEMM, planned repeat", "unplanned"},
      memory{"SpGEMM, peak memory with the result", "cuSPARSE", 0, "MB"};

  void add(const std::string& name, const matrix& A) {
    matrix ours, theirs;
    const auto multiply = [&] { cusp::multiply(A, A, ours); };
    const auto vendor = [&] { vendor_spgemm(A, A, theirs); };
    multiply();
    poison(ours.values);
    fresh.rows.push_back({name, take_turns(3, timed(1, vendor), timed(1, multiply)), 0});
    require_same_matrix(name, ours, theirs);
    const double result = (12.0 * ours.num_entries + 4.0 * ours.num_rows) / 1e6;
    memory.rows.push_back(
        {name, {result + peak_scratch(vendor), result + peak_scratch(multiply)}, 0});

    const cusp::spgemm_plan<int, cusp::device_memory> plan(A, A);
    poison(theirs.values);
    planned.rows.push_back(
        {name, take_turns(3, timed(1, multiply), timed(1, [&] { plan.multiply(A, A, theirs); })),
         0});
    require_same_matrix(name, theirs, ours);
  }
};

template <class Orientation>
row time_spmm(const std::string& name, const matrix& A, int width) {
  cusp::array2d<double, cusp::device_memory, Orientation> X(A.num_cols, width),
      Y(A.num_rows, width), expected = Y;
  X.values = cusp::random_array<double>(X.values.size(), 1);
  poison(Y.values);
  const timing time = take_turns(2, timed(2, fastest_vendor_spmm(A, X, expected)),
                                 timed(2, [&] { cusp::multiply(A, X, Y); }));
  require_same(name, Y.values, expected.values, 1e-12);
  return {name, time,
          12.0 * A.num_entries + 4.0 * A.num_rows + 8.0 * width * (A.num_rows + A.num_cols)};
}

}  // namespace

void gpu_spgemm(const options& o, results& out) {
  spgemm_tables tables;
  for_each_matrix(o, spgemm_kinds, [&](const std::string& name, const matrix& A) {
    if (A.num_rows == A.num_cols) tables.add(name, A);
  });
  for (const table& t : {tables.fresh, tables.planned, tables.memory}) out.add(t);
}

void gpu_spmm(const options& o, results& out) {
  constexpr int widths[] = {4, 16, 64};
  std::vector<table> tables;
  for (const int width : widths) {
    for (const char* layout : {"row-major", "column-major"}) {
      tables.push_back({"SpMM, " + std::to_string(width) + " columns, " + layout, "cuSPARSE",
                        streaming_bandwidth()});
    }
  }
  for_each_matrix(o, large_kinds, [&](const std::string& name, const matrix& A) {
    auto t = tables.begin();
    for (const int width : widths) {
      t++->rows.push_back(time_spmm<cusp::row_major>(name, A, width));
      t++->rows.push_back(time_spmm<cusp::column_major>(name, A, width));
    }
  });
  for (const table& t : tables) out.add(t);
}

}  // namespace bench
