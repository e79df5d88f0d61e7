// A rank's rows of a distributed matrix as one CSR matrix, and what it does to them by itself.
#pragma once

#include <cusp/distributed/detail/requests.h>
#include <cusp/precond/amg/detail/operands.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Entries travel between ranks as these, sorted by row and then by column.
template <class V>
struct global_entry {
  std::size_t row, column;
  V value;
};

template <class V>
using global_entries = std::vector<global_entry<V>>;

template <class V>
global_numbers rows_among(const global_entries<V>& entries, global_numbers more = {}) {
  for (const global_entry<V>& entry : entries) {
    if (more.empty() || more.back() != entry.row) more.push_back(entry.row);
  }
  return more;
}

// Most repeats are near each other, and are dropped here to spare their sorting.
template <class V>
global_numbers columns_among(const global_entries<V>& entries, global_numbers more = {}) {
  global_numbers recent(4093, SIZE_MAX);
  for (const global_entry<V>& entry : entries) {
    if (std::exchange(recent[entry.column % recent.size()], entry.column) != entry.column)
      more.push_back(entry.column);
  }
  return more;
}

template <class I, class V, class Space>
struct rank_rows {
  csr_matrix<I, V, Space> local;  // It has sorted rows and no duplicates.
  rank_shares rows;
  local_numbering columns;
};

template <class I, class V, class Space>
void require_square_shares(const char* function, const rank_rows<I, V, Space>& A) {
  const rank_shares& columns = A.columns.shares;
  if (A.rows.total() != columns.total())
    fail(function, "the matrix must be square, but is ", A.rows.total(), " x ", columns.total());
  if (!(A.rows == columns))
    fail(function, "the matrix's columns are shared otherwise than its rows");
}

// It covers the global numbers of the columns.
template <class Context, class I, class V, class Space>
known_pattern pattern_of(const char* function, const Context& context,
                         const rank_rows<I, V, Space>& A) {
  known_pattern pattern = pattern_of(function, context, A.local);
  for (const std::size_t ghost : A.columns.ghosts) pattern.hash = mix_bits(pattern.hash + ghost);
  return pattern;
}

// Takes a column from one local_numbering to another with the same shares.
template <class I>
struct renumber_column {
  const I* of_ghosts;
  I below, own, new_below;

  CUSP_HOST_DEVICE void operator()(I column, I& result) const {
    result = column < below         ? of_ghosts[column]
             : column - below < own ? column - below + new_below
                                    : of_ghosts[column - own];
  }
};

template <class I, class Context>
void renumber(const Context& context, const local_numbering& from, const local_numbering& to,
              range<const I*> columns, I* result) {
  std::vector<I> numbers(from.ghosts.size());
  for (std::size_t g = 0; g < numbers.size(); ++g)
    numbers[g] = static_cast<I>(to.local(from.ghosts[g]));
  const auto of_ghosts = send_all(context, numbers);
  for_each_element(context,
                   renumber_column<I>{of_ghosts.data(), static_cast<I>(from.below),
                                      static_cast<I>(from.own()), static_cast<I>(to.below)},
                   reads(columns), writes(range{result, columns.size()}));
}

template <class I>
struct mark_ghost_step {
  I below, own;
  int* is_used;

  CUSP_HOST_DEVICE void operator()(I column) const {
    if (column < below || column - below >= own)
      shared_integer(is_used[column < below ? column : column - own]).set(1);
  }
};

// Forgets the ghost columns that have no entry, which would be sent in vain.
template <class Context, class I, class V, class Space>
void drop_unused_ghosts(const Context& context, rank_rows<I, V, Space>& A) {
  const local_numbering& before = A.columns;
  if (before.ghosts.empty()) return;
  const range columns{raw_cbegin(A.local.column_indices), A.local.num_entries};
  const auto marks = filled<int>(context, before.ghosts.size(), 0);
  for_each_element(
      context,
      mark_ghost_step<I>{static_cast<I>(before.below), static_cast<I>(before.own()), marks.data()},
      reads(columns));
  const std::vector<int> is_used = fetch_all<int>(context, marks);
  global_numbers used;
  for (std::size_t g = 0; g < is_used.size(); ++g) {
    if (is_used[g] != 0) used.push_back(before.ghosts[g]);
  }
  if (used.size() == is_used.size()) return;
  local_numbering after(before.shares, std::move(used));
  renumber(context, before, after, columns, raw_begin(A.local.column_indices));
  A.local.num_cols = after.size();
  A.columns = std::move(after);
}

template <class I>
struct shift_index_step {
  I amount;
  CUSP_HOST_DEVICE void operator()(I index, I& result) const { result = index + amount; }
};

// The rows of `whole` that are own in `rows`, with the given numbering of their columns.
template <class Context, class I, class V, class Space>
rank_rows<I, V, Space> own_rows_of(const Context& context, const csr_matrix<I, V, Space>& whole,
                                   const local_numbering& rows, const local_numbering& columns) {
  rank_rows<I, V, Space> own{{}, rows.shares, columns};
  const I* const offsets = raw_cbegin(whole.row_offsets) + rows.below;
  const I first = fetch(context, offsets);
  const auto entries = static_cast<std::size_t>(fetch(context, offsets + rows.own()) - first);
  resize_unfilled(own.local, rows.own(), columns.size(), entries);
  for_each_element(context, shift_index_step<I>{static_cast<I>(-first)},
                   reads(range{offsets, rows.own() + 1}), writes(own.local.row_offsets));
  copy_elements(context, range{raw_cbegin(whole.column_indices) + first, entries},
                own.local.column_indices);
  copy_elements(context, range{raw_cbegin(whole.values) + first, entries}, own.local.values);
  drop_unused_ghosts(context, own);
  return own;
}

// Entries as CSR in local numbers, without those whose column is unknown.
template <class I, class V>
csr_matrix<I, V, host_memory> in_local_numbers(const global_entries<V>& entries,
                                               const local_numbering& rows,
                                               const local_numbering& columns) {
  csr_matrix<I, V, host_memory> A;
  resize_unfilled(A, rows.size(), columns.size(), entries.size());
  std::size_t kept = 0;
  auto entry = entries.begin();
  for (std::size_t row = 0; row < rows.size(); ++row) {
    A.row_offsets[row] = static_cast<I>(kept);
    for (const std::size_t global = rows.global(row);
         entry != entries.end() && entry->row == global; ++entry) {
      const std::size_t column = columns.local(entry->column);
      if (column == local_numbering::unknown) continue;
      A.column_indices[kept] = static_cast<I>(column);
      A.values[kept++] = entry->value;
    }
  }
  A.row_offsets[rows.size()] = static_cast<I>(kept);
  A.resize(rows.size(), columns.size(), kept);
  return A;
}

// A's rows between those of the ghosts of `rows`, which `entries` give. `columns` has all of A's.
template <class Context, class I, class V, class Space>
csr_matrix<I, V, Space> between_ghosts(const Context& context, const rank_rows<I, V, Space>& A,
                                       const global_entries<V>& entries,
                                       const local_numbering& rows,
                                       const local_numbering& columns) {
  auto others = in_local_numbers<I>(entries, rows, columns);
  const std::size_t own = A.local.num_entries;
  csr_matrix<I, V, Space> all;
  resize_unfilled(all, rows.size(), columns.size(), own + others.num_entries);
  const auto place = [&](const auto& from, auto& to, std::size_t before, std::size_t skipped,
                         std::size_t resumed) {
    context.transfer(raw_begin(to), from.data(), before * sizeof(from[0]));
    context.transfer(raw_begin(to) + resumed, from.data() + skipped,
                     (from.size() - skipped) * sizeof(from[0]));
  };
  const std::size_t before = others.row_offsets[rows.below];
  const std::size_t end = rows.below + rows.own();
  for (std::size_t row = end; row <= rows.size(); ++row)
    others.row_offsets[row] += static_cast<I>(own);
  place(others.row_offsets, all.row_offsets, rows.below, end, end);
  place(others.column_indices, all.column_indices, before, before, before + own);
  place(others.values, all.values, before, before, before + own);
  for_each_element(context, shift_index_step<I>{static_cast<I>(before)},
                   reads(range{raw_cbegin(A.local.row_offsets), rows.own()}),
                   writes(range{raw_begin(all.row_offsets) + rows.below, rows.own()}));
  renumber(context, A.columns, columns, range{raw_cbegin(A.local.column_indices), own},
           raw_begin(all.column_indices) + before);
  copy_elements(context, prefix(A.local.values, own), range{raw_begin(all.values) + before, own});
  return all;
}

CUSP_NAMESPACE_END
