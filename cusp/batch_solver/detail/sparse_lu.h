// LU for one small system, with the pivots and the lists of terms that lu_analysis.h has made.
//
// The pattern is taken to be symmetric, so a *position* holds an entry of L and its mirror in U.
// The pivots are numbered by their level in the elimination tree, and those of a level are
// independent.
#pragma once

#include <cusp/batch_solver/detail/pattern.h>
#include <cusp/batch_solver/options.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct alignas(8) position_pair {
  int first, second;
};

// On the diagonal, `lower` is the pivot's reciprocal.
template <class T>
struct alignas(16) factor_pair {
  T lower{}, upper{};

  CUSP_HOST_DEVICE factor_pair operator+(const factor_pair& other) const {
    return {lower + other.lower, upper + other.upper};
  }
};

// See attempt.h for what a method has.
struct small_sparse_lu {
  static constexpr batch_method name = batch_method::sparse_lu;
  static constexpr bool iterates = false;

  int order, positions, levels;
  const int *pivot_rows, *pivot_columns;  // In the system's own numbering.
  const int* level_starts;
  const int* column_starts;        // A column's first position is its diagonal.
  const int *rows, *diagonals;     // For each position, its row and its column's first position.
  const int *term_starts, *terms;  // For each position, the pairs of those whose products it loses.
  const int *row_starts, *row_entries;  // For each row of L, pairs of a position and its column.
  const int* targets;  // For each entry of the system, twice its position, plus 1 in U.

  std::size_t work_elements() const { return std::size_t{2} * positions + order; }

  template <class System, class T>
  CUSP_HOST_DEVICE void prepare(const System& A, T* work) const {
    auto* const F = reinterpret_cast<factor_pair<T>*>(work);
    system_team::for_each(positions, [&](int p) { F[p] = {}; });
    system_team::for_each(order, [&](int row) {
      A.for_each_in(row, [&](int, int k, const T& value) { work[targets[k]] += value; });
    });
    for (int level = 0; level < levels; ++level) {
      const int first = column_starts[level_starts[level]];
      const int last = column_starts[level_starts[level + 1]];
      const auto term = [&](int k) {
        const position_pair pair = reinterpret_cast<const position_pair*>(terms)[k];
        const factor_pair<T> of_row = F[pair.first];
        const factor_pair<T> of_column = F[pair.second];
        return factor_pair<T>{of_row.lower * of_column.upper, of_column.lower * of_row.upper};
      };
      system_team::sum_segments(
          first, last, term_starts, term, [&](int p, const factor_pair<T>& lost) {
            const T upper = F[p].upper - lost.upper;
            F[p] = {diagonals[p] == p ? T(1) / upper : F[p].lower - lost.lower, upper};
          });
      system_team::for_each(last - first, [&](int k) {
        const int diagonal = diagonals[first + k];
        if (diagonal != first + k) F[first + k].lower *= F[diagonal].lower;
      });
    }
  }

  template <class System, class T>
  CUSP_HOST_DEVICE int solve(const System&, T* work, T* x, double) const {
    const auto* const F = reinterpret_cast<const factor_pair<T>*>(work);
    T* const y = work + 2 * positions;
    const auto of_lower = [&](int k) {
      const position_pair entry = reinterpret_cast<const position_pair*>(row_entries)[k];
      return F[entry.first].lower * y[entry.second];
    };
    for (int level = 0; level < levels; ++level) {
      system_team::sum_segments(level_starts[level], level_starts[level + 1], row_starts, of_lower,
                                [&](int i, const T& sum) { y[i] = x[pivot_rows[i]] - sum; });
    }
    const auto of_upper = [&](int p) { return diagonals[p] == p ? T{} : F[p].upper * y[rows[p]]; };
    for (int level = levels; level-- != 0;) {
      system_team::sum_segments(level_starts[level], level_starts[level + 1], column_starts,
                                of_upper, [&](int i, const T& sum) {
                                  y[i] = (y[i] - sum) * F[column_starts[i]].lower;
                                  x[pivot_columns[i]] = y[i];
                                });
    }
    return 1;
  }
};

CUSP_NAMESPACE_END
