/// \file
/// The reverse Cuthill-McKee ordering.
#pragma once

#include <cusp/graph/detail/periphery.h>
#include <cusp/permutation_matrix.h>

#include <vector>

CUSP_DECLARE_HOOK(symmetric_rcm)

CUSP_NAMESPACE_BEGIN_IN(detail)

struct level_and_degree {
  graph_view G;
  const int* levels;
  CUSP_HOST_DEVICE std::uint64_t operator()(std::ptrdiff_t v) const {
    return static_cast<std::uint64_t>(levels[v]) << 32 |
           static_cast<std::uint64_t>(G.rows[v + 1] - G.rows[v]);
  }
};

// Orders one level by its vertices' first parents. `vertices` is sorted by level, degree and index,
// which settles ties.
struct order_level {
  graph_view G;
  const int *levels, *vertices;
  int *first_parents, *places;

  CUSP_HOST_DEVICE void prepare(int i, int, int end) const {
    const int v = vertices[i];
    int first = end;
    for (auto k = G.rows[v]; k < G.rows[v + 1]; ++k) {
      if (levels[G.columns[k]] < levels[v]) first = smaller(first, places[G.columns[k]]);
    }
    first_parents[i] = first;
  }

  CUSP_HOST_DEVICE void complete(int i, int begin, int end) const {
    const int own = first_parents[i];
    int place = begin;
    for (int j = begin; j < end; ++j) place += first_parents[j] < own + (j < i ? 1 : 0) ? 1 : 0;
    places[vertices[i]] = place;
  }
};

struct prepare_level {
  order_level work;
  int begin, end;
  CUSP_HOST_DEVICE void operator()(std::size_t i) const {
    work.prepare(begin + static_cast<int>(i), begin, end);
  }
};

// places[vertex] = first + step * its rank.
struct place_step {
  int* places;
  int first, step;
  CUSP_HOST_DEVICE void operator()(std::size_t rank, int vertex) const {
    places[vertex] = first + step * static_cast<int>(rank);
  }
};

// Sorts the vertices by their keys, stably, and places them in that order.
template <class Context, class Keys, class Vertices>
void place_by(const Context& context, const Keys& keys, int bits, const Vertices& vertices,
              place_step place) {
  const auto wide = scratch_copy<std::uint64_t>(context, keys);
  const auto riders = scratch_copy<int>(context, vertices);
  radix_sort(context, wide.data(), riders.data(), wide.size(), {0, bits},
             [&](const auto&, const auto& sorted) {
               for_each_element(context, place, reads(positions(wide.size())), reads(sorted));
             });
}

template <class Context>
scratch<int, Context> inverse_of(const Context& context, const scratch<int, Context>& places) {
  auto vertices = make_scratch<int>(context, places.size());
  for_each_element(context, place_step{vertices.data(), 0, 1}, reads(positions(places.size())),
                   reads(places));
  return vertices;
}

// All components advance together, level by level, and are parted at the end.
template <class Context>
scratch<int, Context> reverse_cuthill_mckee(const Context& context,
                                            const graph_arrays<Context>& G) {
  const std::size_t count = G.vertices();
  auto places = make_scratch<int>(context, count);
  if (count == 0) return places;
  const auto parts = find_components(context, G.arrays());
  const auto ends = find_periphery(context, G, parts);
  const int bits = bit_width(count);
  place_by(context, tabulated(count, level_and_degree{G.arrays(), ends.levels.data()}), 32 + bits,
           positions(count), {places.data(), 0, 1});
  const auto vertices = inverse_of(context, places),
             first_parents = make_scratch<int>(context, count);
  const auto sorted_levels = gathered(ends.levels, vertices);
  const int depth = fetch_element(context, sorted_levels, count - 1) + 1;
  const auto starts = make_scratch<int>(context, depth + 1);
  compress_indices(context, sorted_levels, starts);
  std::vector<int> start(starts.size());
  context.transfer(start.data(), starts.data(), start.size() * sizeof(int));

  const order_level work{G.arrays(), ends.levels.data(), vertices.data(), first_parents.data(),
                         places.data()};
  for (int level = 1; level < depth; ++level) {
    const int first = level;
    while (level < depth && start[level + 1] - start[level] <= short_round(context)) ++level;
    if (level != first) run_rounds(context, starts.data(), first, level, work);
    if (level == depth) break;
    const auto size = static_cast<std::size_t>(start[level + 1] - start[level]);
    for_each_index(context, size, prepare_level{work, start[level], start[level + 1]});
    place_by(context, range{first_parents.data() + start[level], size}, bits,
             range{vertices.data() + start[level], size}, {places.data(), start[level], 1});
  }
  const auto in_order = inverse_of(context, places);
  place_by(context, gathered(parts.labels, in_order), bit_width(parts.count - 1), in_order,
           {places.data(), static_cast<int>(count) - 1, -1});
  return places;
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(graph)

/// Finds an ordering of small bandwidth: `P.permutation[old]` is a vertex's new number. P is
/// resized. An entry joins its row and column in both directions. The result is the same in both
/// spaces.
/// \snippet ordering.cpp rcm
template <class Policy, class Matrix, class Permutation>
void symmetric_rcm(const any_policy<Policy>& exec, const Matrix& G, Permutation&& P) {
  CUSP_UNLESS_REPLACED(symmetric_rcm, exec, G, P) {
    using namespace detail;
    const char* const function = "cusp::graph::symmetric_rcm";
    const auto context = context_for<Matrix, Permutation>(function, exec);
    store_permutation(function, context,
                      reverse_cuthill_mckee(context, undirected_graph(function, context, G)), P);
  }
}

/// `symmetric_rcm` with no policy: it runs where the operands are.
template <class Matrix, class Permutation, std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void symmetric_rcm(const Matrix& G, Permutation&& P) {
  return graph::symmetric_rcm(detail::default_policy<Matrix, Permutation>{}, G, P);
}

CUSP_NAMESPACE_END

#include <cusp/legacy/symmetric_rcm.h>
