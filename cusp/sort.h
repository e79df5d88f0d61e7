/// \file
/// Sorting the entries of a matrix in coordinate form. Every sort is stable and in place.
#pragma once

#include <cusp/array1d.h>
#include <cusp/blas/run.h>
#include <cusp/system/hooks.h>
#include <cusp/system/radix_sort.h>

#include <thrust/iterator/permutation_iterator.h>

CUSP_NAMESPACE_BEGIN
CUSP_DECLARE_HOOK(sort_by_row)
CUSP_DECLARE_HOOK(sort_by_row_and_column)

namespace detail {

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
                 const auto first =
                     thrust::make_permutation_iterator(old.data(), sorted_order.begin());
                 copy_elements(context, range{first, old.size()}, array);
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

}  // namespace detail

/// Sorts entries by row, keeping the order within each row. The bounds are not needed: the sort
/// measures the indices, for which it waits for its stream once.
/// \throws invalid_input_exception if the sizes differ or an index is negative.
template <class Policy, class Rows, class Columns, class Values>
void sort_by_row(const any_policy<Policy>& exec, Rows&& rows, Columns&& columns, Values&& values,
                 std::size_t min_row = 0, std::size_t max_row = 0) {
  CUSP_UNLESS_REPLACED(sort_by_row, exec, rows, columns, values, min_row, max_row) {
    detail::ignore(min_row, max_row);
    const char* const function = "cusp::sort_by_row";
    detail::sort_entries(function, detail::context_for<Rows, Columns, Values>(function, exec),
                         false, rows, columns, values);
  }
}

/// Sorts entries by row and then by column, keeping duplicates in their order. Otherwise as
/// sort_by_row.
template <class Policy, class Rows, class Columns, class Values>
void sort_by_row_and_column(const any_policy<Policy>& exec, Rows&& rows, Columns&& columns,
                            Values&& values, std::size_t min_row = 0, std::size_t max_row = 0,
                            std::size_t min_col = 0, std::size_t max_col = 0) {
  CUSP_UNLESS_REPLACED(sort_by_row_and_column, exec, rows, columns, values, min_row, max_row,
                       min_col, max_col) {
    detail::ignore(min_row, max_row, min_col, max_col);
    const char* const function = "cusp::sort_by_row_and_column";
    detail::sort_entries(function, detail::context_for<Rows, Columns, Values>(function, exec), true,
                         rows, columns, values);
  }
}

/// Sorts entries by row, where the arrays are.
template <class Rows, class Columns, class Values,
          std::enable_if_t<!detail::is_policy<Rows>, int> = 0>
void sort_by_row(Rows&& rows, Columns&& columns, Values&& values, std::size_t min_row = 0,
                 std::size_t max_row = 0) {
  cusp::sort_by_row(detail::default_policy<Rows, Columns, Values>{}, rows, columns, values, min_row,
                    max_row);
}

/// Sorts entries by row and then by column, where the arrays are.
template <class Rows, class Columns, class Values,
          std::enable_if_t<!detail::is_policy<Rows>, int> = 0>
void sort_by_row_and_column(Rows&& rows, Columns&& columns, Values&& values,
                            std::size_t min_row = 0, std::size_t max_row = 0,
                            std::size_t min_col = 0, std::size_t max_col = 0) {
  cusp::sort_by_row_and_column(detail::default_policy<Rows, Columns, Values>{}, rows, columns,
                               values, min_row, max_row, min_col, max_col);
}

CUSP_NAMESPACE_END
