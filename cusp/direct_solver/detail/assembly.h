// Assembles a front from the matrix's entries and its children's update matrices. Each element
// gets its terms in one order, however the columns are shared out.
#pragma once

#include <cusp/detail/backend/sparse_arrays.h>
#include <cusp/direct_solver/detail/front.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class T>
struct front_assembly {
  forest<T> all;
  pattern_view pattern;
  const T* values;

  // The columns from `first` to `last` of front f.
  CUSP_CALLS_ANYTHING
  template <class Team>
  CUSP_HOST_DEVICE void operator()(const Team& team, int f, int first, int last) const {
    const front<T> F = all.fronts[f];
    for (int side = 0; side < F.sides(); ++side) {
      for (int j = first; j < last; ++j) {
        T* const column = F.diagonal(side, j);
        const int length = F.order - j;
        for (int i = team.member; i < length; i += team.size) column[i] = T{};
      }
    }
    team.sync();
    const int first_own = all.first_own(f);
    for (int j = larger(first, first_own); j < smaller(last, F.candidates); ++j)
      take_entries(team, F, j, all.tree.shapes[f].first + j - first_own, first_own);
    all.for_each_child(f, [&](const front<T>& child, const slot_map& slot_of) {
      team.sync();
      int j = bisect(child.eliminated, child.order, [&](int i) { return slot_of(i) < first; });
      for (; j < child.order && slot_of(j) < last; ++j) {
        for (int side = 0; side < F.sides(); ++side) extend_add(team, F, child, slot_of, side, j);
      }
    });
  }

 private:
  template <class Team>
  CUSP_HOST_DEVICE void take_entries(const Team& team, const front<T>& F, int j, int turn,
                                     int first_own) const {
    const auto& [row_offsets, columns, none] = pattern.rows;
    const int row = all.tree.rows[turn];
    for (auto k = row_offsets[row] + team.member; k < row_offsets[row + 1]; k += team.size) {
      const int place = all.tree.entry_places[k];
      if (place >= 0) F.at(F.other(0), first_own + place, j) = F.mirror(values[k]);
    }
    if (F.sides() == 1) return;
    const auto& [offsets, rows, sources] = pattern.columns;
    const int column = all.tree.columns[turn];
    for (auto k = offsets[column] + team.member; k < offsets[column + 1]; k += team.size) {
      const int place = all.tree.entry_places[sources[k]];
      if (place < 0) F.column(0, j)[first_own + ~place] = values[sources[k]];
    }
  }

  template <class Team>
  CUSP_HOST_DEVICE static void extend_add(const Team& team, const front<T>& F,
                                          const front<T>& child, const slot_map& slot_of, int side,
                                          int j) {
    const int target = slot_of(j);
    T* const to = F.diagonal(side, target);
    const T* const from = child.diagonal(side, j);
    int i = j + team.member;
    for (; i < child.candidates; i += team.size) to[slot_of(i) - target] += from[i - j];
    const std::ptrdiff_t shift = slot_of.first_own - target;
    const int* const places = slot_of.places;
    const std::ptrdiff_t skipped = child.candidates - j;
    const std::ptrdiff_t below = child.below();
    // A GPU thread needs several loads under way.
    constexpr int batch = CUSP_IN_DEVICE_CODE ? 4 : 1;
    for (std::ptrdiff_t k = i - child.candidates; k < below; k += batch * team.size) {
      T* targets[batch];
      T sums[batch];
      CUSP_UNROLL
      for (int m = 0; m < batch; ++m) {
        const std::ptrdiff_t own = k + m * team.size < below ? k + m * team.size : k;
        targets[m] = to + (places[own] + shift);
        sums[m] = *targets[m] + from[own + skipped];
      }
      CUSP_UNROLL
      for (int m = 0; m < batch; ++m) {
        if (m == 0 || k + m * team.size < below) *targets[m] = sums[m];
      }
    }
  }
};

CUSP_NAMESPACE_END
