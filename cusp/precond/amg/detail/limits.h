// The limits on a multigrid hierarchy's depth and cost, on one process and over MPI.
#pragma once

#include <cusp/detail/config.h>

#include <algorithm>
#include <cmath>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A coarse level has at most 4/5 of the rows above it, so no hierarchy is deeper than this.
constexpr std::size_t deepest_hierarchy = 200;

inline bool shrinks_enough(std::size_t rows, std::size_t coarse_rows) {
  return coarse_rows != 0 && 5 * coarse_rows <= 4 * rows;
}

// The most rows of a coarsest level that is solved. A singular one may need a dense inverse.
inline std::size_t most_dense_rows(std::size_t coarse_size) {
  return std::clamp<std::size_t>(coarse_size, 1000, 20000);
}

// The most multiplications that the two halves of a Galerkin product may take.
struct galerkin_limits {
  double a_times_p, r_times_ap;
};

// What the next level may cost. The default, for an update, allows anything.
struct level_budget {
  double entries = HUGE_VAL;  // Of its matrix.
  double finest_entries = 0;
  double width = 1;

  // A P has about 4 terms for each entry of A on a mesh. A small level needs no count.
  galerkin_limits terms(std::size_t fine_rows, std::size_t coarse_rows) const {
    const double dense = static_cast<double>(fine_rows) * static_cast<double>(coarse_rows);
    if (entries == HUGE_VAL || dense < finest_entries) return {HUGE_VAL, HUGE_VAL};
    return {8 * width * finest_entries, 32 * width * finest_entries};
  }
};

struct cost_limits {
  double operator_complexity = HUGE_VAL;
  double width = 1;  // The entries that a row of P needs for each coarse node that it reads.

  // A level may take most of the entries that are left, but not all, which the next would need.
  level_budget budget(double finest_entries, double entries_so_far) const {
    return {0.8 * (operator_complexity * finest_entries - entries_so_far), finest_entries, width};
  }
};

CUSP_NAMESPACE_END
