// Column panels, for long rows whose entries lie far apart.
//
// Each gather from x would miss the first cache. So the matrix is cut into panels that are narrow
// enough for a tile to use each line of x several times. The panels are stacked into one tall
// matrix, and the parts of a row are added afterwards.
#pragma once

#include <cusp/detail/backend/row_order.h>
#include <cusp/optimize/detail/gathered_rows.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr std::size_t panel_width = 4096;

struct is_far_step {
  template <class I>
  CUSP_HOST_DEVICE std::size_t operator()(I column, I next) const {
    return next / 16 != column / 16 ? 1 : 0;
  }
};

// Whether most entries read another line of x than the entry before. A has entries.
template <class Context, class Matrix>
bool is_scattered(const Context& context, const Matrix& A) {
  const range columns{A.columns, static_cast<std::size_t>(A.nnz)};
  return sum_elements(context, is_far_step{}, reads(all_but_last(columns)),
                      reads(all_but_first(columns))) > columns.size() / 2;
}

// The number of panels, or 0 if they would not pay.
template <class Context, class Matrix>
std::size_t choose_panels(const Context& context, const Matrix& A, std::size_t num_cols) {
  constexpr std::size_t fewest_panels = 16, fewest_entries_per_part = 4;
  const std::size_t panels = divide_up(num_cols, panel_width), entries = A.nnz;
  if (panels < fewest_panels ||
      entries / panels / fewest_entries_per_part < static_cast<std::size_t>(A.num_rows))
    return 0;
  return is_scattered(context, A) && has_sorted_rows(context, A) ? panels : 0;
}

template <class Matrix, class Index = typename Matrix::index>
struct part_of_row {
  Matrix A;

  CUSP_HOST_DEVICE entry_run<Index> operator()(std::size_t part) const {
    const auto row = static_cast<Index>(part % A.num_rows);
    const auto start_of = [&](std::size_t panel) {
      return bisect(A.row_at(row), A.row_at(row + 1), [&](Index k) {
        return static_cast<std::size_t>(A.columns[k]) < panel * panel_width;
      });
    };
    return {start_of(part / A.num_rows), start_of(part / A.num_rows + 1)};
  }
};

// Adds up to `group` panels' parts of a row into the first of them.
template <class Sum>
struct add_parts {
  static constexpr std::size_t group = 16;
  Sum* parts;
  std::size_t rows, panels, gap;

  CUSP_HOST_DEVICE Sum sum_from(std::size_t panel, std::size_t row) const {
    Sum sum{};
    CUSP_UNROLL
    for (std::size_t g = 0; g < group; ++g, panel += gap) {
      sum = sum + (panel < panels ? parts[panel * rows + row] : Sum{});
    }
    return sum;
  }
  CUSP_HOST_DEVICE void operator()(std::size_t i) const {
    const std::size_t panel = i / rows * group * gap;
    parts[panel * rows + i % rows] = sum_from(panel, i % rows);
  }
};

template <class Index, class Sum, class Epilogue>
struct finish_parts : Epilogue {
  add_parts<Sum> last;
  CUSP_HOST_DEVICE auto operator()(std::size_t row) const {
    return Epilogue::operator()(static_cast<Index>(row), last.sum_from(0, row));
  }
};

template <class Index, class Context, class Sum, class Epilogue>
void join_panels(const Context& context, Sum* parts, std::size_t rows, std::size_t panels,
                 Epilogue epilogue) {
  add_parts<Sum> add{parts, rows, panels, 1};
  for (; add.gap * add.group < panels; add.gap *= add.group) {
    for_each_index(context, rows * divide_up(panels, add.gap * add.group), add);
  }
  for_each_element(context, finish_parts<Index, Sum, Epilogue>{epilogue, add},
                   reads(positions(rows)));
}

CUSP_NAMESPACE_END
