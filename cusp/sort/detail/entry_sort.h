// Sorts the three arrays of a matrix in coordinate form.
#pragma once

#include <cusp/blas/detail/run.h>
#include <cusp/detail/backend/radix_sort.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class... Hints>
void ignore(const Hints&...) {}

// The bits that are set in any row or column. A negative index sets the top one.
struct used_bits {
  std::uint64_t rows = 0, columns = 0;

  CUSP_HOST_DEVICE used_bits operator+(const used_bits& other) const {
    return {rows | other.rows, columns | other.columns};
  }
};

struct used_bits_step {
  template <class Row, class Column>
  CUSP_HOST_DEVICE used_bits operator()(Row row, Column column) const {
    return {static_cast<std::uint64_t>(row), static_cast<std::uint64_t>(column)};
  }
};

struct pack_step {
  int column_bits;
  template <class Row, class Column>
  CUSP_HOST_DEVICE void operator()(Row row, Column column, std::uint64_t& key) const {
    key = static_cast<std::uint64_t>(row) << column_bits | static_cast<std::uint64_t>(column);
  }
};

struct unpack_step {
  int column_bits;
  template <class Row, class Column>
  CUSP_HOST_DEVICE void operator()(std::uint64_t key, Row& row, Column& column) const {
    row = static_cast<Row>(key >> column_bits);
    column = static_cast<Column>(key & ((std::uint64_t{1} << column_bits) - 1));
  }
};

// Sorts three arrays by the first, through a permutation.
template <class Context, class Keys, class Others, class Values>
void sort_by_first(const Context& context, int bits, Keys& keys, Others& others, Values& values) {
  const auto wide_keys = scratch_copy<std::uint64_t>(context, keys);
  const auto order = scratch_copy<std::uint64_t>(context, positions(keys.size()));
  radix_sort(context, wide_keys.data(), order.data(), keys.size(), {0, bits},
             [&](const auto& sorted_keys, const auto& sorted_order) {
               const auto permute = [&](auto& array) {
                 const auto old = scratch_copy<value_t<decltype(array)>>(context, array);
                 copy_elements(context, gathered(old, sorted_order), array);
               };
               permute(others);
               permute(values);
               copy_elements(context, sorted_keys, keys);
             });
}

// Both indices usually fit one key, and then the values ride along and nothing is gathered.
template <class Context, class Rows, class Columns, class Values>
void sort_entries(const char* function, const Context& context, bool by_column_too, Rows&& rows,
                  Columns&& columns, Values&& values) {
  require_same_size(function, rows, columns);
  require_same_size(function, rows, values);
  if (rows.size() < 2) return;
  const used_bits used = sum_elements(context, used_bits_step{}, reads(rows), reads(columns));
  const int row_bits = bit_width(used.rows), column_bits = bit_width(used.columns);
  if (row_bits == 64 || column_bits == 64) fail(function, "an index is negative");

  if constexpr (sizeof(value_t<Rows>) + sizeof(value_t<Columns>) > sizeof(std::uint64_t)) {
    if (row_bits + column_bits > 64) {
      if (by_column_too) sort_by_first(context, column_bits, columns, rows, values);
      return sort_by_first(context, row_bits, rows, columns, values);
    }
  }
  const auto keys = make_scratch<std::uint64_t>(context, rows.size());
  const auto riders = scratch_copy<value_t<Values>>(context, values);
  for_each_element(context, pack_step{column_bits}, reads(rows), reads(columns), writes(keys));
  radix_sort(context, keys.data(), riders.data(), keys.size(),
             {by_column_too ? 0 : column_bits, row_bits + column_bits},
             [&](const auto& sorted_keys, const auto& sorted_values) {
               for_each_element(context, unpack_step{column_bits}, reads(sorted_keys), writes(rows),
                                writes(columns));
               copy_elements(context, sorted_values, values);
             });
}

CUSP_NAMESPACE_END
