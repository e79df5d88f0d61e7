// The loop over a multigrid hierarchy's levels, for one device and for MPI. It decides where the
// hierarchy ends and what each level may cost. Its `steps` do the work on level l:
//
//   total_rows(l)          Counts its rows, on all ranks.
//   open(l, may_coarsen)   Readies its matrix for the cycle, and returns its entries, on all ranks.
//   has_next(l)            Says whether the set-up that an update repeats had a level below it.
//   choose(l)              Picks the coarse unknowns, and counts them.
//   coarsen(l, budget)     Makes P, R and the next matrix, or nothing if that is over the budget.
//   close(l, role)         Makes its smoother, and its solver if the role asks for one.
#pragma once

#include <cusp/precond/amg/detail/limits.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

enum class level_role : std::uint8_t { coarsened, solved, only_smoothed };

// Tries ever sparser transfers until the next level is within its budget.
template <class Steps, class Coarsening>
bool add_densest_level(Steps& steps, Coarsening& coarsening, std::size_t l, std::size_t rows,
                       double finest_entries, double entries_so_far) {
  if (shrinks_enough(rows, steps.choose(l))) {
    do {
      if (steps.coarsen(l, coarsening.limits().budget(finest_entries, entries_so_far))) return true;
    } while (coarsening.thin_out(l));
  }
  coarsening.forget(l);
  return false;
}

template <bool IsUpdate, class Steps, class Coarsening>
void compute_levels(Steps& steps, [[maybe_unused]] Coarsening& coarsening, std::size_t coarse_size,
                    std::size_t max_levels) {
  [[maybe_unused]] double finest_entries = 0, entries_so_far = 0;
  for (std::size_t l = 0;; ++l) {
    const std::size_t rows = steps.total_rows(l);
    const bool may_coarsen = rows > coarse_size && l + 1 < std::min(max_levels, deepest_hierarchy);
    entries_so_far += static_cast<double>(steps.open(l, may_coarsen));
    if (l == 0) finest_entries = entries_so_far;
    bool has_next = false;
    if constexpr (IsUpdate) {
      has_next = steps.has_next(l) && steps.coarsen(l, {});
    } else if (may_coarsen) {
      has_next = add_densest_level(steps, coarsening, l, rows, finest_entries, entries_so_far);
    }
    if (!has_next) {
      const bool is_small = rows <= most_dense_rows(coarse_size);
      return steps.close(l, is_small ? level_role::solved : level_role::only_smoothed);
    }
    steps.close(l, level_role::coarsened);
  }
}

CUSP_NAMESPACE_END
