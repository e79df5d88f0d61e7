// The Galerkin product R A P, with the plans that let new values repeat only its numeric phase.
#pragma once

#include <cusp/detail/amg/csr_helpers.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A coarse unknown may have no energy: a whole singular component, or a near-nullspace vector that
// was dependent on an aggregate. Its diagonal is then rounding error, and gets a sound value.
template <class I, class V>
struct mend_diagonal {
  raw_rows<I, V> R, coarse;
  const V* fine_reciprocals;
  V* values;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    V size{};
    for (auto k = R.rows[row] + lanes.member, end = R.rows[row + 1]; k < end; k += lanes.size)
      size += squared_modulus(R.values[k]) / fine_reciprocals[R.columns[k]];
    size = lanes.sum(size);
    if (lanes.member != 0) return;
    const I last = coarse.rows[row + 1];
    const I middle = diagonal_place(coarse, row);
    if (middle == last || static_cast<std::size_t>(coarse.columns[middle]) != row) return;
    constexpr real_t<V> noise = sizeof(real_t<V>) == sizeof(float) ? 1e-5 : 1e-12;
    if (cusp::abs(values[middle]) <= noise * cusp::abs(size))
      values[middle] = size == V{} ? V(1) / fine_reciprocals[0] : size;
  }
};

template <class Restriction, class Fine, class Prolongator, class Coarse>
void require_transfer_shapes(const char* function, const Restriction& R, const Fine& A,
                             const Prolongator& P, const Coarse& coarse) {
  require_inner_dimension(function, A, P);
  require_inner_dimension(function, R, A);
  require_inner_dimension(function, P, coarse);
  require_inner_dimension(function, coarse, R);
}

template <class I, class V, class Space>
class galerkin_plan {
  using csr = csr_matrix<I, V, Space>;

 public:
  // P has sorted rows. After the first call, all four patterns must stay as they are.
  void multiply(const context_in<Space>& context, const csr& R, const csr& A, const csr& P,
                csr& coarse) {
    scratch<V, context_in<Space>> values;
    a_times_p_.multiply(amg_name, context, rows_of(A), rows_of(P), P.num_cols, offsets_, columns_,
                        [&](std::size_t nnz) { return (values = {context, nnz}).data(); });
    const raw_rows<I, V> AP{raw_cbegin(offsets_), raw_cbegin(columns_), values.data(),
                            rows_of(A).num_rows, static_cast<decltype(AP.nnz)>(values.size())};
    r_times_ap_.multiply(amg_name, context, rows_of(R), AP, P.num_cols, coarse);
  }

 private:
  repeated_spgemm a_times_p_, r_times_ap_;
  array1d<I, Space> offsets_, columns_;  // The pattern of A P. Its values are not kept.
};

CUSP_NAMESPACE_END
