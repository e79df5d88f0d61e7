// The near-nullspace vector of a scalar problem whose unknowns were scaled.
#pragma once

#include <cusp/precond/amg/detail/coarsening.h>
#include <cusp/precond/amg/detail/operands.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// |D|^-1/2 follows any scaling of the form S A S, and is exact where A's diagonal was constant.
template <class V>
struct inverse_root_of_diagonal {
  const V* reciprocals;
  CUSP_HOST_DEVICE V operator()(std::ptrdiff_t row) const {
    return ::cuda::std::sqrt(cusp::abs(reciprocals[row]));
  }
};

template <class I, class V>
struct relax_homogeneous_row {
  raw_rows<I, V> A;
  const V* reciprocals;
  real_t<V> weight;
  const V* from;
  V* to;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    V sum{};
    for (auto k = A.rows[row] + lanes.member, last = A.rows[row + 1]; k < last; k += lanes.size)
      sum += A.values[k] * from[A.columns[k]];
    sum = lanes.sum(sum);
    if (lanes.member == 0) to[row] = from[row] - weight * (reciprocals[row] * sum);
  }
};

// Jacobi sweeps on A B = 0, whose weight keeps a positive B positive.
template <class Context, class I, class V, class Space>
void relax_near_nullspace(const Context& context, const fine_level<I, V, Space>& fine, V* B) {
  constexpr int sweeps = 24;  // An even number leaves the result in B.
  const auto A = rows_of(fine.A);
  const auto weight = static_cast<real_t<V>>(smaller(0.9, 1.5 / fine.spectral_radius));
  const auto other = make_scratch<V>(context, A.num_rows);
  V* to = other.data();
  for (int sweep = 0; sweep < sweeps; ++sweep, std::swap(B, to)) {
    for_each_row(context, A, relax_homogeneous_row<I, V>{A, fine.reciprocals, weight, B, to});
    fine.ghosts.refresh(to);
  }
}

CUSP_NAMESPACE_END
