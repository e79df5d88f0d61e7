// Aggregates that cross the ranks' borders, and so keep their shape however thin the shares are.
// Each belongs to the rank of its root, whose two layers of ghosts hold all its nodes.
#pragma once

#include <cusp/precond/aggregation/aggregate.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The first pass of aggregate_greedily, whose roots lie closer than random ones. Neighbouring ranks
// take turns in their order, and so find the roots of one process. To bound the wait, the order
// starts again after so many ranks.
constexpr int ranks_in_turn = 32;

template <class I, class V>
void choose_roots_in_order(const raw_rows<I, V>& S, const ghost_rows& ghosts,
                           const scratch<unsigned, cpu_context>& keys) {
  using key = vertex_key<unsigned>;
  unsigned* const own = keys.data() + ghosts.first_own;
  unsigned* const end = own + ghosts.own_count;
  const auto is_undecided = [](unsigned one) { return key{one}.is_undecided(); };
  bool is_waiting = std::any_of(own, end, is_undecided);
  const auto turn = static_cast<unsigned>(ranks_in_turn - ghosts.rank % ranks_in_turn);
  std::replace_if(own, end, is_undecided, turn);
  std::vector<char> is_taken(keys.size());
  const auto take_neighbours = [&](std::size_t root) {
    for (I k = S.rows[root]; k < S.rows[root + 1]; ++k) is_taken[S.columns[k]] = 1;
  };
  do {
    ghosts.refresh(keys.data());
    const auto comes_before = [&](unsigned other) { return is_undecided(other) && other > turn; };
    if (!is_waiting || std::any_of(keys.begin(), keys.end(), comes_before)) continue;
    is_waiting = false;
    for (std::size_t v = 0; v < keys.size(); ++v) {
      if (keys.data()[v] == key::chosen) take_neighbours(v);
    }
    for (std::size_t v = ghosts.first_own; keys.data() + v != end; ++v) {
      const bool is_root = is_undecided(keys.data()[v]) &&
                           std::none_of(S.columns + S.rows[v], S.columns + S.rows[v + 1],
                                        [&](I u) { return is_taken[u] != 0; });
      keys.data()[v] = is_root ? key::chosen : key::excluded;
      if (is_root) take_neighbours(v);
    }
  } while (ghosts.sum(is_waiting ? 1 : 0) != 0);
  ghosts.refresh(keys.data());
}

struct label_root_step {
  std::size_t to_global;
  CUSP_HOST_DEVICE void operator()(std::size_t v, unsigned key, std::int64_t& label) const {
    label = key == vertex_key<unsigned>::chosen ? static_cast<std::int64_t>(v + to_global) : -1;
  }
};

template <class I>
struct number_own_aggregate_step {
  std::size_t first, count;  // Of the own nodes, in global numbers.
  const I* roots_before;

  CUSP_HOST_DEVICE void operator()(std::int64_t label, I& aggregate) const {
    const std::size_t root = static_cast<std::size_t>(label) - first;
    aggregate = label >= 0 && root < count ? roots_before[root] : I(-1);
  }
};

// Numbers this rank's aggregates, and returns their count. The other nodes get -1.
template <bool InOrder, class Context, class I, class V, class Indices>
std::size_t aggregate_across_ranks(const Context& context, const raw_rows<I, V>& S,
                                   const ghost_rows& ghosts, Indices& aggregates, const V* B) {
  const auto keys = scratch_copy<unsigned>(
      context, tabulated(S.num_rows, random_priority<raw_rows<I, V>>{S, ghosts.to_global}));
  if constexpr (InOrder) {
    choose_roots_in_order(S, ghosts, keys);
  } else {
    choose_independent_set(context, S, 2, keys, ghosts);
  }
  // A label is the global number of a root.
  auto labels = make_scratch<std::int64_t>(context, keys.size());
  for_each_element(context, label_root_step{ghosts.to_global}, reads(positions(keys.size())),
                   reads(keys), writes(labels));
  for (int edges = 0; edges < 2; ++edges) {
    ghosts.refresh(labels.data());
    labels = scratch_copy<std::int64_t>(
        context,
        tabulated(keys.size(), joined_aggregate<I, V, std::int64_t>{S, B, labels.data(), InOrder}));
  }
  ghosts.refresh(labels.data());
  const auto roots = offsets_from_counts<I>(context, ghosts.own_count,
                                            is_chosen<unsigned>{keys.data() + ghosts.first_own});
  resize_unfilled(aggregates, keys.size());
  for_each_element(context,
                   number_own_aggregate_step<I>{ghosts.first_own + ghosts.to_global,
                                                ghosts.own_count, roots.offsets.data()},
                   reads(labels), writes(aggregates));
  return roots.total;
}

CUSP_NAMESPACE_END
