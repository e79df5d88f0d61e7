// Sparse times sparse and sparse times dense on the GPU, against cuSPARSE.
#include <cusp/elementwise.h>
#include <cusp/spgemm_plan.h>

#include "vendor_matrix_products.cuh"

namespace bench {
namespace {

// The most memory that a call takes from the pool at once, in MB.
template <class Call>
double peak_scratch(Call call) {
  std::uint64_t bytes = 0;
  check(cudaDeviceSynchronize());
  const std::size_t before = cusp::detail::pool_size(cudaMemPoolAttrUsedMemCurrent);
  check(cudaMemPoolSetAttribute(cusp::detail::scratch_pool(), cudaMemPoolAttrUsedMemHigh, &bytes));
  call();
  check(cudaDeviceSynchronize());
  check(cudaMemPoolGetAttribute(cusp::detail::scratch_pool(), cudaMemPoolAttrUsedMemHigh, &bytes));
  return static_cast<double>(std::max<std::size_t>(bytes, before) - before) / 1e6;
}

void require_same_matrix(const std::string& name, const matrix& found, const matrix& expected) {
  const bool is_same =
      found.row_offsets == expected.row_offsets && found.column_indices == expected.column_indices;
  require_close(name + "'s pattern", is_same ? 0 : 1, 0);
  require_same(name, found.values, expected.values, 1e-12);
}

struct spgemm_tables {
  table fresh{"SpGEMM, into a fresh result", "cuSPARSE"}, reused{"SpGEMM", "cuSPARSE"},
      planned{"SpGEMM, planned repeat", "unplanned"},
      memory{"SpGEMM, peak memory with the result", "cuSPARSE", 0, "MB"};

  void add(const std::string& name, const matrix& A) {
    matrix ours, theirs;
    const auto multiply = [&] { cusp::multiply(A, A, ours); };
    const auto vendor = [&] { vendor_spgemm(A, A, theirs); };
    multiply();
    poison(ours.values);
    reused.rows.push_back({name, take_turns(3, timed(1, vendor), timed(1, multiply)), 0});
    require_same_matrix(name, ours, theirs);
    // Each call allocates its result and releases the last. cuSPARSE's keeps its memory.
    const auto multiply_afresh = [&] {
      matrix result;
      cusp::multiply(A, A, result);
      ours.swap(result);
    };
    fresh.rows.push_back({name, take_turns(5, timed(1, vendor), timed(1, multiply_afresh)), 0});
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

// Row i has `length` entries of 1, in the columns i * row_step + k * step.
struct evenly_spaced {
  int length, row_step, step;

  template <class Emit>
  CUSP_HOST_DEVICE void operator()(int entry, Emit emit) const {
    emit(entry / length, entry / length * row_step + entry % length * step);
  }
};

// Products whose terms all fall in one row. Their sum is the number of terms.
void time_single_rows(results& out) {
  const auto ones = [](int rows, int columns, evenly_spaced pattern) {
    matrix A = entries_of(pattern, std::size_t{1} * rows * pattern.length, rows, columns);
    cusp::blas::fill(A.values, 1);
    return A;
  };
  const auto add = [&](const std::string& name, const matrix& A, const matrix& B) {
    matrix C;
    out.add_figure("SpGEMM, " + name + ", ms", median_ms(3, [&] { cusp::multiply(A, B, C); }));
    require_close(
        name,
        std::abs(cusp::blas::asum(C.values) - 1.0 * A.num_entries * B.num_entries / B.num_rows), 0);
  };
  add("8,000 x 400 terms on 400 columns", ones(1, 8000, {8000, 0, 1}),
      ones(8000, 400, {400, 0, 1}));
  add("8,000 x 400 terms, each on its own column", ones(1, 8000, {8000, 0, 1}),
      ones(8000, 3200000, {400, 400, 1}));
  add("a column 70,000 times in A", ones(1, 1, {70000, 0, 0}), ones(1, 1, {1, 0, 0}));
  add("a column 70,000 times in B", ones(1, 1, {1, 0, 0}), ones(1, 1, {70000, 0, 0}));
}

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
  for (const table& t : {tables.fresh, tables.reused, tables.planned, tables.memory}) out.add(t);
  if (o.files.empty()) time_single_rows(out);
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
