// Prepares large pivots for a matrix whose diagonal is weak, from a weighted matching of its rows
// and columns.
#pragma once

#include <cusp/direct_solver/detail/front.h>
#include <cusp/graph/detail/matching.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Under these scales the matched entries are about 1, and no entry is much more. Equilibration
// alone would not do: it can leave a well-conditioned saddle point singular to working precision.
struct matched_entries {
  std::vector<int> row_of;  // For each column.
  std::vector<double> row_scales, column_scales;
  std::vector<bool> is_weak;  // For each diagonal entry.

  template <class T>
  matched_entries(const char* function, const pattern_view& A, const T* values, symmetry kind)
      : is_weak(A.order, true) {
    scaled_ordering found =
        diagonal_matching(function, A.order, A.rows.offsets, A.rows.indices, values, true)
            .ordering();
    row_of = std::move(found.columns);
    row_scales = std::move(found.row_scales);
    column_scales = std::move(found.column_scales);
    for (int i = 0; i < A.order; ++i) {
      if (kind != symmetry::none) {
        const int exponent = (exponent_of(row_scales[i]) + exponent_of(column_scales[i])) >> 1;
        row_scales[i] = column_scales[i] = power_of_two(exponent);
      }
      for (auto k = A.rows.offsets[i]; k < A.rows.offsets[i + 1]; ++k) {
        if (A.rows.indices[k] == i)
          is_weak[i] = magnitude(values[k]) * row_scales[i] * column_scales[i] < 0.02;
      }
    }
  }
};

// The rows of an unsymmetric matrix are permuted, unless that would spoil a symmetric pattern.
// Otherwise matched unknowns may be paired, so that they meet in one front (Duff and Pralet).
struct large_pivots {
  std::vector<int> row_of;  // For each column.
  std::vector<int> pairs;   // For each unknown the first of its pair, or nothing if there are none.
  weighted_graph graph;

  // `matched` is null if the diagonal will do.
  large_pivots(const pattern_view& A, const matched_entries* matched, symmetry kind)
      : row_of(identity_order(A.order)), graph(symmetrized_graph(A, row_of)) {
    if (matched == nullptr || matched->row_of == row_of) return;
    if (kind == symmetry::none) {
      weighted_graph permuted = symmetrized_graph(A, matched->row_of);
      if (10 * permuted.neighbours.size() <= 11 * graph.neighbours.size()) {
        row_of = matched->row_of;
        graph = std::move(permuted);
        return;
      }
    }
    // Pairs widen the separators. Unless most pivots are weak, delaying some costs less.
    if (2 * std::count(matched->is_weak.begin(), matched->is_weak.end(), true) > A.order)
      pair_along_cycles(matched->row_of, matched->is_weak);
  }

 private:
  void pair_along_cycles(const std::vector<int>& next, const std::vector<bool>& is_weak) {
    pairs = row_of;
    std::vector<bool> is_seen(next.size());
    for (int start = 0; start < static_cast<int>(next.size()); ++start) {
      for (int v = start; !is_seen[v]; v = next[v]) {
        is_seen[v] = true;
        if (is_seen[next[v]] || !(is_weak[v] || is_weak[next[v]])) continue;
        pairs[larger(v, next[v])] = smaller(v, next[v]);
        v = next[v];
        is_seen[v] = true;
      }
    }
  }
};

// Whether a permutation takes an odd number of exchanges.
inline bool is_odd(std::vector<int> permutation) {
  bool result = false;
  for (int i = 0; i < static_cast<int>(permutation.size()); ++i) {
    for (; permutation[i] != i; result = !result)
      std::swap(permutation[i], permutation[permutation[i]]);
  }
  return result;
}

CUSP_NAMESPACE_END
