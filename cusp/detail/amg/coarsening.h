// What the hierarchy asks of a coarsening. One is made for each set-up or update, and refers to
// whatever its method keeps between them. For level l, counted from the finest, it has:
//
//   name                          The function that errors name.
//   provides                      A `transfer_parts`, which says what interpolate writes.
//   near_nullspace(l)             A vector whose product rounding must keep, or null not to round.
//   describe(l, fine)             What a user's smoother is initialised with, beside the matrix.
//   choose(l, fine)               Picks the coarse unknowns and counts them. A set-up calls it
//   once. interpolate(l, fine, result)  Computes the transfers. An update calls it again, and their
//                                 patterns must then stay as they are.
//
// It holds the call's policy as `exec`.
#pragma once

#include <cusp/csr_matrix.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The hierarchy makes the rest: R as the adjoint of P, and the coarse matrix as R A P.
enum class transfer_parts : std::uint8_t { prolongator, restriction_too, coarse_matrix_too };

// The level that is being coarsened.
template <class I, class V, class Space>
struct fine_level {
  const csr_matrix<I, V, Space>& A;  // Its rows are sorted and have a nonzero diagonal D.
  const V* reciprocals;              // The diagonal of D^-1.
  double spectral_radius;            // An estimate, for D^-1 A.
};

template <class I, class V, class Space>
struct level_transfers {
  csr_matrix<I, V, Space>& P;  // Its rows must be sorted, unless `coarse` is given too.
  csr_matrix<I, V, Space>& R;
  csr_matrix<I, V, Space>& coarse;
  array1d<char, Space>& is_coarse;  // The C/F splitting: 1 at each coarse point. It may stay empty.
};

CUSP_NAMESPACE_END
