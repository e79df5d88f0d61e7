// Lowers the energy of a prolongator's columns within its pattern, and keeps its product with the
// coarse near-nullspace vectors (Olson, Schroder and Tuminaro, 2011). It is conjugate gradients on
// the entries of P, with the diagonal of A as the preconditioner.
#pragma once

#include <cusp/detail/backend/context_policy.h>
#include <cusp/detail/backend/ghosts.h>
#include <cusp/precond/amg/detail/block_product.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr int most_constrained_vectors = 8;

// Takes from a row the least that makes its product with the coarse vectors zero.
// There are at most `Most` vectors. If that is small, all loops are unrolled and need no memory.
template <class I, class V, int Most>
struct keep_near_nullspace {
  raw_rows<I, V> P;
  const V* coarse_B;
  int count;
  V* values;

  CUSP_HOST_DEVICE int reach() const { return Most <= 3 ? Most : count; }

  CUSP_HOST_DEVICE void operator()(std::size_t row) const {
    V gram[Most][Most + 1] = {};  // The last column is the row's product with the vectors.
    const auto of_vector = [&](I k, int j) {
      return j < count ? coarse_B[static_cast<std::size_t>(P.columns[k]) * count + j] : V{};
    };
    for (I k = P.rows[row]; k < P.rows[row + 1]; ++k) {
      for (int i = 0; i < reach(); ++i) {
        for (int j = 0; j < reach(); ++j)
          gram[i][j] += of_vector(k, i) * cusp::conj(of_vector(k, j));
        gram[i][Most] += of_vector(k, i) * values[k];
      }
    }
    solve(gram);
    for (I k = P.rows[row]; k < P.rows[row + 1]; ++k) {
      V value = values[k];
      for (int j = 0; j < reach(); ++j) value -= cusp::conj(of_vector(k, j)) * gram[j][Most];
      values[k] = value;
    }
  }

  // Gauss-Jordan elimination, which passes over a vector that depends on the earlier ones here.
  CUSP_HOST_DEVICE void solve(V (&gram)[Most][Most + 1]) const {
    real_t<V> noise[Most] = {};
    for (int p = 0; p < reach(); ++p)
      noise[p] = rounding_noise<real_t<V>>() * cusp::abs(gram[p][p]);
    for (int p = 0; p < reach(); ++p) {
      const V reciprocal = real_part(gram[p][p]) > noise[p] ? V(1) / gram[p][p] : V{};
      for (V& element : gram[p]) element *= reciprocal;
      for (int i = 0; i < reach(); ++i) {
        const V factor = i == p ? V{} : gram[i][p];
        for (int j = p; j <= Most; ++j) gram[i][j] -= factor * gram[p][j];
      }
    }
  }
};

template <class I, class V>
struct divide_row_by_diagonal {
  const I* offsets;
  const V *reciprocals, *from;
  V* to;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    for (I k = offsets[row] + lanes.member; k < offsets[row + 1]; k += lanes.size)
      to[k] = reciprocals[row] * from[k];
  }
};

// `coarse_B` has `count` vectors, by rows. A is Hermitian and definite, of either sign. The
// `ghosts` are of P's entries.
template <class Context, class I, class V, class Csr>
void minimise_energy(const Context& context, block_shapes shapes, const raw_rows<I, V>& A,
                     const V* reciprocals, const V* coarse_B, int count, std::size_t steps, Csr& P,
                     const ghost_rows& ghosts = ghost_rows::none()) {
  const auto exec = policy_of(context);
  const auto a = pattern_of_blocks(context, blocks_in_rows<I, V>{A, shapes.rows, shapes.inner});
  const auto p =
      pattern_of_blocks(context, blocks_in_rows<I, V>{rows_of(P), shapes.inner, shapes.columns});
  const auto apply = [&](V* from, V* to) {
    ghosts.refresh(from);
    auto pattern = rows_of(P);
    pattern.values = from;
    sum_blocks(context,
               sum_product_blocks<I, V>{A, pattern, pattern, a.arrays(), p.arrays(), shapes, to});
    const auto constrain = [&](auto keep) { for_each_index(context, P.num_rows, keep); };
    count <= 3 ? constrain(keep_near_nullspace<I, V, 3>{pattern, coarse_B, count, to})
               : constrain(keep_near_nullspace<I, V, most_constrained_vectors>{pattern, coarse_B,
                                                                               count, to});
  };
  const auto dot = [&](const auto& x, const auto& y) {
    const std::size_t own = ghosts.is_distributed ? ghosts.own_count : x.size();
    return static_cast<real_t<V>>(ghosts.sum(real_part(blas::dotc(
        exec, range{x.data() + ghosts.first_own, own}, range{y.data() + ghosts.first_own, own}))));
  };
  const auto gradient = make_scratch<V>(context, P.num_entries);
  const auto work = make_scratch<V>(context, P.num_entries);
  const auto direction = filled(context, P.num_entries, V{});
  apply(raw_begin(P.values), gradient.data());
  real_t<V> rho = 1;
  real_t<V> negligible = 0;
  for (std::size_t step = 0; step < steps; ++step) {
    for_each_row(context, rows_of(P),
                 divide_row_by_diagonal<I, V>{raw_cbegin(P.row_offsets), reciprocals,
                                              gradient.data(), work.data()});
    const real_t<V> before = std::exchange(rho, dot(gradient, work));
    if (!(cusp::abs(rho) > negligible)) return;
    if (step == 0) negligible = std::numeric_limits<real_t<V>>::epsilon() * cusp::abs(rho);
    blas::axpby(exec, work, direction, direction, V(1), V(step == 0 ? 0 : rho / before));
    apply(direction.data(), work.data());
    const real_t<V> alpha = rho / dot(direction, work);
    if (!(alpha > 0) || !is_finite(alpha)) return;
    blas::axpy(exec, direction, P.values, V(-alpha));
    blas::axpy(exec, work, gradient, V(-alpha));
  }
}

CUSP_NAMESPACE_END
