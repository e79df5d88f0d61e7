// Finds the vertices that have the same neighbours, themselves included, as a node's unknowns do.
#pragma once

#include <cusp/graph/detail/weighted_graph.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// For each vertex, the first of its kind. Such vertices are neighbours, so only those are compared.
inline std::vector<int> first_indistinguishable(const weighted_graph& G) {
  const auto hash_of = [](std::uint64_t v) { return (v + 1) * (v * 0x9e3779b97f4a7c15 >> 32); };
  std::vector<std::uint64_t> hashes(G.size());
  for (int v = 0; v < G.size(); ++v) {
    hashes[v] = hash_of(v);
    for (const int u : G.around(v)) hashes[v] += hash_of(u);
  }
  std::vector<int> firsts = identity_order(G.size());
  std::vector<int> seen_from(G.size(), no_vertex);
  for (int v = 0; v < G.size(); ++v) {
    if (firsts[v] != v) continue;
    const auto is_seen = [&](int u) { return seen_from[u] == v; };
    for (const int u : G.around(v)) {
      if (hashes[u] != hashes[v] || u < v || G.degree(u) != G.degree(v)) continue;
      if (std::exchange(seen_from[v], v) != v) {
        for (const int own : G.around(v)) seen_from[own] = v;
      }
      if (std::all_of(G.around(u).begin(), G.around(u).end(), is_seen)) firsts[u] = v;
    }
  }
  return firsts;
}

CUSP_NAMESPACE_END
