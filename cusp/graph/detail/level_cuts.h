// Separates many parts of a graph at once, each along the best level set of any landmark's
// distance. The vertices up to a level that have a neighbour beyond it are a separator.
#pragma once

#include <cusp/detail/backend/lanes.h>
#include <cusp/graph/detail/landmarks.h>

#include <cmath>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The sides are 0 and 1. A closed vertex is in a leaf or an earlier separator.
constexpr std::uint8_t in_separator = 2, closed = 3;

// The vertices on each side and in the separator.
struct cut_sizes {
  int of[3];

  // The separator's size, raised as the sides grow uneven.
  CUSP_HOST_DEVICE double cost() const {
    if (of[0] == 0 || of[1] == 0) return HUGE_VAL;
    const double difference = 0.0 + of[0] - of[1];
    return (of[in_separator] + 0.1) * (1 + 0.375 * difference * difference / of[0] / of[1]);
  }
  CUSP_HOST_DEVICE int total() const { return of[0] + of[1] + of[in_separator]; }
};

// The parts that are to be cut. A vertex's label, less `first`, is its part if that is not
// negative.
struct open_parts {
  graph_view G;
  int* labels;
  int first;
  std::size_t count;
  cut_sizes* sizes;
  std::uint8_t* sides;  // For each vertex. It is null where no separators are wanted.

  CUSP_HOST_DEVICE int of(std::size_t v) const { return labels[v] - first; }
};

struct level_cut {
  double cost;
  int landmark, level;
  cut_sizes sizes;

  // The better one.
  CUSP_HOST_DEVICE level_cut operator+(const level_cut& other) const {
    const bool is_better = other.cost < cost || (other.cost == cost && other.landmark < landmark);
    return is_better ? other : *this;
  }
};

// For each part and landmark, a histogram of the distances and one of the largest beside a vertex.
struct level_histograms {
  open_parts parts;
  const landmark_distance* distances;
  int landmarks;  // Those in use.
  int* extremes;  // For each part and landmark, the least distance and minus the greatest.
  const std::int64_t* first_bins;
  int* counts;

  CUSP_HOST_DEVICE int distance(std::size_t v, int k) const {
    return distances[v * landmark_count + k];
  }
  CUSP_HOST_DEVICE int* extremes_of(std::size_t part, int k) const {
    return extremes + 2 * part * landmark_count + k;
  }
  CUSP_HOST_DEVICE int bins(int part) const {
    return static_cast<int>(first_bins[part + 1] - first_bins[part]);
  }
  CUSP_HOST_DEVICE int* counts_of(int part, int k, int bin) const {
    return counts + 2 * (first_bins[part] + bin) * landmark_count + k;
  }

  // The greatest distance of v and its neighbours. The earlier separators have distance 0.
  CUSP_HOST_DEVICE int farthest_beside(std::size_t v, int k) const {
    const std::int64_t last = parts.G.rows[v + 1];
    int most = distance(v, k);
    CUSP_UNROLL_BY_8
    for (auto e = parts.G.rows[v]; e < last; ++e)
      most = larger(most, distance(parts.G.columns[e], k));
    return most;
  }
};

struct widen_extremes : level_histograms {
  CUSP_HOST_DEVICE void operator()(std::size_t i) const {
    const int part = parts.of(i / landmark_count);
    const auto k = static_cast<int>(i % landmark_count);
    if (part < 0 || k >= landmarks) return;
    int* const own = extremes_of(part, k);
    shared_integer(own[0]).lower_to(distances[i]);
    shared_integer(own[landmark_count]).lower_to(-distances[i]);
  }
};

// A part seldom spans more levels than it has vertices, and its last bin then takes the rest.
struct count_bins : level_histograms {
  CUSP_HOST_DEVICE int operator()(std::size_t part) const {
    int span = 0;
    for (int k = 0; k < landmarks; ++k)
      span = larger(span, -extremes_of(part, k)[landmark_count] - *extremes_of(part, k));
    return smaller(span + 1, parts.sizes[part].total());
  }
};

struct count_levels : level_histograms {
  CUSP_HOST_DEVICE void operator()(std::size_t i) const {
    const std::size_t v = i / landmark_count;
    const auto k = static_cast<int>(i % landmark_count);
    const int part = parts.of(v);
    if (part < 0 || k >= landmarks) return;
    const auto counts_at = [&](int level) {
      return counts_of(part, k, smaller(level - *extremes_of(part, k), bins(part) - 1));
    };
    shared_integer(counts_at(distance(v, k))[0]).add(1);
    if (parts.sides == nullptr) return;
    shared_integer(counts_at(farthest_beside(v, k))[landmark_count]).add(1);
  }
};

struct choose_cut : level_histograms {
  level_cut* cuts;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t item, Lanes lanes) const {
    const auto part = static_cast<int>(item);
    const int total = parts.sizes[part].total();
    level_cut best{HUGE_VAL, 0, longest_distance, {{total, 0, 0}}};
    for (int k = lanes.member; k < landmarks; k += lanes.size) {
      int within = 0;
      int enclosed = 0;
      for (int bin = 0, last = bins(part) - 1; bin < last; ++bin) {
        within += counts_of(part, k, bin)[0];
        enclosed += counts_of(part, k, bin)[landmark_count];
        const cut_sizes sizes{{enclosed, total - within, within - enclosed}};
        const double cost = sizes.cost();
        if (cost < best.cost) best = {cost, k, *extremes_of(part, k) + bin, sizes};
      }
    }
    best = lanes.sum(best);
    if (lanes.member != 0) return;
    cuts[part] = best;
    parts.sizes[part] = best.sizes;
  }
};

struct take_side : choose_cut {
  CUSP_HOST_DEVICE void operator()(std::size_t v) const {
    if (parts.of(v) < 0) return;
    const auto [cost, k, level, sizes] = cuts[parts.of(v)];
    parts.sides[v] = distance(v, k) > level ? 1 : farthest_beside(v, k) > level ? in_separator : 0;
  }
};

// Calls use(histograms).
template <class Context, class Use>
void with_histograms(const Context& context, const open_parts& parts,
                     const landmark_distance* distances, int landmarks, Use use) {
  const std::size_t vertices = parts.G.num_rows;
  const std::size_t count = parts.count;
  const auto extremes = filled(context, 2 * count * landmark_count, INT_MAX);
  level_histograms histograms{parts, distances, landmarks, extremes.data(), nullptr, nullptr};
  for_each_index(context, vertices * landmark_count, widen_extremes{histograms});
  const auto bins = offsets_from_counts(context, count, count_bins{histograms});
  const auto counts = zeroed<int>(context, 2 * bins.total * landmark_count);
  histograms.first_bins = bins.offsets.data();
  histograms.counts = counts.data();
  for_each_index(context, vertices * landmark_count, count_levels{histograms});
  use(histograms);
}

// Gives each vertex of the parts its side. A part that no level cuts is all on side 0.
template <class Context>
void cut_along_levels(const Context& context, const open_parts& parts,
                      const landmark_distance* distances) {
  with_histograms(context, parts, distances, landmark_count, [&](const level_histograms& counted) {
    const auto cuts = make_scratch<level_cut>(context, parts.count);
    const choose_cut choose{counted, cuts.data()};
    for_each_warp(context, parts.count, choose);
    for_each_index(context, parts.G.num_rows, take_side{choose});
  });
}

CUSP_NAMESPACE_END
