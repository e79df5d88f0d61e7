/// \file
/// A partition of a graph into equal parts with few edges between them.
#pragma once

#include <cusp/detail/backend/plan_array.h>
#include <cusp/detail/backend/sorted_keys.h>
#include <cusp/graph/detail/level_cuts.h>

CUSP_DECLARE_HOOK(partition)

CUSP_NAMESPACE_BEGIN_IN(detail)

// The final parts from `first` to `last`, whose vertices are still together.
struct part_group {
  int first, last;
  int first_vertex, middle_vertex;  // In the order of the final parts.
  int halves[2];                    // Their numbers in the next round.
};

// The landmark whose level set through a group's middle is smallest.
struct choose_landmark : level_histograms {
  const part_group* groups;
  int* chosen;

  CUSP_HOST_DEVICE void operator()(std::size_t item) const {
    const auto part = static_cast<int>(item);
    const int wanted = groups[part].middle_vertex - groups[part].first_vertex;
    int least = INT_MAX;
    for (int k = 0; k < landmarks; ++k) {
      int within = 0;
      int size = 0;
      for (int bin = 0; within < wanted; ++bin) within += size = *counts_of(part, k, bin);
      if (size >= least) continue;
      least = size;
      chosen[part] = k;
    }
  }
};

// The mean distance around a vertex gives a smoother cut than its own. Another landmark breaks
// ties.
struct bisection_key : choose_landmark {
  CUSP_HOST_DEVICE std::uint64_t operator()(std::ptrdiff_t v) const {
    const int k = chosen[parts.labels[v]];
    std::uint64_t sum = distance(v, k);
    for (auto e = parts.G.rows[v]; e < parts.G.rows[v + 1]; ++e)
      sum += distance(parts.G.columns[e], k);
    const std::uint64_t mean = (sum << 6) / (parts.G.rows[v + 1] - parts.G.rows[v] + 1);
    return mean << distance_bits | distance(v, (k + 1) % landmarks);
  }
};

// A component stays whole unless a cut falls within it.
struct group_and_component {
  const int *labels, *components;
  const std::uint64_t* vertices;

  CUSP_HOST_DEVICE std::uint64_t operator()(std::ptrdiff_t k) const {
    return std::uint64_t{1} * labels[vertices[k]] << 32 | components[vertices[k]];
  }
};

struct take_half {
  const part_group* groups;
  const std::uint64_t *by_distance, *by_group;
  int* labels;

  CUSP_HOST_DEVICE void operator()(std::size_t rank) const {
    int& label = labels[by_distance[by_group[rank]]];
    label = groups[label].halves[static_cast<int>(rank) >= groups[label].middle_vertex];
  }
};

// Recursive bisection, with all the groups of a depth at once. No part is empty.
template <class Context>
scratch<int, Context> bisect_recursively(const Context& context, const graph_view& G, int count) {
  constexpr int landmarks = 12;
  const std::size_t vertices = G.num_rows;
  auto labels = zeroed<int>(context, vertices);
  if (count <= 1) return labels;
  const auto pieces = find_components(context, G);
  const auto distances = landmark_distances(context, G, pieces, landmarks);
  const auto before = [&](int part) { return static_cast<int>(vertices * part / count); };
  for (std::vector<part_group> groups{{0, count, 0, 0, {}}};
       groups.size() != std::size_t{1} * count;) {
    std::vector<part_group> next;
    std::vector<cut_sizes> sizes;
    for (part_group& group : groups) {
      const int middle = group.last - (group.last - group.first) / 2;
      group.first_vertex = before(group.first);
      group.middle_vertex = before(middle);
      group.halves[0] = static_cast<int>(next.size());
      group.halves[1] = group.halves[0] + 1;
      next.push_back({group.first, middle, 0, 0, {}});
      if (middle != group.last) next.push_back({middle, group.last, 0, 0, {}});
      sizes.push_back({{before(group.last) - group.first_vertex, 0, 0}});
    }
    const auto sent = send_all(context, std::exchange(groups, std::move(next)));
    const auto sent_sizes = send_all(context, sizes);
    const auto chosen = make_scratch<int>(context, sizes.size());
    const open_parts parts{G, labels.data(), 0, sizes.size(), sent_sizes.data(), nullptr};
    with_histograms(
        context, parts, distances.data(), landmarks, [&](const level_histograms& counted) {
          const choose_landmark choose{counted, sent.data(), chosen.data()};
          for_each_index(context, parts.count, choose);
          const sorted_keys by_distance(context, tabulated(vertices, bisection_key{choose}),
                                        2 * distance_bits + 6);
          const group_and_component key{labels.data(), pieces.labels.data(),
                                        by_distance.sources.data()};
          const sorted_keys by_group(context, tabulated(vertices, key),
                                     32 + bit_width(parts.count));
          for_each_index(context, vertices,
                         take_half{sent.data(), by_distance.sources.data(), by_group.sources.data(),
                                   labels.data()});
        });
  }
  return labels;
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(graph)

/// Gives each vertex one of `num_parts` parts in `parts`, which has an element for each. The sizes
/// differ by at most 1, and on a mesh few edges join two parts. An entry joins its row and column
/// in both directions. The result is the same in both spaces.
/// \throws invalid_input_exception if `num_parts` is 0, or a size does not fit.
/// \snippet ordering.cpp dissection
template <class Policy, class Matrix, class Parts>
void partition(const any_policy<Policy>& exec, const Matrix& G, std::size_t num_parts,
               Parts&& parts) {
  CUSP_UNLESS_REPLACED(partition, exec, G, num_parts, parts) {
    using namespace detail;
    const char* const function = "cusp::graph::partition";
    const auto context = context_for<Matrix, Parts>(function, exec);
    require_one_for_each_vertex(function, G, parts);
    if (num_parts == 0) fail(function, "there must be at least one part");
    const auto edges = undirected_graph(function, context, G);
    const auto count = static_cast<int>(smaller<std::size_t>(num_parts, G.num_rows));
    require_index_range<value_t<Parts>>(function, count, count, 0);
    copy_elements(context, bisect_recursively(context, edges.arrays(), count), parts);
    context.wait();
  }
}

/// `partition` with no policy: it runs where the operands are.
template <class Matrix, class Parts, std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void partition(const Matrix& G, std::size_t num_parts, Parts&& parts) {
  return graph::partition(detail::default_policy<Matrix, Parts>{}, G, num_parts, parts);
}

CUSP_NAMESPACE_END
