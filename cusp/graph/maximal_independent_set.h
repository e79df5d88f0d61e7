/// \file
/// Maximal independent sets.
#pragma once

#include <cusp/graph/detail/independent_set.h>

#include <vector>

CUSP_DECLARE_HOOK(maximal_independent_set)

CUSP_NAMESPACE_BEGIN_IN(detail)

struct priority_of {
  CUSP_HOST_DEVICE std::uint64_t operator()(std::ptrdiff_t v) const {
    return mix_bits(v) << 32 | static_cast<std::uint64_t>(v + 1);
  }
};

// A vertex is searched again only from a nearer member, which keeps the work near linear.
inline void choose_in_order(const graph_view& G, std::size_t distance, std::uint64_t* keys) {
  std::vector<std::size_t> nearest(G.num_rows, distance + 1);
  std::vector<int> queue;
  for (int v = 0; v < G.num_rows; ++v) {
    if (nearest[v] <= distance) continue;
    keys[v] = vertex_key<std::uint64_t>::chosen;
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
    flag = static_cast<T>(key == vertex_key<std::uint64_t>::chosen);
    return key == vertex_key<std::uint64_t>::chosen ? 1 : 0;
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
      choose_independent_set(context, edges.arrays(), smaller(k, G.num_rows), keys);
    }
    const std::size_t count =
        sum_elements(context, membership_step{}, reads(keys), writes(result.elements()));
    result.commit();
    return count;
  }
}

/// `maximal_independent_set` with no policy: it runs where the operands are.
template <class Matrix, class Stencil, std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
std::size_t maximal_independent_set(const Matrix& G, Stencil&& stencil, std::size_t k = 1) {
  return graph::maximal_independent_set(detail::default_policy<Matrix, Stencil>{}, G, stencil, k);
}

CUSP_NAMESPACE_END
