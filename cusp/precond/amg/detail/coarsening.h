// What the hierarchy asks of a coarsening. One is made for each set-up or update, and refers to
// whatever its method keeps between them. For level l, counted from the finest, it has:
//
//   name                   The function that errors name.
//   exec                   The call's policy.
//   makes_coarse_matrix    Whether interpolate writes R and the coarse matrix too, in its own way.
//   uses_spectral_radius() Whether it reads that of a fine_level.
//   near_nullspace(l)      A vector whose product rounding must keep, or null not to round.
//   describe(l, fine)      What a user's smoother is initialised with, beside the matrix.
//   choose(l, fine)        Picks the coarse unknowns and counts them. A set-up calls it once.
//   interpolate(l, fine, result)
//                          Computes the transfers, and returns their transfer_facts. An update
//                          calls it again, and their patterns must then stay as they are.
//   limits()               The cost_limits of a set-up.
//   thin_out(l)            Makes the next interpolate give sparser transfers, or returns false.
//   forget(l)              Undoes choose and interpolate, because level l is the last.
//   is_outdated(fine)      Whether the finest level's new values call for a new choice.
#pragma once

#include <cusp/detail/backend/ghosts.h>
#include <cusp/detail/matrix/csr_view.h>
#include <cusp/precond/amg/detail/limits.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The level that is being coarsened.
template <class I, class V, class Space>
struct fine_level {
  csr_view<I, V, Space> A;  // Its rows are sorted and have a nonzero diagonal D.
  const V* reciprocals;     // The diagonal of D^-1.
  double spectral_radius;   // An estimate, for D^-1 A.
  // Only the own rows of what is computed from A are used.
  const ghost_rows& ghosts = ghost_rows::none();
  const ghost_rows& nodes = ghost_rows::none();  // The same, counted in nodes.
};

template <class I, class V, class Space>
struct level_transfers {
  csr_matrix<I, V, Space>& P;  // Its rows must be sorted, unless `coarse` is given too.
  csr_matrix<I, V, Space>& R;
  csr_matrix<I, V, Space>& coarse;
  array1d<char, Space>& is_coarse;  // The C/F splitting: 1 at each coarse point. It may stay empty.
};

struct transfer_facts {
  bool has_restriction = false;  // If not, the hierarchy takes the adjoint of P.
  // A consists of full square blocks of the first size, and P of full blocks of both sizes.
  int fine_block = 1, coarse_block = 1;
};

CUSP_NAMESPACE_END
