// A maximal set of vertices that are more than a given number of edges apart, by Luby's method.
// Each round chooses the vertices whose priority is the largest within that distance.
#pragma once

#include <cusp/convert/detail/row_statistics.h>
#include <cusp/detail/backend/ghosts.h>
#include <cusp/detail/backend/lanes.h>
#include <cusp/graph/detail/pattern.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A vertex's priority, until it is excluded or chosen. The sum of two keys is the larger.
template <class Key>
struct vertex_key {
  static constexpr Key excluded = 0, chosen = ~Key{0};
  Key key = excluded;

  CUSP_HOST_DEVICE vertex_key operator+(vertex_key other) const { return {larger(key, other.key)}; }
  CUSP_HOST_DEVICE bool is_undecided() const { return key != excluded && key != chosen; }

  // What becomes of an undecided vertex, given the largest key within its reach.
  CUSP_HOST_DEVICE Key facing(vertex_key largest) const {
    return largest.key == chosen ? excluded : largest.key == key ? chosen : key;
  }
};

// One pass over the edges, which takes the largest of `from` among each vertex and its neighbours.
// A round's last pass decides vertices, and the others store that largest key in `to`.
template <class Graph, class Key, bool Decides>
struct largest_key_pass {
  Graph G;
  const Key* from;
  Key* to;
  char* is_needed;  // Marks the vertices within one edge of an undecided one. It may be null.

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t v, Lanes lanes) const {
    using key = vertex_key<Key>;
    const key own{Decides ? to[v] : key::excluded};
    if (Decides ? !own.is_undecided() : is_needed != nullptr && is_needed[v] == 0) return;
    key largest{from[v]};
    for (auto k = G.rows[v] + lanes.member, last = G.rows[v + 1]; k < last; k += lanes.size) {
      largest = largest + key{from[G.columns[k]]};
      if (Decides && is_needed != nullptr) is_needed[G.columns[k]] = 1;
    }
    largest = lanes.sum(largest);
    if (lanes.member != 0) return;
    if (Decides && is_needed != nullptr) is_needed[v] = 1;
    to[v] = Decides ? own.facing(largest) : largest.key;
  }
};

struct count_undecided_step {
  template <class Key>
  CUSP_HOST_DEVICE std::size_t operator()(Key key) const {
    return vertex_key<Key>{key}.is_undecided() ? 1 : 0;
  }
};

template <class Key>
struct is_undecided {
  const Key* keys;
  CUSP_HOST_DEVICE bool operator()(std::size_t v) const {
    return vertex_key<Key>{keys[v]}.is_undecided();
  }
};

// A round for one of a list of vertices, which looks two edges far by itself.
template <class Graph, class Key>
struct decide_within_two_edges {
  Graph G;
  const int* vertices;
  const Key* keys;
  Key* decisions;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t i, Lanes lanes) const {
    using key = vertex_key<Key>;
    const int v = vertices[i];
    const key own{keys[v]};
    if (!own.is_undecided()) return;
    key largest = own;
    for (auto k = G.rows[v] + lanes.member; k < G.rows[v + 1] && largest.key != key::chosen;
         k += lanes.size) {
      const auto u = G.columns[k];
      largest = largest + key{keys[u]};
      for (auto m = G.rows[u], last = G.rows[u + 1]; m < last; ++m)
        largest = largest + key{keys[G.columns[m]]};
    }
    largest = lanes.sum(largest);
    if (lanes.member == 0) decisions[i] = own.facing(largest);
  }
};

template <class Key>
struct apply_decision_step {
  Key* keys;
  CUSP_HOST_DEVICE std::size_t operator()(int v, Key decision) const {
    return count_undecided_step{}(keys[v] = decision);
  }
};

template <class Key>
struct apply_decision {
  apply_decision_step<Key> step;
  const int* vertices;
  const Key* decisions;
  CUSP_HOST_DEVICE void operator()(std::size_t i) const { step(vertices[i], decisions[i]); }
};

// The last rounds at distance 2, whose work is in proportion to the vertices that are left.
template <class Context, class Graph, class Key>
void decide_last_vertices(const Context& context, const Graph& G,
                          const scratch<Key, Context>& keys) {
  // A list is made again once it is long and mostly decided.
  constexpr std::size_t short_list = 50'000;
  for (std::size_t left = 1; left != 0;) {
    const auto listed = select_positions<int>(context, keys.size(), is_undecided<Key>{keys.data()});
    const auto vertices = prefix(listed, listed.size() - 1);
    const auto decisions = make_scratch<Key>(context, vertices.size());
    const auto decide = [&] {
      for_each_group(
          context, vertices.size(), G.nnz / keys.size(),
          decide_within_two_edges<Graph, Key>{G, listed.data(), keys.data(), decisions.data()});
    };
    const apply_decision_step<Key> apply{keys.data()};
    do {  // Two rounds for each wait.
      decide();
      for_each_index(context, vertices.size(),
                     apply_decision<Key>{apply, listed.data(), decisions.data()});
      decide();
      left = sum_elements(context, apply, reads(vertices), reads(decisions));
    } while (left != 0 && (vertices.size() < short_list || 4 * left > vertices.size()));
  }
}

// `keys` holds distinct priorities, or `excluded`, and is left with each vertex's decision.
template <class Context, class Graph, class Key>
void choose_independent_set(const Context& context, const Graph& G, std::size_t distance,
                            const scratch<Key, Context>& keys,
                            const ghost_rows& ghosts = ghost_rows::none()) {
  if (distance == 0) return fill_elements(context, keys, vertex_key<Key>::chosen);
  const auto buffers = make_scratch<Key>(context, (distance > 2 ? 2 : 1) * keys.size());
  // A rank cannot tell which of its vertices the others still need.
  const bool skips_decided = distance == 2 && !ghosts.is_distributed;
  const auto is_needed = filled<char>(context, skips_decided ? keys.size() : 0, 1);
  // Looking two edges far costs up to a vertex's degree times the largest.
  const std::size_t few =
      skips_decided ? 4 * keys.size() / (longest_row(context, range{G.rows, keys.size() + 1}) + 1)
                    : 0;
  ghosts.refresh(keys.data());
  for (std::size_t undecided = keys.size(); ghosts.sum(static_cast<double>(undecided)) != 0;) {
    if (skips_decided && undecided <= smaller(few, keys.size() / 2))
      return decide_last_vertices(context, G, keys);
    if (distance == 1) copy_elements(context, keys, buffers);
    const Key* largest = distance == 1 ? buffers.data() : keys.data();
    for (std::size_t hop = 0; hop + 1 < distance; ++hop) {
      Key* const wider = buffers.data() + hop % 2 * keys.size();
      for_each_row(context, G,
                   largest_key_pass<Graph, Key, false>{G, std::exchange(largest, wider), wider,
                                                       is_needed.data()});
      ghosts.refresh(wider);
    }
    // Marking costs a write for each edge, which pays once few vertices are left.
    const bool marks = undecided < keys.size() / 5;
    if (marks) fill_elements(context, is_needed, 0);
    for_each_row(context, G,
                 largest_key_pass<Graph, Key, true>{G, largest, keys.data(),
                                                    marks ? is_needed.data() : nullptr});
    ghosts.refresh(keys.data());
    undecided = sum_elements(context, count_undecided_step{}, reads(keys));
  }
}

template <class Key>
struct is_chosen {
  const Key* keys;

  CUSP_HOST_DEVICE bool operator()(std::size_t v) const {
    return keys[v] == vertex_key<Key>::chosen;
  }
};

CUSP_NAMESPACE_END
