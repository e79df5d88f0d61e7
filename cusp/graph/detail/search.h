// Breadth-first levels and connected components.
#pragma once

#include <cusp/graph/detail/pattern.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct reach_visit {
  int* levels;
  CUSP_HOST_DEVICE void vertex(int) const {}
  CUSP_HOST_DEVICE bool edge(int v, int u) const {
    const shared_integer level(levels[u]);
    return level.get() == -1 && level.replace(-1, shared_integer(levels[v]).get() + 1);
  }
};

struct start_level_step {
  int* levels;
  CUSP_HOST_DEVICE void operator()(int source) const { levels[source] = 0; }
};

// Each vertex's distance from the nearest source, or -1.
template <class Context, class Sources>
scratch<int, Context> search_levels(const Context& context, const graph_arrays<Context>& G,
                                    const Sources& sources) {
  auto levels = filled(context, G.vertices(), -1);
  const auto queue = make_scratch<int>(context, G.vertices());
  copy_elements(context, sources, queue);
  for_each_element(context, start_level_step{levels.data()}, reads(prefix(queue, sources.size())));
  run_worklist(context, G.arrays(), queue.data(), static_cast<int>(sources.size()),
               reach_visit{levels.data()});
  return levels;
}

// Union-find. A root is always hooked to a lower one, so it ends as its component's lowest vertex.
struct join_edge {
  const int* neighbours;
  int* parents;

  CUSP_HOST_DEVICE int root(int v) const {
    for (int parent = shared_integer(parents[v]).get(); parent != v;) {
      const int grandparent = shared_integer(parents[parent]).get();
      shared_integer(parents[v]).lower_to(grandparent);
      v = parent;
      parent = grandparent;
    }
    return v;
  }

  CUSP_HOST_DEVICE void operator()(std::size_t row, std::size_t k) const {
    for (int a = root(static_cast<int>(row)), b = root(neighbours[k]); a != b;
         a = root(a), b = root(b)) {
      if (shared_integer(parents[larger(a, b)]).replace(larger(a, b), smaller(a, b))) return;
    }
  }
};

struct is_root {
  const int* parents;
  CUSP_HOST_DEVICE bool operator()(std::size_t v) const {
    return static_cast<std::size_t>(parents[v]) == v;
  }
};

struct label_step {
  join_edge sets;
  const int* ranks;
  CUSP_HOST_DEVICE void operator()(std::size_t v, int& label) const {
    label = ranks[sets.root(static_cast<int>(v))];
  }
};

template <class Context>
struct components {
  scratch<int, Context> labels;
  std::size_t count;
};

// Numbered by their lowest vertices.
template <class Context>
components<Context> find_components(const Context& context, const graph_view& G) {
  const std::size_t vertices = G.num_rows;
  const auto parents = scratch_copy<int>(context, positions(vertices));
  const join_edge sets{G.columns, parents.data()};
  for_each_entry(context, range{G.rows, vertices + 1}, G.nnz, sets);
  const auto roots = offsets_from_counts<int>(context, vertices, is_root{parents.data()});
  auto labels = make_scratch<int>(context, vertices);
  for_each_element(context, label_step{sets, roots.offsets.data()}, reads(positions(vertices)),
                   writes(labels));
  return {std::move(labels), roots.total};
}

CUSP_NAMESPACE_END
