// The measures of a matrix that decide the shapes of DIA, ELL and HYB.
#pragma once

#include <cusp/detail/backend/row_offsets.h>
#include <cusp/detail/backend/select.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct longest {
  std::size_t length = 0;
  CUSP_HOST_DEVICE longest operator+(longest other) const { return {larger(length, other.length)}; }
};

struct row_length_step {
  template <class Offset>
  CUSP_HOST_DEVICE longest operator()(Offset first, Offset last) const {
    return {static_cast<std::size_t>(last - first)};
  }
};

template <class Context, class Offsets>
std::size_t longest_row(const Context& context, const Offsets& offsets) {
  if (offsets.size() < 2) return 0;
  return sum_elements(context, row_length_step{}, reads(all_but_last(offsets)),
                      reads(all_but_first(offsets)))
      .length;
}

struct is_longer_step {
  std::size_t width;
  template <class Offset>
  CUSP_HOST_DEVICE std::size_t operator()(Offset first, Offset last) const {
    return static_cast<std::size_t>(last - first) > width ? 1 : 0;
  }
};

// The least width that leaves few enough longer rows for COO.
template <class Context, class Offsets>
std::size_t best_ell_width(const Context& context, const Offsets& offsets, float relative_speed = 3,
                           std::size_t breakeven_threshold = 4096) {
  return bisect<std::size_t>(0, longest_row(context, offsets), [&](std::size_t width) {
    const std::size_t longer =
        sum_elements(context, is_longer_step{width}, reads(all_but_last(offsets)),
                     reads(all_but_first(offsets)));
    return relative_speed * static_cast<double>(longer) >=
               static_cast<double>(offsets.size() - 1) &&
           longer >= breakeven_threshold;
  });
}

template <class Columns>
struct mark_diagonal {
  Columns columns;
  std::size_t rows;
  char* is_used;

  CUSP_HOST_DEVICE void operator()(std::size_t row, std::size_t k) const {
    is_used[rows + static_cast<std::size_t>(element(columns, k)) - row] = 1;
  }
};

struct is_marked {
  const char* marks;
  CUSP_HOST_DEVICE bool operator()(std::size_t i) const { return marks[i] != 0; }
};

// The occupied diagonals' offsets plus `rows`, as select_positions gives them. visit_all(f) calls
// f(row, k) for each entry.
template <class Context, class Columns, class VisitAll>
auto occupied_diagonals(const Context& context, std::size_t rows, std::size_t columns,
                        const Columns& column_indices, VisitAll visit_all) {
  const auto is_used = filled<char>(context, rows + columns, 0);
  visit_all(mark_diagonal<decltype(raw_cbegin(column_indices))>{raw_cbegin(column_indices), rows,
                                                                is_used.data()});
  return select_positions(context, rows + columns, is_marked{is_used.data()});
}

CUSP_NAMESPACE_END
