// Builds a sorted sparse matrix on the host from entries in any order.
//
// `entries` is a function that calls its argument with (row, column, value) for each entry, the
// same way every time. It is called several times, so the entries need not be copied.
#pragma once

#include <cusp/coo_matrix.h>
#include <cusp/csr_matrix.h>
#include <cusp/io/detail/index_pair.h>

#include <algorithm>
#include <vector>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A counting sort by row. Each thread owns some rows and reads every entry.
template <class I, class V, class Entries>
void place_in_rows(csr_matrix<I, V, host_memory>& A, const Entries& entries) {
  const cpu_context context;
  const std::size_t parts = context.threads() > 1 && A.num_entries > 100000
                                ? larger<std::size_t>(context.threads(), 4)
                                : 1;
  const std::size_t share = divide_up(A.num_rows, parts);
  const auto in_parts = [&](auto visit) {
    context.for_each_chunk(parts, [&](std::size_t part) {
      entries([visit, share, first = part * share](std::size_t row, std::size_t column,
                                                   const V& value) {
        if (row - first < share) visit(row, column, value);
      });
    });
  };
  I* const ends = raw_begin(A.row_offsets) + 1;
  in_parts([ends](std::size_t row, std::size_t, const V&) { ++ends[row]; });
  I placed = 0;
  for (std::size_t row = 0; row < A.num_rows; ++row) placed += std::exchange(ends[row], placed);
  allocate_unfilled(A.column_indices, placed);
  allocate_unfilled(A.values, placed);
  in_parts([ends, columns = raw_begin(A.column_indices), values = raw_begin(A.values)](
               std::size_t row, std::size_t column, const V& value) {
    const I k = ends[row]++;
    columns[k] = static_cast<I>(column);
    values[k] = value;
  });
  A.num_entries = placed;
}

template <class V>
V add_duplicate(const V& a, const V& b) {
  bool is_too_large = false;
  if constexpr (std::is_integral_v<V>) {
    using limits = std::numeric_limits<V>;
    is_too_large = b > 0 ? a > limits::max() - b : a < limits::lowest() - b;
  } else {
    is_too_large = is_finite(a) && is_finite(b) && !is_finite(a + b);
  }
  if (is_too_large) {
    throw io_exception(concatenate("duplicate entries ", +a, " and ", +b,
                                   " add up to more than the value type holds"));
  }
  return static_cast<V>(a + b);
}

// Most files leave every row in order already.
template <class I, class V>
void sort_and_merge_rows(csr_matrix<I, V, host_memory>& A) {
  I* const offsets = raw_begin(A.row_offsets);
  I* const columns = raw_begin(A.column_indices);
  V* const values = raw_begin(A.values);
  scratch<index_pair<I>, cpu_context> order;  // Columns, with the places that keep the sort stable.
  scratch<V, cpu_context> listed;
  I kept = 0, first = 0;
  for (std::size_t row = 0; row < A.num_rows; ++row) {
    const I last = offsets[row + 1];
    I rising = first;
    while (rising != last && (rising == first || columns[rising - 1] < columns[rising])) ++rising;
    if (kept == first && rising == last) {
      kept = first = last;
      continue;
    }
    const auto length = static_cast<std::size_t>(last - first);
    if (order.size() < length) {
      order = {{}, length};
      listed = {{}, length};
    }
    for (I k = first; k < last; ++k) {
      order.data()[k - first] = {columns[k], static_cast<I>(k - first)};
      listed.data()[k - first] = values[k];
    }
    if (rising != last) std::sort(order.data(), order.data() + length);
    for (const auto [column, place] : prefix(order, length)) {
      if (kept != offsets[row] && column == columns[kept - 1]) {
        values[kept - 1] = add_duplicate(values[kept - 1], listed.data()[place]);
      } else {
        columns[kept] = column;
        values[kept++] = listed.data()[place];
      }
    }
    first = last;
    offsets[row + 1] = kept;
  }
  shrink(A.column_indices, kept);
  shrink(A.values, kept);
  A.num_entries = kept;
}

template <class I, class V, class Entries>
csr_matrix<I, V, host_memory> sorted_rows(std::size_t rows, std::size_t columns, std::size_t count,
                                          const Entries& entries) {
  require_index_range<I>("cusp::csr_matrix", rows, columns, 0);
  csr_matrix<I, V, host_memory> A;
  resize_work_array(cpu_context{}, A.row_offsets, rows + 1);
  set_shape(A, rows, columns, count);
  place_in_rows(A, entries);
  sort_and_merge_rows(A);
  return A;
}

template <class I, class V>
coo_matrix<I, V, host_memory> into_coo(csr_matrix<I, V, host_memory>&& A) {
  coo_matrix<I, V, host_memory> B;
  allocate_unfilled(B.row_indices, A.num_entries);
  expand_offsets(cpu_context{}, A.row_offsets, B.row_indices);
  B.column_indices.swap(A.column_indices);
  B.values.swap(A.values);
  set_shape(B, A.num_rows, A.num_cols, A.num_entries);
  return B;
}

// Duplicates add up in their order. There are at most `count` entries, which fits the index type.
template <class Matrix, class Entries>
void matrix_from_entries(Matrix& A, std::size_t rows, std::size_t columns, std::size_t count,
                         const Entries& entries) {
  using I = typename Matrix::index_type;
  using V = value_t<Matrix>;
  if constexpr (!has_format<Matrix, coo_format>) {
    auto built = sorted_rows<I, V>(rows, columns, count, entries);
    deliver(built, A);
  } else if (rows / 4 <= count) {
    auto built = into_coo(sorted_rows<I, V>(rows, columns, count, entries));
    deliver(built, A);
  } else {
    // COO's size does not depend on its rows, so number only those that are used.
    std::vector<I> used;
    entries([&](std::size_t row, std::size_t, const V&) { used.push_back(static_cast<I>(row)); });
    std::sort(used.begin(), used.end());
    auto built = into_coo(sorted_rows<I, V>(used.size(), columns, count, [&](auto visit) {
      entries([&](std::size_t row, std::size_t column, const V& value) {
        visit(std::lower_bound(used.begin(), used.end(), static_cast<I>(row)) - used.begin(),
              column, value);
      });
    }));
    for (I& row : built.row_indices) row = used[row];
    built.num_rows = rows;
    deliver(built, A);
  }
}

CUSP_NAMESPACE_END
