/// \file
/// Sorting arrays, views and the entries of a matrix, in place.
#pragma once

#include <cusp/array1d.h>
#include <cusp/detail/backend/hooks.h>
#include <cusp/detail/backend/merge_sort.h>
#include <cusp/sort/detail/entry_sort.h>

CUSP_DECLARE_HOOK(counting_sort)
CUSP_DECLARE_HOOK(counting_sort_by_key)
CUSP_DECLARE_HOOK(sort_by_row)
CUSP_DECLARE_HOOK(sort_by_row_and_column)

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class T>
struct is_beyond {
  T least, most;
  CUSP_HOST_DEVICE bool operator()(T key) const { return key < least || key > most; }
};

template <class Context, class Keys>
void require_key_range(const char* function, const Context& context, const Keys& keys,
                       value_t<Keys> least, value_t<Keys> most) {
  if (std::int64_t(least) < 0 || most < least)
    fail(function, "[", +least, ", ", +most, "] is no range of keys");
  if (const auto outside = find_first(context, is_beyond<value_t<Keys>>{least, most}, keys)) {
    fail(function, "key ", outside.position, " is outside [", +least, ", ", +most, "]");
  }
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// Sorts an array or view.
template <class Policy, class Keys, class Compare = ::cuda::std::less<detail::value_t<Keys>>>
void sort(const any_policy<Policy>& exec, Keys&& keys, Compare compare = {}) {
  detail::stable_sort_items(detail::context_for<Keys>("cusp::sort", exec), detail::raw_begin(keys),
                            nullptr, keys.size(), compare);
}

/// `sort` with no policy: it runs where the arrays are.
template <class Keys, class Compare = ::cuda::std::less<detail::value_t<Keys>>,
          std::enable_if_t<!detail::is_policy<Keys>, int> = 0>
void sort(Keys&& keys, Compare compare = {}) {
  cusp::sort(detail::default_policy<Keys>{}, keys, compare);
}

/// Sorts an array or view, keeping equal keys in their order.
template <class Policy, class Keys, class Compare = ::cuda::std::less<detail::value_t<Keys>>>
void stable_sort(const any_policy<Policy>& exec, Keys&& keys, Compare compare = {}) {
  detail::stable_sort_items(detail::context_for<Keys>("cusp::stable_sort", exec),
                            detail::raw_begin(keys), nullptr, keys.size(), compare);
}

/// `stable_sort` with no policy: it runs where the arrays are.
template <class Keys, class Compare = ::cuda::std::less<detail::value_t<Keys>>,
          std::enable_if_t<!detail::is_policy<Keys>, int> = 0>
void stable_sort(Keys&& keys, Compare compare = {}) {
  cusp::stable_sort(detail::default_policy<Keys>{}, keys, compare);
}

/// Sorts keys, and moves their values with them.
template <class Policy, class Keys, class Values,
          class Compare = ::cuda::std::less<detail::value_t<Keys>>>
void sort_by_key(const any_policy<Policy>& exec, Keys&& keys, Values&& values,
                 Compare compare = {}) {
  const char* const function = "cusp::sort_by_key";
  detail::require_same_size(function, keys, values);
  detail::stable_sort_items(detail::context_for<Keys, Values>(function, exec),
                            detail::raw_begin(keys), detail::raw_begin(values), keys.size(),
                            compare);
}

/// `sort_by_key` with no policy: it runs where the arrays are.
template <class Keys, class Values, class Compare = ::cuda::std::less<detail::value_t<Keys>>,
          std::enable_if_t<!detail::is_policy<Keys>, int> = 0>
void sort_by_key(Keys&& keys, Values&& values, Compare compare = {}) {
  cusp::sort_by_key(detail::default_policy<Keys, Values>{}, keys, values, compare);
}

/// Sorts keys with their values, keeping equal keys in their order.
template <class Policy, class Keys, class Values,
          class Compare = ::cuda::std::less<detail::value_t<Keys>>>
void stable_sort_by_key(const any_policy<Policy>& exec, Keys&& keys, Values&& values,
                        Compare compare = {}) {
  const char* const function = "cusp::stable_sort_by_key";
  detail::require_same_size(function, keys, values);
  detail::stable_sort_items(detail::context_for<Keys, Values>(function, exec),
                            detail::raw_begin(keys), detail::raw_begin(values), keys.size(),
                            compare);
}

/// `stable_sort_by_key` with no policy: it runs where the arrays are.
template <class Keys, class Values, class Compare = ::cuda::std::less<detail::value_t<Keys>>,
          std::enable_if_t<!detail::is_policy<Keys>, int> = 0>
void stable_sort_by_key(Keys&& keys, Values&& values, Compare compare = {}) {
  cusp::stable_sort_by_key(detail::default_policy<Keys, Values>{}, keys, values, compare);
}

/// Sorts integers that lie in [min, max].
/// \throws invalid_input_exception if min is negative or above max, or a key is outside.
template <class Policy, class Keys>
void counting_sort(const any_policy<Policy>& exec, Keys&& keys, detail::value_t<Keys> min,
                   detail::value_t<Keys> max) {
  CUSP_UNLESS_REPLACED(counting_sort, exec, keys, min, max) {
    const char* const function = "cusp::counting_sort";
    detail::require_key_range(function, detail::context_for<Keys>(function, exec), keys, min, max);
    cusp::stable_sort(exec, keys);
  }
}

/// `counting_sort` with no policy: it runs where the arrays are.
template <class Keys>
void counting_sort(Keys&& keys, detail::value_t<Keys> min, detail::value_t<Keys> max) {
  cusp::counting_sort(detail::default_policy<Keys>{}, keys, min, max);
}

/// Stably sorts integer keys that lie in [min, max], with their values.
/// \throws invalid_input_exception if min is negative or above max, or a key is outside.
template <class Policy, class Keys, class Values>
void counting_sort_by_key(const any_policy<Policy>& exec, Keys&& keys, Values&& values,
                          detail::value_t<Keys> min, detail::value_t<Keys> max) {
  CUSP_UNLESS_REPLACED(counting_sort_by_key, exec, keys, values, min, max) {
    const char* const function = "cusp::counting_sort_by_key";
    detail::require_key_range(function, detail::context_for<Keys>(function, exec), keys, min, max);
    cusp::stable_sort_by_key(exec, keys, values);
  }
}

/// `counting_sort_by_key` with no policy: it runs where the arrays are.
template <class Keys, class Values>
void counting_sort_by_key(Keys&& keys, Values&& values, detail::value_t<Keys> min,
                          detail::value_t<Keys> max) {
  cusp::counting_sort_by_key(detail::default_policy<Keys, Values>{}, keys, values, min, max);
}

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
