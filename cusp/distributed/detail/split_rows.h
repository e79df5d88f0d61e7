// Splits a rank's rows into their diagonal block and their entries in other ranks' columns.
#pragma once

#include <cusp/csr_matrix.h>
#include <cusp/detail/backend/select.h>
#include <cusp/detail/convert/sorted_rows.h>

#include <algorithm>
#include <vector>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Columns>
struct is_own_column {
  Columns columns;
  std::size_t first, count;

  CUSP_HOST_DEVICE bool operator()(std::size_t k) const {
    return static_cast<std::size_t>(element(columns, k)) - first < count;
  }
};

template <class Arrays, class I, class V>
struct place_entry {
  Arrays A;
  const std::int64_t* own_before;
  std::size_t first;
  I* own_columns;
  V* own_values;
  std::size_t* ghost_columns;
  V* ghost_values;

  CUSP_HOST_DEVICE void operator()(std::size_t k) const {
    const auto column = static_cast<std::size_t>(element(A.columns, k));
    const auto value = static_cast<V>(element(A.values, k));
    const std::int64_t own = own_before[k];
    if (own != own_before[k + 1]) {
      own_columns[own] = static_cast<I>(column - first);
      own_values[own] = value;
    } else {
      ghost_columns[k - own] = column;
      ghost_values[k - own] = value;
    }
  }
};

template <class Arrays>
struct ghosts_before_row {
  Arrays A;
  const std::int64_t* own_before;

  CUSP_HOST_DEVICE std::int64_t operator()(std::ptrdiff_t row) const {
    return A.row_at(row) - own_before[A.row_at(row)];
  }
};

template <class Before>
struct has_ghosts {
  Before before;
  CUSP_HOST_DEVICE bool operator()(std::size_t row) const { return before(row) != before(row + 1); }
};

template <class T, class Context, class Array>
std::vector<T> fetch_all(const Context& context, const Array& array) {
  std::vector<T> on_host(array.size());
  context.transfer(on_host.data(), scratch_copy<T>(context, array).data(),
                   on_host.size() * sizeof(T));
  return on_host;
}

// The block stays where the rows are. The rest is small, and goes to the host to plan the messages.
template <class I, class V, class Space>
struct split_rows {
  csr_matrix<I, V, Space> own;
  std::vector<I> border;                    // The rows that have ghosts.
  csr_matrix<I, V, host_memory> of_border;  // The border rows' entries in ghost columns.
  std::vector<std::size_t> ghosts;          // The ghosts' global columns, rising.

  split_rows() = default;

  // The rows are checked CSR, and the first of them is global row `first`.
  template <class Context, class Matrix>
  split_rows(const char* function, const Context& context, const Matrix& rows, std::size_t first) {
    const auto A = used_arrays(function, rows);
    using Arrays = std::decay_t<decltype(A)>;
    const std::size_t count = rows.num_rows;
    const auto before = offsets_from_counts(
        context, rows.num_entries, is_own_column<decltype(A.columns)>{A.columns, first, count});
    const std::size_t others = rows.num_entries - before.total;
    require_index_range<I>(function, count, count, larger(before.total, others));
    set_shape(own, count, count, before.total);
    allocate_unfilled(own.row_offsets, count + 1);
    allocate_unfilled(own.column_indices, before.total);
    allocate_unfilled(own.values, before.total);
    copy_elements(context, gathered(before.offsets, range{A.rows, count + 1}), own.row_offsets);
    const auto other_columns = make_scratch<std::size_t>(context, others);
    const auto other_values = make_scratch<V>(context, others);
    for_each_index(context, rows.num_entries,
                   place_entry<Arrays, I, V>{A, before.offsets.data(), first,
                                             raw_begin(own.column_indices), raw_begin(own.values),
                                             other_columns.data(), other_values.data()});

    const ghosts_before_row<Arrays> ghosts_before{A, before.offsets.data()};
    const auto found =
        select_positions(context, count, has_ghosts<ghosts_before_row<Arrays>>{ghosts_before});
    border = fetch_all<I>(context, prefix(found, found.size() - 1));
    const auto columns = fetch_all<std::size_t>(context, other_columns);
    ghosts = columns;
    std::sort(ghosts.begin(), ghosts.end());
    ghosts.erase(std::unique(ghosts.begin(), ghosts.end()), ghosts.end());
    of_border.resize(border.size(), ghosts.size(), others);
    of_border.row_offsets = fetch_all<I>(context, gathered(tabulated(0, ghosts_before), found));
    of_border.values = fetch_all<V>(context, other_values);
    for (std::size_t k = 0; k < others; ++k) {
      of_border.column_indices[k] = static_cast<I>(
          std::lower_bound(ghosts.begin(), ghosts.end(), columns[k]) - ghosts.begin());
    }
  }
};

CUSP_NAMESPACE_END
