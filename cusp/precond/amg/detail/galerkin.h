// The Galerkin product R A P, with the plans that let new values repeat only its numeric phase.
#pragma once

#include <cusp/precond/amg/detail/block_product.h>
#include <cusp/precond/amg/detail/coarsening.h>
#include <cusp/precond/amg/detail/triple_product.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A coarse diagonal is what is left of far larger terms, and has their rounding errors. Its *gross*
// is its value if nothing had cancelled since the finest level.
//
// A coarse unknown may have no energy: a whole singular component, or a near-nullspace vector that
// was dependent on an aggregate. Its diagonal is then rounding error, and gets the gross instead.
template <class I, class V>
struct mend_diagonal {
  raw_rows<I, V> R, P, coarse;
  bool is_adjoint;
  const V* fine_gross;
  V *gross, *values;
  std::size_t first_own = 0;  // The coarse matrix's column of its first row.

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    V sum{};
    for (auto k = R.rows[row] + lanes.member, end = R.rows[row + 1]; k < end; k += lanes.size) {
      const real_t<V> weight = is_adjoint ? squared_modulus(R.values[k])
                                          : cusp::abs(R.values[k] * entry_at(P, R.columns[k], row));
      sum += weight * fine_gross[R.columns[k]];
    }
    sum = lanes.sum(sum);
    if (lanes.member != 0) return;
    gross[row] = sum == V{} ? fine_gross[0] : sum;
    const I middle = place_of(coarse, row, first_own + row);
    if (middle != I(-1) &&
        cusp::abs(values[middle]) <= rounding_noise<real_t<V>>() * cusp::abs(sum))
      values[middle] = gross[row];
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

template <class I>
struct length_of_row_step {
  const I* offsets;
  CUSP_HOST_DEVICE std::size_t operator()(I row) const { return offsets[row + 1] - offsets[row]; }
};

// The terms of X Y.
template <class Context, class I, class V>
double count_terms(const Context& context, const raw_rows<I, V>& X, const raw_rows<I, V>& Y) {
  const range columns{X.columns, static_cast<std::size_t>(X.nnz)};
  return static_cast<double>(sum_elements(context, length_of_row_step<I>{Y.rows}, reads(columns)));
}

template <class Context, class I, class V>
bool has_more_terms(const Context& context, const raw_rows<I, V>& X, const raw_rows<I, V>& Y,
                    double most) {
  return most != HUGE_VAL && count_terms(context, X, Y) > most;
}

template <class I, class V, class Space>
class galerkin_plan {
  using csr = csr_matrix<I, V, Space>;

 public:
  // P has sorted rows. After the first call, all four patterns must stay as they are. It gives up
  // if a product would have over `most_terms` terms.
  bool multiply(const context_in<Space>& context, const csr& R, const csr_view<I, V, Space>& A,
                const csr& P, transfer_facts facts, galerkin_limits most_terms, csr& coarse) {
    const int fine_block = facts.fine_block;
    const int coarse_block = facts.coarse_block;
    if (has_more_terms(context, rows_of(A), rows_of(P), most_terms.a_times_p)) return false;
    if constexpr (std::is_same_v<context_in<Space>, cpu_context>) {
      if (fine_block == 1 && coarse_block == 1) {
        triple_product product(context, rows_of(R), rows_of(A), rows_of(P), P.num_cols,
                               most_terms.r_times_ap);
        if (product.terms() > most_terms.r_times_ap) return false;
        product.store(context, coarse);
        return true;
      }
    }
    scratch<V, context_in<Space>> values;
    a_times_p_.multiply(context, {fine_block, fine_block, coarse_block}, rows_of(A), rows_of(P),
                        P.num_cols, offsets_, columns_,
                        [&](std::size_t nnz) { return (values = {context, nnz}).data(); });
    const raw_rows<I, V> AP{raw_cbegin(offsets_), raw_cbegin(columns_), values.data(),
                            rows_of(A).num_rows, static_cast<decltype(AP.nnz)>(values.size())};
    if (has_more_terms(context, rows_of(R), AP, most_terms.r_times_ap)) return false;
    r_times_ap_.multiply(context, {coarse_block, fine_block, coarse_block}, rows_of(R), AP,
                         P.num_cols, coarse);
    return true;
  }

 private:
  repeated_block_product a_times_p_, r_times_ap_;
  array1d<I, Space> offsets_, columns_;  // The pattern of A P. Its values are not kept.
};

CUSP_NAMESPACE_END
