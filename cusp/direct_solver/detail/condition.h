// The condition number in the 1-norm, by the estimator of Hager and Higham.
#pragma once

#include <cusp/blas/detail/steps.h>
#include <cusp/direct_solver/detail/factors.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The sum of the moduli in a line of the matrix as it was given.
template <class T>
struct line_norm_step {
  matrix_lines lines;
  const T* values;
  const double *own_scales, *other_scales;

  CUSP_HOST_DEVICE two_maxima operator()(std::size_t i) const {
    double sum = 0;
    for (auto k = lines.offsets[i]; k < lines.offsets[i + 1]; ++k)
      sum += cusp::abs(values[lines.source(k)]) / other_scales[lines.indices[k]];
    return {sum / own_scales[i]};
  }
};

// Replaces each element by its sign, and sums the moduli.
struct take_signs_step {
  template <class T>
  CUSP_HOST_DEVICE double operator()(T& x) const {
    const double modulus = cusp::abs(x);
    x = modulus == 0 ? T(1) : x / modulus;
    return modulus;
  }
};

// Signs that alternate and sizes that grow, with a 1-norm of about 1.
template <class T>
struct alternating_element {
  double order;
  CUSP_HOST_DEVICE T operator()(std::ptrdiff_t i) const {
    return T((i % 2 == 0 ? 1 : -1) * (1 + static_cast<double>(i) / order) / (1.5 * order));
  }
};

template <class T, class Context>
double estimate_condition(const Context& context, const direct_factors<T, Context>& factors,
                          operand_form form) {
  const pattern_view& pattern = factors.pattern();
  const std::size_t order = pattern.order;
  const auto x = filled(context, order, T(1.0 / pattern.order));
  const auto solve_for_signs = [&] {
    factors.solve(context, x.data(), 1, form, 0, 0);
    return sum_elements(context, take_signs_step{}, updates(x));
  };
  double of_inverse = solve_for_signs();
  for (int step = 0; step < 4; ++step) {
    factors.solve(context, x.data(), 1, {!form.is_transposed, !form.is_conjugated}, 0, 0);
    const auto largest = sum_elements(context, largest_step{}, reads(positions(order)), reads(x));
    fill_elements(context, x, T{});
    fill_elements(context, range{x.data() + largest.position, 1}, T(1));
    const double next = solve_for_signs();
    if (next <= of_inverse) break;
    of_inverse = next;
  }
  copy_elements(context, tabulated(order, alternating_element<T>{1.0 * pattern.order}), x);
  of_inverse = larger(of_inverse, solve_for_signs());

  const double* const scales[] = {factors.A.column_scales.data(), factors.A.row_scales.data()};
  const line_norm_step<T> norms{form.is_transposed ? pattern.rows : pattern.columns,
                                factors.A.values.data(), scales[form.is_transposed],
                                scales[!form.is_transposed]};
  return of_inverse * sum_elements(context, norms, reads(positions(order))).first;
}

CUSP_NAMESPACE_END
