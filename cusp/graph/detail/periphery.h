// A far vertex in every component at once, after George and Liu.
#pragma once

#include <cusp/graph/detail/search.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct deepest_step {
  int* negated_depths;
  CUSP_HOST_DEVICE void operator()(int label, int level) const {
    shared_integer(negated_depths[label]).lower_to(-level);
  }
};

// Among the vertices of each component's last level, the one of least degree and then index.
struct candidate_step {
  graph_view G;
  const int* negated_depths;
  std::uint64_t* best;

  CUSP_HOST_DEVICE void operator()(std::size_t v, int label, int level) const {
    if (level != -negated_depths[label]) return;
    shared_integer(best[label])
        .lower_to(static_cast<std::uint64_t>(G.rows[v + 1] - G.rows[v]) << 32 | v);
  }
};

struct plus_step {
  CUSP_HOST_DEVICE std::int64_t operator()(int value) const { return value; }
};

template <class Context>
struct periphery {
  scratch<int, Context> roots, levels;
};

// Moves each root to the far end of its search for as long as some search grows deeper.
template <class Context>
periphery<Context> find_periphery(const Context& context, const graph_arrays<Context>& G,
                                  const components<Context>& parts) {
  constexpr int most_searches = 8;
  periphery<Context> found{make_scratch<int>(context, parts.count),
                           filled(context, G.vertices(), 0)};
  std::int64_t before = -1;
  for (int search = 0; search < most_searches; ++search) {
    const auto negated_depths = filled(context, parts.count, 0);
    for_each_element(context, deepest_step{negated_depths.data()}, reads(parts.labels),
                     reads(found.levels));
    const std::int64_t depths = -sum_elements(context, plus_step{}, reads(negated_depths));
    if (std::exchange(before, depths) == depths) break;
    const auto best = filled<std::uint64_t>(context, parts.count, UINT64_MAX);
    for_each_element(context, candidate_step{G.arrays(), negated_depths.data(), best.data()},
                     reads(positions(G.vertices())), reads(parts.labels), reads(found.levels));
    copy_elements(context, best, found.roots);  // The low half is the vertex.
    copy_elements(context, search_levels(context, G, found.roots), found.levels);
  }
  return found;
}

CUSP_NAMESPACE_END
