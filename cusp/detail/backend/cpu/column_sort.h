// Sorts the distinct columns of a row through a bitmap, in time that is linear in their number.
#pragma once

#include <cusp/detail/backend/bits.h>
#include <cusp/detail/backend/range.h>

#include <algorithm>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A second bitmap marks the words of the first that are in use. Both are zero between calls.
class column_sort {
 public:
  static std::size_t words_for(std::size_t num_cols) {
    return divide_up(num_cols, word_bits) + divide_up(num_cols, word_bits * word_bits);
  }

  column_sort(std::uint64_t* words, std::size_t num_cols)
      : words_(words), words_in_use_(words + divide_up(num_cols, word_bits)) {}

  template <class Index>
  void sort(Index* columns, std::size_t count) const {
    constexpr std::size_t fewest_columns = 12, most_words_per_column = 16;
    if (count < fewest_columns) return std::sort(columns, columns + count);
    Index lowest = columns[0], highest = columns[0];
    for (const Index column : range{columns, count}) {
      lowest = smaller(lowest, column);
      highest = larger(highest, column);
    }
    const std::size_t first = static_cast<std::size_t>(lowest) / (word_bits * word_bits);
    const std::size_t last = static_cast<std::size_t>(highest) / (word_bits * word_bits);
    if (last - first > most_words_per_column * count) return std::sort(columns, columns + count);
    for (const Index column : range{columns, count}) {
      set_bit(words_, static_cast<std::size_t>(column));
      set_bit(words_in_use_, static_cast<std::size_t>(column) / word_bits);
    }
    for (std::size_t i = first; i <= last; ++i) {
      take_bits(words_in_use_, i, [&](std::size_t word) {
        take_bits(words_, word,
                  [&](std::size_t column) { *columns++ = static_cast<Index>(column); });
      });
    }
  }

 private:
  static constexpr std::size_t word_bits = 64;

  static void set_bit(std::uint64_t* words, std::size_t bit) {
    words[bit / word_bits] |= std::uint64_t{1} << bit % word_bits;
  }

  // Clears word i, and visits the bits that it had.
  template <class Visit>
  static void take_bits(std::uint64_t* words, std::size_t i, Visit visit) {
    for (std::uint64_t bits = std::exchange(words[i], 0); bits != 0; bits &= bits - 1)
      visit(i * word_bits + countr_zero(bits));
  }

  std::uint64_t *words_, *words_in_use_;
};

CUSP_NAMESPACE_END
