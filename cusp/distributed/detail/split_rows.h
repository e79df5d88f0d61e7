// Splits a rank's rows into their diagonal block and their entries in other ranks' columns.
#pragma once

#include <cusp/distributed/detail/rank_rows.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A sorted row has its own columns side by side.
template <class I, class V>
struct own_entries {
  raw_rows<I, V> A;
  I below, own;

  CUSP_HOST_DEVICE I first(std::size_t row) const { return reaching(row, below); }
  CUSP_HOST_DEVICE I last(std::size_t row) const { return reaching(row, below + own); }
  CUSP_HOST_DEVICE I operator()(std::size_t row) const { return last(row) - first(row); }

  // Most rows have no ghosts, and need no search.
  CUSP_HOST_DEVICE I reaching(std::size_t row, I column) const {
    const I start = A.rows[row];
    const I end = A.rows[row + 1];
    if (start == end || A.columns[start] >= column) return start;
    if (A.columns[end - 1] < column) return end;
    return bisect(start, end, [&](I k) { return A.columns[k] < column; });
  }
};

template <class I, class V>
struct copy_own_entries : own_entries<I, V> {
  const I* offsets;
  I* columns;
  V* values;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    const I from = this->first(row) - offsets[row];
    for (I k = offsets[row] + lanes.member, end = offsets[row + 1]; k < end; k += lanes.size) {
      columns[k] = this->A.columns[from + k] - this->below;
      values[k] = this->A.values[from + k];
    }
  }
};

// Counts the entries in ghost columns, of the listed rows or of all.
template <class I, class V>
struct count_ghost_entries : own_entries<I, V> {
  const I* listed;

  CUSP_HOST_DEVICE I operator()(std::size_t r) const {
    const std::size_t row = listed == nullptr ? r : listed[r];
    return this->A.rows[row + 1] - this->A.rows[row] - own_entries<I, V>::operator()(row);
  }
};

template <class I, class V>
struct has_ghost_entries : count_ghost_entries<I, V> {
  CUSP_HOST_DEVICE bool operator()(std::size_t row) const {
    return count_ghost_entries<I, V>::operator()(row) != 0;
  }
};

template <class I, class V>
struct copy_ghost_entries : own_entries<I, V> {
  const I *listed, *offsets;
  I* columns;
  V* values;

  CUSP_HOST_DEVICE void operator()(std::size_t r) const {
    const I first = this->first(listed[r]);
    const I last = this->last(listed[r]);
    I k = this->A.rows[listed[r]];
    for (I place = offsets[r]; place < offsets[r + 1]; ++place, ++k) {
      if (k == first) k = last;
      const I column = this->A.columns[k];
      columns[place] = column < this->below ? column : column - this->own;
      values[place] = this->A.values[k];
    }
  }
};

template <class I, class V, class Space>
own_entries<I, V> own_entries_of(const rank_rows<I, V, Space>& A) {
  return {rows_of(A.local), static_cast<I>(A.columns.below), static_cast<I>(A.columns.own())};
}

template <class Context, class I, class V, class Space>
csr_matrix<I, V, Space> diagonal_block(const Context& context, const rank_rows<I, V, Space>& A) {
  const own_entries<I, V> own = own_entries_of(A);
  csr_matrix<I, V, Space> block;
  size_rows(context, block, A.rows.own(), A.columns.own(), own);
  for_each_row(context, own.A,
               copy_own_entries<I, V>{own, raw_cbegin(block.row_offsets),
                                      raw_begin(block.column_indices), raw_begin(block.values)});
  return block;
}

// The *border* rows are those that have ghosts.
template <class I, class V, class Space>
struct border_rows {
  array1d<I, Space> rows;
  csr_matrix<I, V, Space> entries;  // Those in ghost columns, which count from 0.

  border_rows() = default;

  border_rows(const context_in<Space>& context, const rank_rows<I, V, Space>& A) {
    if (A.columns.ghosts.empty()) return;
    const own_entries<I, V> own = own_entries_of(A);
    const auto found =
        select_positions<I>(context, A.rows.own(), has_ghost_entries<I, V>{{own, nullptr}});
    resize_unfilled(rows, found.size() - 1);
    copy_elements(context, prefix(found, rows.size()), rows);
    size_rows(context, entries, rows.size(), A.columns.ghosts.size(),
              count_ghost_entries<I, V>{own, found.data()});
    for_each_index(
        context, rows.size(),
        copy_ghost_entries<I, V>{own, found.data(), raw_cbegin(entries.row_offsets),
                                 raw_begin(entries.column_indices), raw_begin(entries.values)});
  }
};

CUSP_NAMESPACE_END
