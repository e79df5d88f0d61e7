// Prepares large pivots for a matrix whose diagonal is weak, from a weighted matching of its rows
// and columns.
#pragma once

#include <cusp/direct_solver/detail/front.h>
#include <cusp/graph/detail/matching.h>

#include <optional>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Under these scales the matched entries are about 1, and no entry is much more. Equilibration
// alone would not do: it can leave a well-conditioned saddle point singular to working precision.
struct matched_entries {
  std::vector<int> row_of;  // For each column.
  std::vector<double> row_scales, column_scales;
  std::vector<bool> is_weak;  // For each diagonal entry.
  bool is_shortcut = false;   // See saddle_point.h.
};

// The matrix is on the host, and needs only its rows.
template <class T>
matched_entries match_entries(const char* function, const pattern_view& A, const T* values,
                              symmetry kind) {
  scaled_ordering found =
      diagonal_matching(function, A.order, A.rows.offsets, A.rows.indices, values, true).ordering();
  std::vector<bool> is_weak(A.order, true);
  for (int i = 0; i < A.order; ++i) {
    double& of_row = found.row_scales[i];
    double& of_column = found.column_scales[i];
    if (kind != symmetry::none)
      of_row = of_column = power_of_two((exponent_of(of_row) + exponent_of(of_column)) >> 1);
    if (const std::int64_t k = A.rows.find(i, i, 0); k >= 0)
      is_weak[i] = magnitude(values[k]) * of_row * of_column < 0.02;
  }
  return {std::move(found.columns), std::move(found.row_scales), std::move(found.column_scales),
          std::move(is_weak)};
}

// The rows of an unsymmetric matrix are permuted, unless that would spoil a symmetric pattern.
// Otherwise matched unknowns may be paired, so that they meet in one front (Duff and Pralet).
class large_pivots {
 public:
  std::vector<int> row_of;  // For each column.

  std::optional<bool> has_symmetric_pattern;  // Under that permutation, if it was counted.

  // `matched` is null if the diagonal will do.
  template <class Context>
  large_pivots(const Context& context, const pattern_view& A, const matched_entries* matched,
               symmetry kind)
      : row_of(identity_order(A.order)) {
    if (matched == nullptr || matched->row_of == row_of) return;
    unmoved_ = matched;
    if (kind != symmetry::none) return;
    const auto count = [&](const std::vector<int>& rows) {
      const auto sent = send_all(context, rows);
      const auto places = send_all(context, inverse_order(rows));
      return count_mirrors(context, {A, sent.data(), places.data()});
    };
    const mirror_counts moved = count(matched->row_of);
    const mirror_counts given = count(row_of);
    const bool permutes = 10 * (moved.first + moved.second) <= 11 * (given.first + given.second);
    has_symmetric_pattern = (permutes ? moved : given).second == 0;
    if (!permutes) return;
    row_of = matched->row_of;
    unmoved_ = nullptr;
  }

  // For each unknown the first of its pair, or nothing. Pairs widen the separators, so unless most
  // pivots are weak, delaying some costs less.
  std::vector<int> pairs_to_merge() const {
    if (unmoved_ == nullptr) return {};
    const std::vector<bool>& is_weak = unmoved_->is_weak;
    if (2 * std::count(is_weak.begin(), is_weak.end(), true) <= is_weak.end() - is_weak.begin())
      return {};
    std::vector<int> firsts = row_of;
    for_each_pair([&](int u, int v) { firsts[larger(u, v)] = smaller(u, v); });
    return firsts;
  }

  // For each unknown its partner if it is weak and has one, or else itself.
  std::vector<int> partners_of_weak() const {
    std::vector<int> partners = identity_order(row_of.size());
    if (unmoved_ == nullptr) return partners;
    for_each_pair([&](int u, int v) {
      if (unmoved_->is_weak[u]) partners[u] = v;
      if (unmoved_->is_weak[v]) partners[v] = u;
    });
    return partners;
  }

 private:
  // The pairs lie along the matching's cycles.
  template <class Visit>
  void for_each_pair(Visit visit) const {
    const std::vector<int>& next = unmoved_->row_of;
    const std::vector<bool>& is_weak = unmoved_->is_weak;
    std::vector<bool> is_seen(next.size());
    for (int start = 0; start < static_cast<int>(next.size()); ++start) {
      for (int v = start; !is_seen[v]; v = next[v]) {
        is_seen[v] = true;
        if (is_seen[next[v]] || !(is_weak[v] || is_weak[next[v]])) continue;
        visit(v, next[v]);
        v = next[v];
        is_seen[v] = true;
      }
    }
  }

  const matched_entries* unmoved_ = nullptr;  // A matching that does not permute the rows.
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
