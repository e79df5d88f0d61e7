// The transpose of CSR arrays on the CPU, by a counting sort.
#pragma once

#include <cusp/detail/backend/scan.h>
#include <cusp/detail/backend/sparse_arrays.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Writes the transpose as COO, sorted by row. A is checked. Each thread takes a run of rows and has
// a count for every column, so their number is kept to the entries of a mean column.
template <class Matrix, class I, class V>
void transpose_by_counts(const cpu_context& context, const Matrix& A, std::size_t num_cols, I* rows,
                         I* columns, V* values) {
  using Index = typename Matrix::index;
  const std::size_t runs =
      std::clamp<std::size_t>(A.nnz / larger(num_cols, elements_per_chunk), 1, context.threads());
  const auto first_row = [&](std::size_t run) {
    const std::size_t entry = A.nnz * run / runs;
    return bisect<Index>(
        0, A.num_rows, [&](Index row) { return static_cast<std::size_t>(A.row_at(row)) < entry; });
  };
  const auto counts = make_scratch<Index>(context, runs * num_cols);
  const auto count_run = [&](std::size_t run) {
    Index* const own = counts.data() + run * num_cols;
    std::fill_n(own, num_cols, 0);
    for (Index k = A.row_at(first_row(run)), last = A.row_at(first_row(run + 1)); k < last; ++k)
      ++own[element(A.columns, k)];
  };
  context.for_each_chunk(runs, count_run, 2);
  Index place = 0;
  for (std::size_t column = 0; column < num_cols; ++column) {
    for (std::size_t run = 0; run < runs; ++run)
      place += std::exchange(counts.data()[run * num_cols + column], place);
  }
  const auto scatter_run = [&](std::size_t run) {
    Index* const next = counts.data() + run * num_cols;
    for (Index row = first_row(run), end = first_row(run + 1); row < end; ++row) {
      for (Index k = A.row_at(row), last = A.row_at(row + 1); k < last; ++k) {
        const I column = element(A.columns, k);
        const Index to = next[column]++;
        rows[to] = column;
        columns[to] = static_cast<I>(row);
        values[to] = element(A.values, k);
      }
    }
  };
  context.for_each_chunk(runs, scatter_run, 2);
}

CUSP_NAMESPACE_END
