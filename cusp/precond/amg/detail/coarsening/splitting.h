// The strength of connection and the C/F splitting of classical multigrid.
#pragma once

#include <cusp/graph/detail/independent_set.h>
#include <cusp/precond/amg/detail/coarsening/marks.h>
#include <cusp/precond/amg/detail/coarsening/strong_graph.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A row depends strongly on the entries of D^-1 A that are at least `threshold` times as far below
// zero as its lowest. Scaling the rows changes nothing.
template <class I, class V>
struct mark_dependencies {
  using Real = real_t<V>;
  raw_rows<I, V> A;
  const V* reciprocals;
  Real threshold;
  strength_mark* marks;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    const auto first = A.rows[row] + lanes.member;
    const auto last = A.rows[row + 1];
    const auto size = [&](I k) -> Real { return -real_part(A.values[k] * reciprocals[row]); };
    two_sums<modulus_range, Real> found{{0, 0}, 0};
    for (auto k = first; k < last; k += lanes.size)
      found = found + decltype(found){{0, size(k)}, larger<Real>(size(k), 0)};
    found = lanes.from(lanes.sum(found), 0);
    const Real bar = threshold * static_cast<Real>(found.first.most);
    for (auto k = first; k < last; k += lanes.size) {
      marks[k] = found.second > least_coupling && size(k) > 0 ? mark_for(size(k), bar)
                                                              : strength_mark::negligible;
    }
  }
};

template <class Context, class I, class V>
void mark_classical_strength(const Context& context, const raw_rows<I, V>& A, const V* reciprocals,
                             double threshold, strength_mark* marks) {
  for_each_row(context, A,
               mark_dependencies<I, V>{A, reciprocals, static_cast<real_t<V>>(threshold), marks});
}

template <class Graph>
struct count_dependents {
  Graph S;
  unsigned* counts;

  CUSP_HOST_DEVICE void operator()(std::size_t k) const {
    shared_integer(counts[S.columns[k]]).add(1);
  }
};

// A point's priority is the number that depend on it, and then chance. One that depends on nothing
// needs no coarse correction.
template <class Graph>
struct pmis_priority_step {
  Graph S;
  std::size_t to_global;

  CUSP_HOST_DEVICE void operator()(std::size_t v, unsigned& key) const {
    const bool may_be_coarse = key != 0 && S.rows[v] != S.rows[v + 1];
    key = may_be_coarse
              ? smaller(key, 254U) << 24 | static_cast<unsigned>(mix_bits(v + to_global) >> 40)
              : vertex_key<unsigned>::excluded;
  }
};

// Of two undecided points that are connected either way, the one with the lower priority loses.
template <class Graph>
struct find_losers {
  Graph S;
  const unsigned* keys;
  int* lost_in;
  int round;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t v, Lanes lanes) const {
    const vertex_key<unsigned> own{keys[v]};
    if (!own.is_undecided()) return;
    for (auto k = S.rows[v] + lanes.member, last = S.rows[v + 1]; k < last; k += lanes.size) {
      const std::size_t u = S.columns[k];
      const vertex_key<unsigned> other{keys[u]};
      if (!other.is_undecided()) continue;
      const bool loses = own.key < other.key || (own.key == other.key && v < u);
      shared_integer(lost_in[loses ? v : u]).set(round);
    }
  }
};

// A winner becomes a C-point, and a point that depends on one an F-point.
template <class Graph>
struct decide_point {
  Graph S;
  const unsigned* keys;
  const int* lost_in;
  int round;
  unsigned* next;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t v, Lanes lanes) const {
    using key = vertex_key<unsigned>;
    const auto wins = [&](std::size_t u) {
      return key{keys[u]}.is_undecided() && lost_in[u] != round;
    };
    unsigned own = wins(v) ? key::chosen : keys[v];
    if (key{own}.is_undecided()) {
      int winners = 0;
      for (auto k = S.rows[v] + lanes.member, last = S.rows[v + 1]; k < last && winners == 0;
           k += lanes.size)
        winners += wins(S.columns[k]);
      if (lanes.sum(winners) != 0) own = key::excluded;
    }
    if (lanes.member == 0) next[v] = own;
  }
};

// Gives the highest priority to a greedy independent set of each run of rows. Chance leaves
// uneven gaps between the C-points of a streamline or a line of strong couplings, which cost
// denser levels or more iterations. A run must span several lines of the mesh, so it suits no GPU.
template <class Graph>
void favour_alternate_points(const cpu_context& context, const Graph& S, std::size_t first_own,
                             std::size_t own_count, unsigned* keys) {
  constexpr std::size_t rows_per_run = 65536;
  constexpr unsigned favoured = 254U << 24;
  const auto states = zeroed<char>(context, S.num_rows);
  enum : char { open, taken, beside_taken };
  const auto take_run = [&](std::size_t run) {
    const std::size_t first = first_own + run * rows_per_run;
    const std::size_t count = smaller(rows_per_run, own_count - run * rows_per_run);
    char* const state = states.data();
    for (std::size_t v = first; v < first + count; ++v) {
      if (state[v] != open || keys[v] == vertex_key<unsigned>::excluded) continue;
      const range near{S.columns + S.rows[v], static_cast<std::size_t>(S.rows[v + 1] - S.rows[v])};
      const auto is_taken = [&](std::size_t u) { return u - first < count && state[u] == taken; };
      if (std::any_of(near.begin(), near.end(), is_taken)) continue;
      state[v] = taken;
      keys[v] = favoured | (keys[v] & bits_below(24));
      for (const std::size_t u : near) {
        if (u - first < count) state[u] = beside_taken;
      }
    }
  };
  context.for_each_chunk(divide_up(own_count, rows_per_run), take_run, 2);
}

enum class splitting_kind : std::uint8_t { plain, aggressive, along_lines };

// PMIS, of De Sterck, Yang and Heys (2006). S has no loops. An aggressive splitting has its
// C-points over two edges apart. The result is `chosen` at the C-points.
template <class Context, class Graph>
scratch<unsigned, Context> split_points(const Context& context, const Graph& S, splitting_kind kind,
                                        const ghost_rows& ghosts) {
  if (kind == splitting_kind::aggressive) {
    auto keys = scratch_copy<unsigned>(
        context, tabulated(S.num_rows, random_priority<Graph>{S, ghosts.to_global}));
    choose_independent_set(context, S, 2, keys, ghosts);
    return keys;
  }
  auto keys = filled<unsigned>(context, S.num_rows, 0);
  auto next = make_scratch<unsigned>(context, keys.size());
  const auto lost_in = filled<int>(context, keys.size(), -1);
  for_each_index(context, S.nnz, count_dependents<Graph>{S, keys.data()});
  for_each_element(context, pmis_priority_step<Graph>{S, ghosts.to_global},
                   reads(positions(keys.size())), updates(keys));
  if constexpr (std::is_same_v<Context, cpu_context>) {
    if (kind == splitting_kind::along_lines) {
      favour_alternate_points(context, S, ghosts.first_own,
                              ghosts.is_distributed ? ghosts.own_count : keys.size(), keys.data());
    }
  }
  ghosts.refresh(keys.data());
  bool is_done = false;
  for (int round = 0; !is_done; ++round) {
    for_each_row(context, S, find_losers<Graph>{S, keys.data(), lost_in.data(), round});
    ghosts.refresh(lost_in.data());
    for_each_row(context, S,
                 decide_point<Graph>{S, keys.data(), lost_in.data(), round, next.data()});
    std::swap(keys, next);
    // It takes several rounds, and a wait costs more than one with little left to do.
    if (round >= 3 && round % 2 == 1) {
      const std::size_t left = sum_elements(context, count_undecided_step{}, reads(keys));
      is_done = ghosts.sum(static_cast<double>(left)) == 0;
    }
    ghosts.refresh(keys.data());
  }
  return keys;
}

CUSP_NAMESPACE_END
