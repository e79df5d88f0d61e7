/// \file
/// Maximal independent sets.
#pragma once

#include <cusp/graph/detail/pattern.h>

#include <vector>

CUSP_DECLARE_HOOK(maximal_independent_set)

CUSP_NAMESPACE_BEGIN_IN(detail)

// A vertex's key is 0 once it is excluded, the largest once it is chosen, and else its priority.
constexpr std::uint64_t excluded_key = 0, chosen_key = UINT64_MAX;

struct priority_of {
  CUSP_HOST_DEVICE std::uint64_t operator()(std::ptrdiff_t v) const {
    return mix_bits(v) << 32 | static_cast<std::uint64_t>(v + 1);
  }
};

struct largest_key {
  std::uint64_t key = 0;
  CUSP_HOST_DEVICE largest_key operator+(largest_key other) const {
    return {larger(key, other.key)};
  }
};

struct key_term {
  using sum_type = largest_key;
  CUSP_HOST_DEVICE largest_key operator()(int, std::uint64_t key) const { return {key}; }
};

struct spread_key {
  const std::uint64_t* from;
  std::uint64_t* to;
  CUSP_HOST_DEVICE void operator()(std::size_t v, largest_key around) const {
    to[v] = larger(from[v], around.key);
  }
};

// Counts the vertices that are still undecided.
struct decide_step {
  CUSP_HOST_DEVICE std::size_t operator()(std::uint64_t largest_nearby, std::uint64_t& key) const {
    if (key == excluded_key || key == chosen_key) return 0;
    key = largest_nearby == chosen_key ? excluded_key : largest_nearby == key ? chosen_key : key;
    return key == excluded_key || key == chosen_key ? 0 : 1;
  }
};

// Luby's method: each round chooses the vertices whose priority is the largest within `distance`.
template <class Context>
void choose_in_parallel(const Context& context, const graph_arrays<Context>& G,
                        std::size_t distance, std::uint64_t* first_key) {
  const range keys{first_key, G.vertices()};
  const graph_view view = G.arrays();
  const sparse_arrays<const std::int64_t*, const int*, repeating_iterator<int>> ones{
      view.rows, view.columns, repeating_iterator<int>(1), view.num_rows, view.capacity};
  const auto room = make_scratch<std::uint64_t>(context, 2 * keys.size());
  for (std::size_t undecided = keys.size(); undecided != 0;) {
    const std::uint64_t* nearby = keys.first;
    for (std::size_t hop = 0; hop < distance; ++hop) {
      std::uint64_t* const wider = room.data() + hop % 2 * keys.size();
      fold_rows(context, ones, nearby, key_term{}, spread_key{nearby, wider});
      nearby = wider;
    }
    undecided =
        sum_elements(context, decide_step{}, reads(range{nearby, keys.size()}), updates(keys));
  }
}

// A vertex is searched again only from a nearer member, which keeps the work near linear.
inline void choose_in_order(const graph_view& G, std::size_t distance, std::uint64_t* keys) {
  std::vector<std::size_t> nearest(G.num_rows, distance + 1);
  std::vector<int> queue;
  for (int v = 0; v < G.num_rows; ++v) {
    keys[v] = nearest[v] > distance ? chosen_key : excluded_key;
    if (keys[v] == excluded_key) continue;
    nearest[v] = 0;
    queue.assign(1, v);
    for (std::size_t next = 0; next < queue.size(); ++next) {
      const int w = queue[next];
      for (auto k = G.rows[w]; k < G.rows[w + 1] && nearest[w] < distance; ++k) {
        if (nearest[G.columns[k]] <= nearest[w] + 1) continue;
        nearest[G.columns[k]] = nearest[w] + 1;
        queue.push_back(G.columns[k]);
      }
    }
  }
}

struct membership_step {
  template <class T>
  CUSP_HOST_DEVICE std::size_t operator()(std::uint64_t key, T& flag) const {
    flag = static_cast<T>(key == chosen_key);
    return key == chosen_key ? 1 : 0;
  }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(graph)

/// Chooses vertices that are more than `k` edges apart, until no other can be added, and returns
/// their number. `stencil` is resized, and gets 1 for those and 0 for the others. An entry joins
/// its row and column in both directions. In host_memory the choice is greedy by index; in
/// device_memory it is made in parallel, and is the same on every run.
template <class Policy, class Matrix, class Stencil>
std::size_t maximal_independent_set(const any_policy<Policy>& exec, const Matrix& G,
                                    Stencil&& stencil, std::size_t k = 1) {
  CUSP_UNLESS_REPLACED(maximal_independent_set, exec, G, stencil, k) {
    using namespace detail;
    const char* const function = "cusp::graph::maximal_independent_set";
    const auto context = context_for<Matrix, Stencil>(function, exec);
    const auto edges = undirected_graph(function, context, G);
    pending_array result(stencil, G.num_rows);
    const auto keys = scratch_copy<std::uint64_t>(context, tabulated(G.num_rows, priority_of{}));
    if constexpr (is_on_host<Matrix> && !is_cuda_policy<Policy>) {
      choose_in_order(edges.arrays(), smaller(k, G.num_rows), keys.data());
    } else {
      choose_in_parallel(context, edges, smaller(k, G.num_rows), keys.data());
    }
    const std::size_t count =
        sum_elements(context, membership_step{}, reads(keys), writes(result.elements()));
    result.commit();
    return count;
  }
}

/// The same, where the operands are.
template <class Matrix, class Stencil, std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
std::size_t maximal_independent_set(const Matrix& G, Stencil&& stencil, std::size_t k = 1) {
  return graph::maximal_independent_set(detail::default_policy<Matrix, Stencil>{}, G, stencil, k);
}

CUSP_NAMESPACE_END
