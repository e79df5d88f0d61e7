// Chooses the roots of aggregates in parallel.
#pragma once

#include <cusp/graph/detail/pattern.h>
#include <cusp/system/row_lanes.h>

#include <climits>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Luby's method for nodes more than two edges apart. A round has two passes, each over only those
// nodes that can still matter. A node's key is its priority until it is decided.
struct root_search {
  static constexpr unsigned excluded = 0, chosen = UINT_MAX;
  unsigned *keys, *nearby;  // The largest key within one edge.
  char* is_needed;          // An undecided node is that near.

  struct largest {
    unsigned key = 0;
    CUSP_HOST_DEVICE largest operator+(largest other) const { return {larger(key, other.key)}; }
  };

  CUSP_HOST_DEVICE static bool is_undecided(unsigned key) {
    return key != excluded && key != chosen;
  }
};

// A node with no neighbour is never a root. The priorities are a one-to-one hash of 31 bits.
template <class Graph>
struct first_key_of {
  Graph S;
  CUSP_HOST_DEVICE unsigned operator()(std::ptrdiff_t v) const {
    const auto first = S.rows[v], length = S.rows[v + 1] - first;
    if (length == 0 || (length == 1 && static_cast<std::ptrdiff_t>(S.columns[first]) == v))
      return root_search::excluded;
    auto key = static_cast<unsigned>(v);
    for (int round = 0; round < 3; ++round) key = (key ^ key >> 15) * 0x2C1B3C6DU & INT_MAX;
    return key + 1;
  }
};

template <class Graph>
struct look_nearby : root_search {
  Graph S;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    if (is_needed[row] == 0) return;
    largest found{keys[row]};
    for (auto k = S.rows[row] + lanes.member, last = S.rows[row + 1]; k < last; k += lanes.size)
      found = found + largest{keys[S.columns[k]]};
    found = lanes.sum(found);
    if (lanes.member == 0) nearby[row] = found.key;
  }
};

template <class Graph>
struct decide_root : root_search {
  Graph S;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    const unsigned own = keys[row];
    if (!is_undecided(own)) return;
    largest found{nearby[row]};
    for (auto k = S.rows[row] + lanes.member, last = S.rows[row + 1]; k < last; k += lanes.size) {
      found = found + largest{nearby[S.columns[k]]};
      if (is_needed != nullptr) is_needed[S.columns[k]] = 1;
    }
    found = lanes.sum(found);
    if (lanes.member != 0) return;
    if (is_needed != nullptr) is_needed[row] = 1;
    keys[row] = found.key == chosen ? excluded : found.key == own ? chosen : own;
  }
};

struct count_undecided_step {
  CUSP_HOST_DEVICE std::size_t operator()(unsigned key) const {
    return root_search::is_undecided(key) ? 1 : 0;
  }
};

template <class Context, class Graph>
auto root_keys(const Context& context, const Graph& S) {
  auto keys = scratch_copy<unsigned>(context, tabulated(S.num_rows, first_key_of<Graph>{S}));
  const auto nearby = make_scratch<unsigned>(context, keys.size());
  const auto is_needed = filled<char>(context, keys.size(), 1);
  for (std::size_t undecided = keys.size(); undecided != 0;) {
    for_each_row(context, S, look_nearby<Graph>{{keys.data(), nearby.data(), is_needed.data()}, S});
    const bool narrows = undecided < keys.size() / 5;
    if (narrows) fill_elements(context, is_needed, 0);
    for_each_row(
        context, S,
        decide_root<Graph>{{keys.data(), nearby.data(), narrows ? is_needed.data() : nullptr}, S});
    undecided = sum_elements(context, count_undecided_step{}, reads(keys));
  }
  return keys;
}

struct is_chosen {
  const unsigned* keys;
  CUSP_HOST_DEVICE bool operator()(std::size_t v) const { return keys[v] == root_search::chosen; }
};

CUSP_NAMESPACE_END
