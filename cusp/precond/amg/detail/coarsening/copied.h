// The coarsening that repeats another hierarchy's levels, which may be in another memory space.
#pragma once

#include <cusp/precond/amg/detail/coarsening.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// `Method` is the coarsening that made the levels, over a copy of what it keeps.
template <class Method, class Levels>
struct copied_coarsening : Method {
  static constexpr bool makes_coarse_matrix = true;
  const Levels& levels;

  template <class Fine, class Transfers>
  transfer_facts interpolate(std::size_t l, const Fine&, const Transfers& result) const {
    result.P = levels[l].P;
    result.R = levels[l].R;
    result.coarse = levels[l + 1].A;
    result.is_coarse = levels[l].plan.is_coarse;
    return {true};
  }
};

CUSP_NAMESPACE_END
