// Moves between row offsets and row indices, evenly whatever the rows' lengths.
#pragma once

#include <cusp/detail/backend/elements.h>
#include <cusp/detail/backend/sparse_arrays.h>

#include <cuda/std/functional>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Offsets, class Visit>
struct visit_entries {
  static constexpr std::size_t group = 16;
  Offsets offsets;
  std::size_t rows, entries;
  Visit visit;

  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE void operator()(std::size_t g) const {
    const auto end_of = [&](std::size_t r) {
      return static_cast<std::size_t>(element(offsets, r + 1));
    };
    std::size_t row = 0;
    for (std::size_t k = g * group; k < smaller(entries, (g + 1) * group); ++k) {
      if (end_of(row) <= k && row + 1 < rows) ++row;
      if (end_of(row) <= k) {
        row = bisect(row, rows - 1, [&](std::size_t r) { return end_of(r) <= k; });
      }
      visit(row, k);
    }
  }
};

// Calls visit(row, k) for each of the first `entries` entries.
template <class Context, class Offsets, class Visit>
void for_each_entry(const Context& context, const Offsets& offsets, std::size_t entries,
                    Visit visit) {
  using visitor = visit_entries<decltype(raw_cbegin(offsets)), Visit>;
  for_each_index(context, divide_up(entries, visitor::group),
                 visitor{raw_cbegin(offsets), offsets.size() - 1, entries, visit});
}

template <class Indices>
struct store_row_index {
  Indices indices;
  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE void operator()(std::size_t row, std::size_t k) const {
    indices[k] = static_cast<iterator_value_t<Indices>>(row);
  }
};

template <class Context, class Offsets, class Indices>
void expand_offsets(const Context& context, const Offsets& offsets, Indices&& indices) {
  for_each_entry(context, offsets, indices.size(),
                 store_row_index<decltype(raw_begin(indices))>{raw_begin(indices)});
}

template <class Indices, class Offsets>
struct store_offset {
  Indices indices;
  std::size_t entries;
  Offsets offsets;

  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE void operator()(std::size_t row) const {
    offsets[row] =
        static_cast<iterator_value_t<Offsets>>(bisect<std::size_t>(0, entries, [&](std::size_t k) {
          return static_cast<std::size_t>(element(indices, k)) < row;
        }));
  }
};

// Turns sorted row indices into row offsets.
template <class Context, class Indices, class Offsets>
void compress_indices(const Context& context, const Indices& indices, Offsets&& offsets) {
  for_each_index(context, offsets.size(),
                 store_offset<decltype(raw_cbegin(indices)), decltype(raw_begin(offsets))>{
                     raw_cbegin(indices), indices.size(), raw_begin(offsets)});
}

// An array without its first or last element, to compare neighbours. It has at least one.
template <class Array>
auto all_but_last(const Array& array) {
  return range{raw_cbegin(array), array.size() - 1};
}

template <class Array>
auto all_but_first(const Array& array) {
  return range{raw_cbegin(array) + 1, array.size() - 1};
}

// The first position whose element exceeds the next.
template <class Context, class Array>
first_found first_descent(const Context& context, const Array& array) {
  if (array.size() < 2) return {};
  return find_first(context, ::cuda::std::greater<>{}, all_but_last(array), all_but_first(array));
}

struct is_outside {
  std::size_t limit;
  template <class Index>
  CUSP_HOST_DEVICE bool operator()(Index index) const {
    return static_cast<std::size_t>(index) >= limit;  // A negative index becomes huge.
  }
};

template <class Exception, class Context, class Indices>
[[noreturn]] void fail_outside(const char* function, const Context& context, const char* name,
                               const Indices& indices, std::size_t position, std::size_t limit) {
  fail<Exception>(function, name, "[", position, "] is ",
                  +fetch_element(context, indices, position), ", outside [0, ", limit, ")");
}

template <class Exception = invalid_input_exception, class Context, class Indices>
void require_indices_below(const char* function, const Context& context, const char* name,
                           const Indices& indices, std::size_t limit) {
  if (const auto outside = find_first(context, is_outside{limit}, indices)) {
    fail_outside<Exception>(function, context, name, indices, outside.position, limit);
  }
}

template <class Context, class Offsets>
std::size_t last_offset(const Context& context, const Offsets& offsets) {
  if (offsets.size() == 0) return 0;
  return static_cast<std::size_t>(fetch_element(context, offsets, offsets.size() - 1));
}

CUSP_NAMESPACE_END
