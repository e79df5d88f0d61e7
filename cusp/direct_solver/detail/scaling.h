// Examines and scales the values, in the memory where they are. All scales are powers of two, so
// they are exact.
#pragma once

#include <cusp/detail/backend/lanes.h>
#include <cusp/detail/backend/sparse_arrays.h>
#include <cusp/direct_solver/detail/saddle_point.h>

#include <cfloat>
#include <memory>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Calls measure(line, k) for each entry of a line, and stores the total.
template <class Measure>
struct measure_line {
  matrix_lines lines;
  Measure measure;
  two_maxima* totals;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t line, Lanes lanes) const {
    two_maxima total;
    for (auto k = lines.offsets[line] + lanes.member; k < lines.offsets[line + 1]; k += lanes.size)
      total = total + measure(static_cast<int>(line), lines.indices[k], lines.source(k));
    total = lanes.sum(total);
    if (lanes.member == 0) totals[line] = total;
  }
};

// A line's largest scaled entry, which is infinite if one is not finite, and its matched one.
template <class T>
struct scaled_size {
  const T* values;
  const double *own_scales, *other_scales;
  const int* partners;  // It is null for the diagonal.

  CUSP_HOST_DEVICE two_maxima operator()(int line, int other, std::int64_t k) const {
    const double size = magnitude(values[k]) * own_scales[line] * other_scales[other];
    const bool is_matched = other == (partners ? partners[line] : line);
    return {is_finite(values[k]) ? size : HUGE_VAL, is_matched ? size : 0};
  }
};

// How far a row is from that of the transpose and of the adjoint, relative to the lighter row.
template <class T>
struct asymmetry_of_entry {
  pattern_view A;
  const T* values;
  const two_maxima* sizes;

  CUSP_HOST_DEVICE two_maxima operator()(int row, int column, std::int64_t k) const {
    const std::int64_t place = A.columns.find(row, column, k - A.rows.offsets[row]);
    const T mirror = place >= 0 ? values[A.columns.sources[place]] : T{};
    const double weight = 1 / smaller(sizes[row].first, sizes[column].first);
    return {weight * magnitude(values[k] - mirror),
            weight * magnitude(values[k] - cusp::conj(mirror))};
  }
};

struct is_empty_or_not_finite {
  CUSP_HOST_DEVICE bool operator()(const two_maxima& sizes) const {
    return sizes.first == 0 || sizes.first == HUGE_VAL;
  }
};

// How far the largest entry is above 1, and the least matched one below.
struct range_of_sizes {
  CUSP_HOST_DEVICE two_maxima operator()(const two_maxima& sizes) const {
    return {sizes.first, sizes.second == 0 ? HUGE_VAL : 1 / sizes.second};
  }
};

struct scale_by_size_step {
  bool of_diagonal;  // Or of the row's largest entry.

  CUSP_HOST_DEVICE void operator()(const two_maxima& sizes, double& of_row,
                                   double& of_column) const {
    of_row = of_column =
        power_of_two(-((exponent_of(of_diagonal ? sizes.second : sizes.first) + 1) >> 1));
  }
};

template <class T>
struct scale_row {
  matrix_lines rows;
  const double *row_scales, *column_scales;
  T* values;

  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t i, Lanes lanes) const {
    for (auto k = rows.offsets[i] + lanes.member; k < rows.offsets[i + 1]; k += lanes.size)
      values[k] = values[k] * row_scales[i] * column_scales[rows.indices[k]];
  }
};

// The values of a matrix, with its symmetry and the scales of its rows and columns.
template <class T, class Context>
class scaled_values {
 public:
  using matching = std::shared_ptr<const matched_entries>;

  scratch<T, Context> values;
  scratch<double, Context> row_scales, column_scales;
  symmetry kind = symmetry::none;
  bool is_exactly_of_kind = true;

  // `epsilon` is the precision that the values came in.
  scaled_values(const char* function, const Context& context, const pattern_view& A,
                scratch<T, Context> given, double epsilon)
      : values(std::move(given)),
        row_scales(persistent(context), A.order),
        column_scales(persistent(context), A.order),
        A_(A) {
    fill_elements(context, row_scales, 1);
    const auto sizes =
        of_lines(context, A.rows,
                 scaled_size<T>{values.data(), row_scales.data(), row_scales.data(), nullptr});
    if (const first_found row = find_first(context, is_empty_or_not_finite{}, sizes))
      refuse_row(function, context, row.position);
    for_each_element(context, scale_by_size_step{true}, reads(sizes), writes(row_scales),
                     writes(column_scales));
    // Assembly leaves a symmetric matrix with rounding errors, which refinement corrects.
    const double tolerance = larger(2 * epsilon, 32 * DBL_EPSILON);
    const auto distances =
        of_lines(context, A.rows, asymmetry_of_entry<T>{A, values.data(), sizes.data()});
    const two_maxima distance = sum_elements(context, pass_through{}, reads(distances));
    if (distance.first <= tolerance) kind = symmetry::symmetric;
    if (distance.second <= tolerance) kind = symmetry::hermitian;
    is_exactly_of_kind = (kind == symmetry::hermitian ? distance.second : distance.first) == 0;
  }

  // Takes the scales of the diagonal, or else of an earlier matching, if those still suit. Returns
  // the matching whose scales it has. `scaled` is null, or has the earlier one's scales.
  matching choose_scales(const char* function, const Context& context, matching earlier,
                         bool takes_shortcuts = true, const scaled_values* scaled = nullptr) {
    if (are_within(context, 4, A_.rows, nullptr)) return nullptr;
    const auto diagonal_scales = scratch_copy<double>(context, row_scales);
    const auto suits = [&](const matched_entries& matched, const scaled_values* holder) {
      holder ? take_scales(context, *holder) : take_scales(context, matched);
      return are_within(context, 16, A_.columns, send_all(context, matched.row_of).data());
    };
    if (earlier && suits(*earlier, scaled)) return earlier;
    if (takes_shortcuts) {
      auto found = match_saddle_point(context, A_, values.data(), kind, diagonal_scales);
      if (found && suits(*found, nullptr))
        return std::make_shared<matched_entries>(std::move(*found));
    }
    const auto fresh = std::make_shared<matched_entries>(match_on_host(function, context));
    take_scales(context, *fresh);
    return fresh;
  }

  // Takes the symmetric scales of the rows' largest entries instead.
  void equilibrate(const Context& context) {
    fill_elements(context, row_scales, 1);
    const auto sizes =
        of_lines(context, A_.rows,
                 scaled_size<T>{values.data(), row_scales.data(), row_scales.data(), nullptr});
    for_each_element(context, scale_by_size_step{false}, reads(sizes), writes(row_scales),
                     writes(column_scales));
  }

  // Until this, the values are as they were given.
  void apply_scales(const Context& context) {
    for_each_line(context, A_, A_.rows,
                  scale_row<T>{A_.rows, row_scales.data(), column_scales.data(), values.data()});
  }

 private:
  template <class Measure>
  auto of_lines(const Context& context, const matrix_lines& lines, Measure measure) const {
    auto totals = make_scratch<two_maxima>(context, A_.order);
    for_each_line(context, A_, lines, measure_line<Measure>{lines, measure, totals.data()});
    return totals;
  }

  // Whether no entry is more than that factor above 1, and no matched one below.
  bool are_within(const Context& context, double factor, const matrix_lines& lines,
                  const int* partners) const {
    const double* const scales[] = {row_scales.data(), column_scales.data()};
    const bool are_columns = lines.sources != nullptr;
    const auto sizes = of_lines(
        context, lines,
        scaled_size<T>{values.data(), scales[are_columns], scales[!are_columns], partners});
    const two_maxima extremes = sum_elements(context, range_of_sizes{}, reads(sizes));
    return larger(extremes.first, extremes.second) <= factor;
  }

  matched_entries match_on_host(const char* function,
                                [[maybe_unused]] const Context& context) const {
    if constexpr (std::is_same_v<Context, cpu_context>) {
      return match_entries(function, A_, values.data(), kind);
    } else {
      const auto offsets = fetch_all(context, A_.rows.offsets, A_.order + std::size_t{1});
      const auto columns = fetch_all(context, A_.rows.indices, A_.entries);
      const auto entries = fetch_all(context, values.data(), values.size());
      const pattern_view on_host{A_.order, A_.entries, {offsets.data(), columns.data()}, {}};
      return match_entries(function, on_host, entries.data(), kind);
    }
  }

  void take_scales(const Context& context, const scaled_values& other) {
    copy_elements(context, other.row_scales, row_scales);
    copy_elements(context, other.column_scales, column_scales);
  }

  void take_scales(const Context& context, const matched_entries& matched) {
    const std::size_t bytes = row_scales.size() * sizeof(double);
    context.transfer(row_scales.data(), matched.row_scales.data(), bytes);
    context.transfer(column_scales.data(), matched.column_scales.data(), bytes);
  }

  [[noreturn]] void refuse_row(const char* function, const Context& context,
                               std::size_t row) const {
    const auto ends = fetch_all(context, A_.rows.offsets + row, 2);
    for (const T& value : fetch_all(context, values.data() + ends[0], ends[1] - ends[0])) {
      if (!is_finite(value)) fail(function, "row ", row, " (counting from 0) holds ", value);
    }
    fail<singular_matrix>(function, "the matrix is singular: row ", row,
                          " (counting from 0) is zero");
  }

  pattern_view A_;
};

CUSP_NAMESPACE_END
