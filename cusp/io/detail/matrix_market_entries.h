// The entries of a Matrix Market file that some rows need, checked, in the file's order.
#pragma once

#include <cusp/detail/backend/elements.h>
#include <cusp/io/detail/index_pair.h>
#include <cusp/io/detail/matrix_market_share.h>

#include <algorithm>
#include <map>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Memory grows with what has been read, never with what the header claims.
template <class I, class V, class Span>
class mm_entries {
 public:
  mm_entries(text_source& source, const mm_header& header, Span wanted)
      : header_(header), wanted_(wanted), position_(header) {
    if (header.symmetry == mm_symmetry::skew && std::is_unsigned_v<V>) {
      source.fail_at(1, "a skew-symmetric matrix does not fit unsigned values");
    }
    constexpr std::size_t bytes_per_thread = 262'144;  // Small enough to stay in the cache.
    const std::size_t window = bytes_per_thread * cpu_context{}.threads();
    for (auto text = source.peek(window); !text.empty(); text = source.peek(window)) {
      read_window(source, text);
    }
    if (listed_ < header.entries) {
      source.fail_at(source.lines_taken(), "file ends after ", listed_, " of ", header.entries,
                     " entries");
    }
    if constexpr (may_round_to_zero<V>) {
      if (!underflows_.empty()) check_underflows(source);
    }
    if (header.is_array) {
      check_array_diagonal(source);
    } else if (is_mirrored() && below_ != 0 && above_ != 0) {
      check_one_triangle_each(source);
    }
  }

  // An upper bound on the entries, after mirroring.
  std::size_t size() const {
    if (header_.is_array) return wanted_.count * header_.columns;
    return kept_ + (is_mirrored() ? below_ + above_ : 0);
  }

  // Calls visit(row, column, value) for each entry and its mirror, with rows from the first wanted.
  template <class Visit>
  void for_each(Visit visit) const {
    const mm_symmetry symmetry = header_.symmetry;
    for_each_listed(
        [&](const mm_block<I, V>& block, std::size_t k, std::size_t row, std::size_t column) {
          const V value = block.values[k];
          if (wanted_.holds(row)) visit(row - wanted_.first, column, value);
          if (symmetry == mm_symmetry::general || row == column || !wanted_.holds(column)) return;
          visit(column - wanted_.first, row,
                symmetry == mm_symmetry::skew        ? static_cast<V>(V{} - value)
                : symmetry == mm_symmetry::hermitian ? cusp::conj(value)
                                                     : value);
        });
  }

 private:
  bool is_mirrored() const { return header_.symmetry != mm_symmetry::general; }

  void read_window(text_source& source, std::string_view text) {
    constexpr std::size_t piece_bytes = std::size_t{1} << 16;
    const std::size_t known = blocks_.size();
    for (const char *first = text.data(), *end = first + text.size(); first != end;) {
      const auto left = static_cast<std::size_t>(end - first);
      const char* const last = left <= piece_bytes ? end : next_line(first + piece_bytes, end);
      blocks_.emplace_back().text = {first, static_cast<std::size_t>(last - first)};
      first = last;
    }
    const range pieces{blocks_.data() + known, blocks_.size() - known};
    const bool keeps_all = wanted_.count == header_.rows;
    arena passing;
    cpu_context{}.for_each_chunk(pieces.size(), [&](std::size_t p) {
      try {
        parse_mm_block(pieces.first[p], header_, keeps_all ? storage_ : passing);
      } catch (...) {
        pieces.first[p].thrown = std::current_exception();
      }
    });

    for (auto& block : pieces) {
      if (block.thrown) std::rethrow_exception(block.thrown);
      block.first_line = source.lines_taken() + 1;
      if (block.size > header_.entries - listed_) {
        source.fail_at(block.line_of(header_.entries - listed_), "more entries than the ",
                       header_.entries, " declared");
      }
      if (!block.error.empty()) source.fail_at(block.first_line + block.lines, block.error);
      source.take(block.text.size(), block.lines);
      listed_ += block.size;
      if constexpr (may_round_to_zero<V>) note_underflows(block);
      if constexpr (!std::is_same_v<Span, all_rows>) {
        if (!keeps_all)
          block = entries_for_rows(block, wanted_, is_mirrored(), position_, storage_);
      }
      kept_ += block.size;
      below_ += block.below;
      above_ += block.above;
    }
  }

  template <class Visit>
  void for_each_listed(Visit visit) const {
    mm_array_position position(header_);
    for (const auto& block : range{blocks_.data(), blocks_.size()}) {
      for (std::size_t k = 0; k < block.size; ++k) {
        const auto [row, column] = position.next(block, k);
        visit(block, k, row, column);
      }
    }
  }

  void note_underflows(const mm_block<I, V>& block) {
    has_nonzero_ = has_nonzero_ || std::any_of(block.values, block.values + block.size,
                                               [](const V& value) { return value != V{}; });
    for (const std::size_t k : block.underflows) {
      const auto note = [&](std::size_t row) {
        if (underflows_.count(row) == 0) underflows_[row] = block.line_of(k);
      };
      note(is_judged_by_rows() ? block.rows[k] : 0);
      if (is_judged_by_rows() && is_mirrored()) note(block.columns[k]);
    }
  }

  bool is_judged_by_rows() const { return !header_.is_array && header_.columns > 1; }

  // Beside a number that a float holds, one that it cannot is rounding error. Alone, it is data.
  [[gnu::cold]] void check_underflows(const text_source& source) {
    if (is_judged_by_rows()) {
      for_each([&](std::size_t row, std::size_t, const V& value) {
        if (value != V{}) underflows_.erase(row + wanted_.first);
      });
    }
    for (const auto& [row, line] : underflows_) {
      if (is_judged_by_rows() ? !wanted_.holds(row) : has_nonzero_) continue;
      source.fail_at(line, "the value is too small for a 32-bit float, and so are all others",
                     is_judged_by_rows() ? " in its row" : "", "; read the file as double");
    }
  }

  [[gnu::cold]] void check_array_diagonal(const text_source& source) const {
    if (header_.symmetry != mm_symmetry::hermitian) return;
    for_each_listed(
        [&](const mm_block<I, V>& block, std::size_t k, std::size_t row, std::size_t column) {
          try {
            if (row == column) check_mm_diagonal(header_.symmetry, block.values[k]);
          } catch (const bad_line& error) {
            source.fail_at(block.line_of(k), error.cause);
          }
        });
  }

  // A file that lists both (i, j) and (j, i) may mean their sum, or each once.
  [[gnu::cold]] void check_one_triangle_each(const text_source& source) const {
    const bool keep_above = above_ <= below_;
    const auto fewer = make_scratch<index_pair<I>>(cpu_context{}, smaller(above_, below_));
    index_pair<I>* next = fewer.begin();
    for_each_listed([&](const mm_block<I, V>&, std::size_t, std::size_t row, std::size_t column) {
      if (row != column && (row < column) == keep_above)
        *next++ = {static_cast<I>(row), static_cast<I>(column)};
    });
    std::sort(fewer.begin(), fewer.end());
    const auto sides_seen = zeroed<std::uint8_t>(cpu_context{}, fewer.size());
    for_each_listed(
        [&](const mm_block<I, V>& block, std::size_t k, std::size_t row, std::size_t column) {
          const bool is_kept = (row < column) == keep_above;
          const index_pair<I> key{static_cast<I>(is_kept ? row : column),
                                  static_cast<I>(is_kept ? column : row)};
          const auto found = std::lower_bound(fewer.begin(), fewer.end(), key);
          if (found == fewer.end() || key < *found) return;
          std::uint8_t& sides = sides_seen.data()[found - fewer.begin()];
          sides |= is_kept ? 1 : 2;
          if (sides == 3) {
            source.fail_at(block.line_of(k), "entry (", row + 1, ",", column + 1,
                           ") repeats the mirror of (", column + 1, ",", row + 1,
                           "); list one triangle, or call the matrix general");
          }
        });
  }

  mm_header header_;
  Span wanted_;
  mm_array_position position_;
  arena storage_;
  std::vector<mm_block<I, V>> blocks_;
  std::size_t listed_ = 0, kept_ = 0, below_ = 0, above_ = 0;
  // Each row's first line with an underflow.
  std::conditional_t<may_round_to_zero<V>, std::map<std::size_t, std::size_t>, bool> underflows_{};
  bool has_nonzero_ = false;
};

CUSP_NAMESPACE_END
