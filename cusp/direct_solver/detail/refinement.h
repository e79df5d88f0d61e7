// Iterative refinement on the scaled system.
#pragma once

#include <cusp/direct_solver/detail/scaling.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Refinement stops at this backward error, which is the level of rounding.
constexpr double refined_error = 4e-15;

// r = b - A x, with each row's backward error |r| / (|A| |x| + |b|) and its |r|.
template <class T>
struct residual_of_line {
  matrix_lines lines;
  const T *values, *b, *x;
  T* r;
  two_maxima* errors;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t i, Lanes lanes) const {
    two_sums<T, double> sums;
    for (auto k = lines.offsets[i] + lanes.member; k < lines.offsets[i + 1]; k += lanes.size) {
      const T term = values[lines.source(k)] * x[lines.indices[k]];
      sums = sums + two_sums<T, double>{term, magnitude(term)};
    }
    sums = lanes.sum(sums);
    if (lanes.member != 0) return;
    r[i] = b[i] - sums.first;
    const double size = magnitude(r[i]);
    errors[i] = !is_finite(r[i]) ? two_maxima{HUGE_VAL, HUGE_VAL}
                : size == 0      ? two_maxima{}
                                 : two_maxima{size / (sums.second + magnitude(b[i])), size};
  }
};

template <class T, class Context>
struct scaled_system {
  const Context& context;
  pattern_view pattern;
  const T* values;
  bool is_transposed;

  // Returns the componentwise backward error and the residual's largest magnitude.
  two_maxima residual(const T* b, const T* x, T* r) const {
    const auto errors = make_scratch<two_maxima>(context, pattern.order);
    const matrix_lines& lines = is_transposed ? pattern.columns : pattern.rows;
    for_each_line(context, pattern, lines,
                  residual_of_line<T>{lines, values, b, x, r, errors.data()});
    return sum_elements(context, pass_through{}, reads(errors));
  }

  // Corrects each column of x until its backward error is within the tolerance, or neither that
  // nor its residual halves. substitute(r, count) solves for that many columns in place.
  // Returns the largest backward error that it has last seen of a column.
  template <class Substitute>
  double refine(const T* b, T* x, int columns, std::size_t steps, double tolerance,
                Substitute substitute) const {
    if (steps == 0) return HUGE_VAL;
    const std::size_t order = pattern.order;
    const auto r = make_scratch<T>(context, order * columns);
    std::vector<two_maxima> before(columns, {HUGE_VAL, HUGE_VAL});
    std::vector<double> errors(columns);
    for (std::vector<int> open = identity_order(columns); steps != 0; --steps) {
      int count = 0;
      for (const int c : open) {
        const two_maxima now = residual(b + c * order, x + c * order, r.data() + count * order);
        const bool gains = now.first < before[c].first / 2 || now.second < before[c].second / 2;
        before[c] = {smaller(now.first, before[c].first), smaller(now.second, before[c].second)};
        errors[c] = now.first;
        if (gains && now.first > tolerance) open[count++] = c;
      }
      if (count == 0) break;
      open.resize(count);
      substitute(r.data(), count);
      for (int k = 0; k < count; ++k) {
        for_each_element(context, add_correction{}, reads(range{r.data() + k * order, order}),
                         updates(range{x + open[k] * order, order}));
      }
    }
    return *std::max_element(errors.begin(), errors.end());
  }

  struct add_correction {
    CUSP_HOST_DEVICE void operator()(const T& correction, T& x) const { x += correction; }
  };
};

CUSP_NAMESPACE_END
