// Looks at every row of a matrix, in about the time of one SpMV, and at its symmetry in two more.
#pragma once

#include <cusp/detail/backend/context_policy.h>
#include <cusp/detail/matrix/csr_rows.h>
#include <cusp/detail/operator/symmetry.h>
#include <cusp/multiply.h>
#include <cusp/solver/detail/facts.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct row_traits {
  float imbalance;  // The modulus of the row's sum, over the sum of its moduli.
  equation_kind kind;
  std::int8_t log_slack;
  bool is_deficient, is_scattered;
};

// The imbalance that rounding explains, with room for a file that has 15 digits.
template <class V>
constexpr float rounding_imbalance = sizeof(real_t<V>) == sizeof(float) ? 2e-7F : 1e-14F;

template <class V>
struct sum_and_moduli {
  using sum_type = two_sums<promoted_t<V, double>, double>;

  CUSP_HOST_DEVICE sum_type operator()(const V& a, const V& x) const {
    const auto product = times<promoted_t<V, double>>{}(a, x);
    return {product, cusp::abs(product)};
  }
};

template <class V>
struct element_or_one {
  const V* x;
  CUSP_HOST_DEVICE V operator()(std::ptrdiff_t i) const { return x == nullptr ? V(1) : x[i]; }
};

template <class I, class V>
struct store_row_traits {
  raw_rows<I, V> A;
  double* norms;
  row_traits* traits;
  std::size_t first_own;  // The column of the first row's diagonal entry.

  CUSP_HOST_DEVICE void operator()(std::size_t row,
                                   const typename sum_and_moduli<V>::sum_type& sums) const {
    const auto [sum, norm] = sums;
    norms[row] = norm;
    traits[row] =
        norm == 0 ? row_traits{0, equation_kind::empty, 0, false, false} : of(row, sum, norm);
  }

  template <class Sum>
  CUSP_HOST_DEVICE row_traits of(std::size_t row, const Sum& sum, double norm) const {
    const std::size_t middle = first_own + row;
    const Sum diagonal = entry_at(A, row, middle);
    const equation_kind kind = cusp::abs(diagonal) > (1 - 1e-6) * norm ? equation_kind::fixed
                               : diagonal == Sum{}                     ? equation_kind::zero
                               : real_part(diagonal) < 0               ? equation_kind::negative
                                                                       : equation_kind::positive;
    const auto slack =
        kind == equation_kind::zero ? 0 : static_cast<float>(real_part(sum / diagonal));
    const auto length = static_cast<std::uint64_t>(A.rows[row + 1] - A.rows[row]);
    const std::size_t column = A.columns[A.rows[row] + (length * hash_to_bits(row, 16) >> 16)];
    const std::size_t distance = larger(middle, column) - smaller(middle, column);
    return {static_cast<float>(cusp::abs(sum) / norm), kind,
            static_cast<std::int8_t>(slack > 1e-12F ? ::ilogbf(smaller(slack, 1.0F)) : -40),
            slack<-100 * rounding_imbalance<V>, 4 * distance> static_cast<std::size_t>(A.num_rows)};
  }
};

struct count_row_step {
  float most_imbalance;

  CUSP_HOST_DEVICE matrix_census operator()(std::size_t row, double norm,
                                            const row_traits& traits) const {
    matrix_census one;
    for (int kind = 0; kind < 5; ++kind)
      one.of_kind[kind] = kind == static_cast<int>(traits.kind) ? 1 : 0;
    one.balanced = traits.imbalance <= most_imbalance ? 1 : 0;
    one.anchored = traits.log_slack >= -5 ? 1 : 0;
    one.deficient = traits.is_deficient ? 1 : 0;
    one.scattered = traits.is_scattered ? 1 : 0;
    one.log_slack = traits.log_slack;
    one.norms = one.largest_norm = norm;
    one.sums = traits.imbalance * norm;
    if (norm != 0) one.least_norm = norm;
    if (!is_finite(norm)) one.not_finite = {row};
    return one;
  }
};

template <class Space>
struct row_survey {
  array1d<double, Space> norms;
  array1d<row_traits, Space> traits;
  matrix_census census;

  row_survey() = default;

  // Of A with its columns scaled by x, or of A itself if x is null. A has sorted rows.
  template <class I, class V>
  row_survey(const context_in<Space>& context, const csr_view<I, V, Space>& A, const V* x = nullptr,
             std::size_t first_own = 0) {
    if (A.num_rows == 0) return;
    allocate_unfilled(norms, A.num_rows);
    allocate_unfilled(traits, A.num_rows);
    csr_spmv(context, rows_of(A), tabulated(A.num_cols, element_or_one<V>{x}).first,
             sum_and_moduli<V>{},
             store_row_traits<I, V>{rows_of(A), raw_begin(norms), raw_begin(traits), first_own});
    take_census(context, rounding_imbalance<V>);
  }

  void take_census(const context_in<Space>& context, float most_imbalance) {
    census = sum_elements(context, count_row_step{most_imbalance}, reads(positions(norms.size())),
                          reads(norms), reads(traits));
  }
};

// How nearly A takes x to zero: from 0, where it does, to 1, where no terms cancel.
template <class I, class V, class Space>
double imbalance_along(const context_in<Space>& context, const csr_view<I, V, Space>& A,
                       const V* x) {
  const matrix_census census = row_survey<Space>(context, A, x).census;
  return census.norms == 0 ? 0 : census.sums / census.norms;
}

// Under these scales one entry that differs from its mirror shows at any size, while rounding
// errors cancel. The fixed rows and their columns are left out.
struct probe_scale {
  const double* norms;
  const row_traits* traits;

  CUSP_HOST_DEVICE double operator()(std::ptrdiff_t row) const {
    return traits[row].kind > equation_kind::zero ? 0 : 1 / ::cuda::std::sqrt(norms[row]);
  }
};

template <class Context, class Examined>
bool seems_hermitian(const Context& context, const Examined& matrix) {
  using V = typename Examined::value_type;
  if (!matrix.facts.is_square()) return false;
  const std::size_t size = matrix.rows.norms.size();
  const probe_scale scale{raw_cbegin(matrix.rows.norms), raw_cbegin(matrix.rows.traits)};
  const auto own = asymmetry(
      context, matrix.first_row(), tabulated(size, scale),
      [&] { return make_scratch<V>(context, size); },
      [&](const auto& x, auto& y) {
        matrix.multiply(context, {x.data(), size}, {y.data(), size});
      });
  return cusp::abs(matrix.sum(own)) < 1e-4;
}

CUSP_NAMESPACE_END
