// What a few products show of an operator that has no entries.
#pragma once

#include <cusp/blas/detail/row_norms.h>
#include <cusp/solver/detail/engine_operator.h>
#include <cusp/solver/detail/survey.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct describe_operator_row_step {
  double even_norm;  // If it is not 0, it replaces every estimate.

  template <class V>
  CUSP_HOST_DEVICE void operator()(const V& estimate, double& norm, row_traits& traits) const {
    // A row's 1-norm is mostly about twice its 2-norm.
    norm = even_norm != 0 ? even_norm : 2.0 * cusp::abs(estimate);
    traits = {1, norm == 0 ? equation_kind::empty : equation_kind::positive, -40, false, false};
  }
};

template <class V, class Space>
row_survey<Space> survey_operator(const context_in<Space>& context,
                                  const engine_operator<V, Space>& A) {
  const std::size_t size = larger(A.num_rows, A.num_cols);
  auto probe = make_scratch<V>(context, size);
  auto estimates = make_scratch<V>(context, size);
  const auto image = filled(context, size, V{});
  estimate_row_norms(context, probe, estimates, [&] {
    A.apply(context, probe.data(), image.data());
    copy_elements(context, image, probe);
  });
  row_survey<Space> rows;
  allocate_unfilled(rows.norms, A.num_rows);
  allocate_unfilled(rows.traits, A.num_rows);
  const auto describe = [&](double even_norm) {
    for_each_element(context, describe_operator_row_step{even_norm},
                     reads(prefix(estimates, A.num_rows)), writes(rows.norms), writes(rows.traits));
    rows.take_census(context, rounding_imbalance<V>);
  };
  describe(0);
  // Chance alone spreads the estimates of equal rows over a factor of hundreds.
  const matrix_census found = rows.census;
  if (!found.not_finite && found.norms != 0 && found.largest_norm <= 1000 * found.least_norm)
    describe(found.norms / found.coupled());
  return rows;
}

struct flip_signs_step {
  template <class V>
  CUSP_HOST_DEVICE void operator()(std::size_t i, const V& x, V& flipped) const {
    flipped = (mix_bits(i + 0x7369676e) & 1) == 0 ? x : -x;
  }
};

// A x with random signs in x. Nothing cancels in it, so each element is about the 2-norm of the
// terms of its row of A x.
template <class V, class Space>
auto sizes_of_terms(const context_in<Space>& context, const engine_operator<V, Space>& A,
                    const V* x) {
  const auto flipped = make_scratch<V>(context, A.num_cols);
  auto sizes = make_scratch<V>(context, A.num_rows);
  for_each_element(context, flip_signs_step{}, reads(positions(A.num_cols)),
                   reads(range{x, A.num_cols}), writes(flipped));
  A.apply(context, flipped.data(), sizes.data());
  return sizes;
}

// See the one for a matrix.
template <class V, class Space>
double imbalance_along(const context_in<Space>& context, const engine_operator<V, Space>& A,
                       const V* x) {
  const auto image = make_scratch<V>(context, A.num_rows);
  A.apply(context, x, image.data());
  const double terms = blas::nrm2(policy_of(context), sizes_of_terms(context, A, x));
  return terms == 0 ? 0 : blas::nrm2(policy_of(context), image) / terms;
}

template <class V, class Space>
bool is_roughly_hermitian(const context_in<Space>& context, const engine_operator<V, Space>& A) {
  return is_roughly_hermitian(
      context, A.num_rows, [&] { return make_scratch<V>(context, A.num_rows); },
      [&](const auto& x, auto& y) {
        A.apply(context, x.data(), y.data());
        return blas::nrm2(policy_of(context), y);
      });
}

CUSP_NAMESPACE_END
