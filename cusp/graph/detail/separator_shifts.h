// Improves the separators of many parts at once. A set of a separator's vertices may leave it for
// one side, and pulls in its neighbours from the other. The best such set is that of the
// Dulmage-Mendelsohn decomposition, which a few steps of Sinkhorn's scaling reveal: each neighbour
// shares a unit load among the separator's vertices, and those that get less than a unit leave.
#pragma once

#include <cusp/graph/detail/level_cuts.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct separator_shift {
  open_parts parts;
  std::uint8_t shrinking;  // The side that the separators move into.
  int* is_involved;        // The separators and their neighbours on that side.
  const int* involved;     // A list of those.
  double* scales;
  std::uint8_t* new_sides;
  cut_sizes* changes;  // For each part.

  CUSP_HOST_DEVICE cut_sizes shifted(int part) const {
    const int* const now = parts.sizes[part].of;
    const int* const more = changes[part].of;
    return {{now[0] + more[0], now[1] + more[1], now[2] + more[2]}};
  }
  CUSP_HOST_DEVICE bool gains(int part) const {
    return shifted(part).cost() < parts.sizes[part].cost();
  }
};

struct mark_involved : separator_shift {
  CUSP_HOST_DEVICE void operator()(std::size_t v) const {
    if (parts.sides[v] != in_separator) return;
    is_involved[v] = 1;
    scales[v] = 1;
    for (auto e = parts.G.rows[v], last = parts.G.rows[v + 1]; e < last; ++e) {
      const int u = parts.G.columns[e];
      if (parts.sides[u] == shrinking) shared_integer(is_involved[u]).set(1);
    }
  }
};

struct is_listed {
  const int* marks;
  CUSP_HOST_DEVICE bool operator()(std::size_t v) const { return marks[v] != 0; }
};

enum class shift_phase : std::uint8_t { share, collect, leave, pull };

struct shift_vertex : separator_shift {
  shift_phase phase;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t i, Lanes lanes) const {
    const int v = involved[i];
    const bool is_for_separator = phase == shift_phase::collect || phase == shift_phase::leave;
    const std::uint8_t side = parts.sides[v];
    if ((side == in_separator) != is_for_separator) return;
    const std::uint8_t across = is_for_separator ? shrinking : in_separator;
    double sum = 0;
    for (auto e = parts.G.rows[v] + lanes.member; e < parts.G.rows[v + 1]; e += lanes.size) {
      const int u = parts.G.columns[e];
      if (parts.sides[u] != across) continue;
      sum += phase == shift_phase::pull ? new_sides[u] != in_separator : scales[u];
    }
    sum = lanes.sum(sum);
    if (lanes.member != 0) return;
    if (phase == shift_phase::leave) {
      propose(v, sum * scales[v] < 1.001 ? 1 - shrinking : side);
    } else if (phase == shift_phase::pull) {
      propose(v, sum != 0 ? in_separator : side);
    } else if (sum != 0) {
      scales[v] = 1 / sum;
    }
  }

  CUSP_HOST_DEVICE void propose(int v, int side) const {
    new_sides[v] = static_cast<std::uint8_t>(side);
    if (side == parts.sides[v]) return;
    shared_integer(changes[parts.of(v)].of[side]).add(1);
    shared_integer(changes[parts.of(v)].of[parts.sides[v]]).add(-1);
  }
};

struct take_new_side : separator_shift {
  CUSP_HOST_DEVICE void operator()(std::size_t i) const {
    if (gains(parts.of(involved[i]))) parts.sides[involved[i]] = new_sides[involved[i]];
  }
};

// Sums the vertices that the separators lose.
struct take_new_sizes : separator_shift {
  CUSP_HOST_DEVICE std::size_t operator()(std::size_t item) const {
    const auto part = static_cast<int>(item);
    if (!gains(part)) return 0;
    parts.sizes[part] = shifted(part);
    return larger(0, -changes[part].of[in_separator]);
  }
};

template <class Context>
void shift_separators(const Context& context, const open_parts& parts) {
  constexpr int most_passes = 6;
  constexpr int scaling_steps = 8;
  const std::size_t vertices = parts.G.num_rows;
  const auto scales = make_scratch<double>(context, vertices);
  const auto new_sides = make_scratch<std::uint8_t>(context, vertices);
  for (int pass = 0, in_vain = 0; pass < most_passes && in_vain < 2; ++pass) {
    const auto is_involved = zeroed<int>(context, vertices);
    const auto changes = zeroed<cut_sizes>(context, parts.count);
    separator_shift shift{parts,
                          static_cast<std::uint8_t>(1 - pass % 2),
                          is_involved.data(),
                          nullptr,
                          scales.data(),
                          new_sides.data(),
                          changes.data()};
    for_each_index(context, vertices, mark_involved{shift});
    const auto involved = select_positions<int>(context, vertices, is_listed{is_involved.data()});
    shift.involved = involved.data();
    const std::size_t count = involved.size() - 1;
    const auto run = [&](shift_phase phase) {
      for_each_group(context, count, parts.G.nnz / vertices / 3, shift_vertex{shift, phase});
    };
    for (int step = 1; step <= scaling_steps; ++step) {
      run(shift_phase::share);
      run(step == scaling_steps ? shift_phase::leave : shift_phase::collect);
    }
    run(shift_phase::pull);
    for_each_index(context, count, take_new_side{shift});
    const std::size_t saved =
        sum_elements(context, take_new_sizes{shift}, reads(positions(parts.count)));
    in_vain = saved <= count / 200 ? in_vain + 1 : 0;
  }
}

CUSP_NAMESPACE_END
