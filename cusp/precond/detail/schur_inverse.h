// An approximate inverse of a saddle point's Schur complement, from the matrix alone.
//
// Where the first block is a diffusion, as in Stokes flow, the complement is like a mass matrix,
// and so like the diagonal of S = B diag(A)^-1 G. Where it is a mass matrix, as in Darcy flow, the
// complement is like S. A time step has some of both, and the inverses add (Cahouet and Chabard).
#pragma once

#include <cusp/precond/amg.h>
#include <cusp/precond/detail/fields.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V>
struct sample_mass_share {
  block_of_rows<I, V> block;
  std::size_t stride;

  CUSP_HOST_DEVICE double operator()(std::ptrdiff_t sample) const {
    const auto& A = block.A;
    const int row = block.rows[sample * stride + mix_bits(sample) % stride];
    V sum{};
    for (I k = A.rows[row]; k < A.rows[row + 1]; ++k)
      sum += block.columns.holds(block.places[A.columns[k]]) ? A.values[k] : V{};
    return real_part(sum / entry_at(A, row, row));
  }
};

// The median of a diagonal block's row sums over its diagonal. A diffusion's rows sum to zero.
template <class Context, class I, class V>
double mass_share(const Context& context, const block_of_rows<I, V>& block) {
  std::vector<double> shares(smaller<std::size_t>(block.columns.size(), 255));
  const sample_mass_share<I, V> sample{block, block.columns.size() / shares.size()};
  context.transfer(shares.data(),
                   scratch_copy<double>(context, tabulated(shares.size(), sample)).data(),
                   shares.size() * sizeof(double));
  const auto middle = shares.begin() + shares.size() / 2;
  std::nth_element(shares.begin(), middle, shares.end());
  return *middle;
}

template <class I, class V, class Space>
class schur_inverse : public linear_operator<V, Space>,
                      public trusted_operator<schur_inverse<I, V, Space>> {
 public:
  template <class Policy>
  schur_inverse(const any_policy<Policy>& exec, const csr_matrix<I, V, Space>& S, double mass_share)
      : schur_inverse::linear_operator(S.num_rows, S.num_cols),
        diagonal_(exec, S),
        mass_share_(mass_share) {
    // The least eigenvalue of the scaled S is about 1 / rows in the plane, and more in space.
    if (mass_share * static_cast<double>(S.num_rows) > 10) multigrid_.initialize(exec, S);
  }

  template <class Policy, class X, class Y>
  void operator()(const any_policy<Policy>& exec, const X& x, Y&& y) const {
    diagonal_(exec, x, y);
    if (multigrid_.num_rows == 0) return;
    const auto smooth = make_scratch<V>(context_for<schur_inverse>("", exec), x.size());
    multigrid_(exec, x, smooth);
    blas::axpy(exec, smooth, y, V(mass_share_));
  }

 private:
  precond::diagonal<V, Space> diagonal_;
  precond::amg<I, V, Space> multigrid_;
  double mass_share_;
};

CUSP_NAMESPACE_END
