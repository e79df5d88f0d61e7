/// \file
/// Improves a tentative prolongator by a step of Jacobi.
#pragma once

#include <cusp/eigen/spectral_radius.h>
#include <cusp/precond/aggregation/detail/rows.h>

CUSP_NAMESPACE_BEGIN
CUSP_DECLARE_HOOK(smooth_prolongator)

namespace detail {

template <class V>
struct entry_filter {
  const char* marks = nullptr;  // Null if all are.
  const V* B = nullptr;
};

// A row of I - weight D^-1 A. An entry that is not marked goes to the diagonal instead, weighted so
// that the product with B stays.
template <class I, class V>
struct jacobi_row {
  raw_rows<I, V> A;
  entry_filter<V> filter;
  const I* offsets;
  const V* reciprocals;
  real_t<V> weight;
  V* values;

  CUSP_HOST_DEVICE void operator()(std::size_t row) const {
    const V factor = -weight * reciprocals[row];
    I at = offsets[row], middle = at;
    V diagonal = 1;
    for (auto k = A.rows[row]; k < A.rows[row + 1]; ++k) {
      if (static_cast<std::size_t>(A.columns[k]) == row) {
        middle = at++, diagonal += factor * A.values[k];
      } else if (filter.marks == nullptr || filter.marks[k] != 0) {
        values[at++] = factor * A.values[k];
      } else if (filter.B[row] != V{}) {
        diagonal += factor * A.values[k] * filter.B[A.columns[k]] / filter.B[row];
      }
    }
    values[middle] = diagonal;
  }
};

// Returns S, the pattern of A's marked entries, with the values of that matrix.
template <class Context, class I, class V>
raw_rows<I, V> write_jacobi_matrix(const Context& context, const raw_rows<I, V>& A,
                                   entry_filter<V> filter, raw_rows<I, V> S, const V* reciprocals,
                                   double weight, V* values) {
  for_each_index(
      context, A.num_rows,
      jacobi_row<I, V>{A, filter, S.rows, reciprocals, static_cast<real_t<V>>(weight), values});
  S.values = values;
  return S;
}

}  // namespace detail

namespace precond::aggregation {

/// The fourth step of the set-up: P = T - (omega / rho) D^-1 A T. A `rho_Dinv_S` of 0 is estimated.
template <class Policy, class Matrix, class Tentative, class Prolongator>
void smooth_prolongator(const any_policy<Policy>& exec, const Matrix& A, const Tentative& T,
                        Prolongator&& P, double rho_Dinv_S = 0, double omega = 4.0 / 3) {
  CUSP_UNLESS_REPLACED(smooth_prolongator, exec, A, T, P, rho_Dinv_S, omega) {
    using namespace detail;
    const char* const function = "cusp::precond::aggregation::smooth_prolongator";
    with_own_canonical(function, exec, A, [&](const auto& rows) {
      const precond::diagonal<value_t<Matrix>, space_under<Policy, Matrix>> jacobi(exec, rows);
      std::decay_t<decltype(rows)> step;
      cusp::copy(exec, rows, step);
      write_jacobi_matrix(
          context_for<Matrix>(function, exec), rows_of(rows), {}, rows_of(rows),
          raw_cbegin(jacobi.reciprocals()),
          omega / (rho_Dinv_S != 0 ? rho_Dinv_S : eigen::estimate_rho_Dinv_A(exec, rows)),
          raw_begin(step.values));
      cusp::multiply(exec, step, T, P);
    });
  }
}

/// The same, where the operands are. Under the old header smooth.h, its place is taken by one with
/// the scalars in the other order.
template <class Matrix, class Tentative, class Prolongator,
          std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void smooth_prolongator(const Matrix& A, const Tentative& T, Prolongator&& P, double rho_Dinv_S = 0,
                        double omega = 4.0 / 3) {
  aggregation::smooth_prolongator(detail::default_policy<Matrix>{}, A, T, P, rho_Dinv_S, omega);
}

}  // namespace precond::aggregation
CUSP_NAMESPACE_END
