// A shortcut to a weighted matching, for a matrix whose only weak pivots are the zeros of a saddle
// point. The scales follow from the diagonal, and each zero needs only some large neighbour of its
// own. So few entries visit the host, and the searches there are short.
#pragma once

#include <cusp/detail/backend/select.h>
#include <cusp/direct_solver/detail/large_pivots.h>

#include <optional>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The scale of a row whose diagonal is zero is huge.
struct has_zero_diagonal {
  const double* diagonal_scales;
  CUSP_HOST_DEVICE bool operator()(std::size_t i) const { return diagonal_scales[i] > 1e153; }
};

// The best partners of a zero pivot, or no_vertex. Of equal ones the lower comes first.
struct partner_choices {
  static constexpr int count = 4;
  int of[count] = {no_vertex, no_vertex, no_vertex, no_vertex};
  float sizes[count] = {};

  CUSP_HOST_DEVICE void offer(int partner, float size) {
    for (int rank = 0; rank < count; ++rank) {
      if (size < sizes[rank] || (size == sizes[rank] && partner >= of[rank])) continue;
      size = ::cuda::std::exchange(sizes[rank], size);
      partner = ::cuda::std::exchange(of[rank], partner);
    }
  }

  CUSP_HOST_DEVICE partner_choices operator+(partner_choices both) const {
    for (int rank = 0; rank < count; ++rank) both.offer(of[rank], sizes[rank]);
    return both;
  }
};

// Scales a zero pivot's row and column so that the largest entries beside other pivots are about 1.
template <class T>
struct examine_constraint {
  pattern_view A;
  const T* values;
  bool is_symmetric;
  has_zero_diagonal is_zero;
  const int* zeros;
  double *row_scales, *column_scales;
  partner_choices* choices;

  CUSP_HOST_DEVICE double size_at(const matrix_lines& lines, std::int64_t k) const {
    const int other = lines.indices[k];
    return is_zero(other) ? 0 : magnitude(values[lines.source(k)]) * is_zero.diagonal_scales[other];
  }

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE double scale_of(const matrix_lines& lines, int line, Lanes lanes) const {
    two_maxima most;
    for (auto k = lines.offsets[line] + lanes.member; k < lines.offsets[line + 1]; k += lanes.size)
      most = most + two_maxima{size_at(lines, k)};
    return power_of_two(-exponent_of(lanes.from(lanes.sum(most).first, 0)) - 1);
  }

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t item, Lanes lanes) const {
    const int i = zeros[item];
    const double of_row = scale_of(A.rows, i, lanes);
    const double of_column = is_symmetric ? of_row : scale_of(A.columns, i, lanes);
    partner_choices best;
    for (auto k = A.rows.offsets[i] + lanes.member; k < A.rows.offsets[i + 1]; k += lanes.size) {
      const int partner = A.rows.indices[k];
      const std::int64_t mirror = A.columns.find(i, partner, k - A.rows.offsets[i]);
      if (mirror < 0) continue;
      const double size =
          smaller(of_row * size_at(A.rows, k), of_column * size_at(A.columns, mirror));
      if (size >= 0.125) best.offer(partner, static_cast<float>(size));
    }
    best = lanes.sum(best);
    if (lanes.member != 0) return;
    row_scales[i] = of_row;
    column_scales[i] = of_column;
    choices[item] = best;
  }
};

// For each unknown the zero pivot that takes it, or no_vertex, by augmenting paths. It gives up if
// those are long.
inline std::optional<std::vector<int>> assign_partners(const std::vector<partner_choices>& choices,
                                                       int order) {
  std::vector<int> takers(order, no_vertex);
  std::vector<int> reached_from(order);
  std::vector<int> seen_from(order, no_vertex);
  std::vector<int> taken(choices.size(), no_vertex);
  std::vector<int> queue;
  std::size_t steps_left = 20 * choices.size();
  for (int first = 0; first < static_cast<int>(choices.size()); ++first) {
    int free = no_vertex;
    queue.assign(1, first);
    for (std::size_t next = 0; free == no_vertex; ++next) {
      if (next == queue.size() || steps_left-- == 0) return {};
      for (const int v : choices[queue[next]].of) {
        if (free != no_vertex || v == no_vertex || std::exchange(seen_from[v], first) == first)
          continue;
        reached_from[v] = queue[next];
        takers[v] == no_vertex ? void(free = v) : queue.push_back(takers[v]);
      }
    }
    while (free != no_vertex) {
      takers[free] = reached_from[free];
      std::swap(free, taken[takers[free]]);
    }
  }
  return takers;
}

// The caller must check that no entry is large under its scales.
template <class T, class Context>
std::optional<matched_entries> match_saddle_point(const Context& context, const pattern_view& A,
                                                  const T* values, symmetry kind,
                                                  const scratch<double, Context>& diagonal_scales) {
  const std::size_t order = A.order;
  const has_zero_diagonal is_zero{diagonal_scales.data()};
  const auto listed = select_positions<int>(context, order, is_zero);
  const std::size_t count = listed.size() - 1;
  if (count == 0 || 2 * count > order) return {};
  const auto row_scales = scratch_copy<double>(context, diagonal_scales);
  const auto column_scales = scratch_copy<double>(context, diagonal_scales);
  const auto choices = make_scratch<partner_choices>(context, count);
  for_each_warp(context, count,
                examine_constraint<T>{A, values, kind != symmetry::none, is_zero, listed.data(),
                                      row_scales.data(), column_scales.data(), choices.data()});
  const auto takers = assign_partners(fetch_all(context, choices.data(), count), A.order);
  if (!takers) return {};
  const std::vector<int> zeros = fetch_all(context, listed.data(), count);
  matched_entries matched{identity_order(order), fetch_all(context, row_scales.data(), order),
                          fetch_all(context, column_scales.data(), order), std::vector<bool>(order),
                          true};
  for (int v = 0; v < A.order; ++v) {
    if ((*takers)[v] == no_vertex) continue;
    const int zero = zeros[(*takers)[v]];
    std::swap(matched.row_of[v], matched.row_of[zero]);
    matched.is_weak[zero] = true;
  }
  return matched;
}

CUSP_NAMESPACE_END
