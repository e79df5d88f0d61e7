// Keeps those of a block's entries that some rows need, with their places and their lines.
#pragma once

#include <cusp/io/detail/matrix_market_block.h>
#include <cusp/row_share.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// An array file lists each column in turn, from the diagonal down if it is mirrored.
class mm_array_position {
 public:
  explicit mm_array_position(const mm_header& header)
      : header_(header), row_(header.symmetry == mm_symmetry::skew ? 1 : 0), skipped_(row_) {}

  // The row and column of entry k of a block. Entries must be asked for in their order.
  template <class I, class V>
  std::pair<std::size_t, std::size_t> next(const mm_block<I, V>& block, std::size_t k) {
    if (block.rows != nullptr) return {block.rows[k], block.columns[k]};
    const std::pair place(row_, column_);
    if (++row_ == header_.rows) {
      ++column_;
      row_ = header_.symmetry == mm_symmetry::general ? 0 : column_ + skipped_;
    }
    return place;
  }

 private:
  mm_header header_;
  std::size_t row_, column_ = 0, skipped_;
};

template <class I, class V>
[[gnu::cold]] mm_block<I, V> entries_for_rows(const mm_block<I, V>& block, row_span wanted,
                                              bool is_mirrored, mm_array_position& position,
                                              arena& storage) {
  std::vector<I> rows, columns;
  std::vector<V> values;
  mm_block<I, V> kept;
  kept.first_line = block.first_line;
  auto gap = block.gaps.begin();
  for (std::size_t k = 0; k < block.size; ++k) {
    if (gap != block.gaps.end() && gap->entries == k) kept.add_gap(values.size(), gap++->lines);
    const auto [row, column] = position.next(block, k);
    if (!wanted.holds(row) && !(is_mirrored && wanted.holds(column))) {
      kept.add_gap(values.size());
      continue;
    }
    rows.push_back(static_cast<I>(row));
    columns.push_back(static_cast<I>(column));
    values.push_back(block.values[k]);
    kept.below += row > column ? 1 : 0;
    kept.above += row < column ? 1 : 0;
  }
  kept.size = values.size();
  kept.rows = storage.keep(rows.data(), kept.size);
  kept.columns = storage.keep(columns.data(), kept.size);
  kept.values = storage.keep(values.data(), kept.size);
  return kept;
}

CUSP_NAMESPACE_END
