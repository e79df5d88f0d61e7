// Parses one piece of a Matrix Market file's entries. Threads parse several at once.
#pragma once

#include <cusp/complex.h>
#include <cusp/detail/backend/scratch.h>
#include <cusp/io/detail/arena.h>
#include <cusp/io/detail/matrix_market_header.h>

#include <exception>
#include <vector>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class V>
constexpr bool may_round_to_zero = std::is_same_v<real_t<V>, float>;

template <class I, class V>
struct mm_block {
  std::string_view text;  // It lasts only until the next piece of the file is read.
  std::size_t size = 0;
  const I *rows = nullptr, *columns = nullptr;  // Null in an array file.
  const V* values = nullptr;
  std::size_t below = 0, above = 0;        // Entries on either side of the diagonal.
  range<const std::size_t*> underflows{};  // The entries that were too small for a float.

  // To find an entry's line later: after `entries` entries come `lines` that hold none.
  struct gap {
    std::uint32_t entries, lines;
  };
  std::vector<gap> gaps;
  std::size_t first_line = 0, lines = 0;
  std::string error;          // What is wrong with the line after the last one parsed, if anything.
  std::exception_ptr thrown;  // No exception may leave a thread.

  [[gnu::noinline]] void add_gap(std::size_t entries, std::uint32_t count = 1) {
    if (gaps.empty() || gaps.back().entries != entries)
      gaps.push_back({static_cast<std::uint32_t>(entries), 0});
    gaps.back().lines += count;
  }

  std::size_t line_of(std::size_t entry) const {
    std::size_t line = first_line + entry;
    for (const gap& g : gaps) line += g.entries <= entry ? g.lines : 0;
    return line;
  }
};

constexpr const char* no_imaginary_part = "complex entry has no imaginary part";

// It takes and returns the reader by value, so that the caller's can stay in registers.
[[gnu::noinline]] inline field_reader skip_imaginary_zero(field_reader fields) {
  if (const auto imaginary = fields.number<double>(no_imaginary_part); imaginary != 0)
    reject("imaginary part ", imaginary, " does not fit a real matrix; read it as complex");
  return fields;
}

template <class V>
V read_mm_value(field_reader& fields, mm_field field) {
  if (field == mm_field::pattern) return V(1);
  const auto real = fields.number<real_t<V>>("entry has no value");
  if (field == mm_field::real) return V(real);
  if constexpr (is_complex<V>) {
    return V(real, fields.number<real_t<V>>(no_imaginary_part));
  } else {
    fields = skip_imaginary_zero(fields);
    return real;
  }
}

template <class V>
void check_mm_diagonal(mm_symmetry symmetry, const V& value) {
  if (symmetry == mm_symmetry::skew && value != V{}) {
    reject("nonzero diagonal entry in a skew-symmetric matrix");
  }
  if constexpr (is_complex<V>) {
    if (symmetry == mm_symmetry::hermitian && value.imag() != 0) {
      reject("diagonal entry with an imaginary part in a hermitian matrix");
    }
  }
}

template <class V>
struct mm_entry {
  std::size_t row = 0, column = 0;
  V value{};
};

template <class V>
mm_entry<V> read_mm_entry(field_reader& fields, const mm_header& header) {
  mm_entry<V> entry;
  if (!header.is_array) {
    entry.row = fields.index("row", header.rows, "entry has no row");
    entry.column = fields.index("column", header.columns, "entry has no column");
  }
  entry.value = read_mm_value<V>(fields, header.field);
  if (fields.has_field()) {
    reject("extra field after the ",
           header.field == mm_field::pattern ? "column of a pattern" : "value", ": ",
           in_quotes(fields.word()));
  }
  if (entry.row == entry.column && !header.is_array) {
    check_mm_diagonal(header.symmetry, entry.value);
  }
  return entry;
}

// Flattened, so that the position in the text stays in a register.
template <class I, class V>
[[gnu::flatten]] void parse_mm_block(mm_block<I, V>& block, const mm_header header,
                                     arena& storage) {
  const std::string_view text = block.text;
  const cpu_context context;
  const std::size_t most_indices = header.is_array ? 0 : text.size() / std::size("1 1");
  const auto rows = make_scratch<I>(context, most_indices),
             columns = make_scratch<I>(context, most_indices);
  const auto values =
      make_scratch<V>(context, header.is_array ? text.size() / std::size("1") : most_indices);
  const auto underflows =
      make_scratch<std::size_t>(context, may_round_to_zero<V> ? values.size() : 0);
  std::size_t size = 0, lines = 0;
  try {
    for (field_reader fields(text); fields.has_line(); fields.finish_line(), ++lines) {
      if (!fields.has_field()) {
        block.add_gap(size);
        continue;
      }
      const mm_entry<V> entry = read_mm_entry<V>(fields, header);
      if (!header.is_array) {
        rows.data()[size] = static_cast<I>(entry.row);
        columns.data()[size] = static_cast<I>(entry.column);
      }
      if constexpr (may_round_to_zero<V>) {
        if (fields.take_underflow()) underflows.data()[block.underflows.count++] = size;
      }
      values.data()[size++] = entry.value;
    }
  } catch (const bad_line& error) {
    block.error = error.cause;
  }
  const std::size_t indices = header.is_array ? 0 : size;
  block.size = size;
  block.lines = lines;
  block.rows = storage.keep(rows.data(), indices);
  block.columns = storage.keep(columns.data(), indices);
  block.values = storage.keep(values.data(), size);
  block.underflows.first = storage.keep(underflows.data(), block.underflows.count);
  if (header.symmetry != mm_symmetry::general) {
    for (std::size_t k = 0; k < indices; ++k) {
      block.below += rows.data()[k] > columns.data()[k] ? 1 : 0;
      block.above += rows.data()[k] < columns.data()[k] ? 1 : 0;
    }
  }
}

CUSP_NAMESPACE_END
