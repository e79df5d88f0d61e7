/// \file
/// Improves a tentative prolongator by a step of Jacobi.
#pragma once

#include <cusp/eigen/spectral_radius.h>
#include <cusp/precond/amg/detail/coarsening/marks.h>

CUSP_DECLARE_HOOK(smooth_prolongator)

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V>
struct entry_filter {
  is_strong is_kept{nullptr};
  const V* B = nullptr;
  I* columns =
      nullptr;  // If set, it gets A's columns, with the row's own for each that is left out.
};

// A row of I - weight D^-1 A. An entry that is left out moves to the diagonal, weighted so
// that the row keeps the product with B.
template <class I, class V>
struct jacobi_row {
  raw_rows<I, V> A;
  entry_filter<I, V> filter;
  const V* reciprocals;
  real_t<V> weight;
  V* values;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    const V factor = -weight * reciprocals[row];
    two_sums<V, I> diagonal;  // The diagonal's value and position.
    for (auto k = A.rows[row] + lanes.member, last = A.rows[row + 1]; k < last; k += lanes.size) {
      const V value = factor * A.values[k];
      const bool is_kept = filter.is_kept(k);
      if (filter.columns != nullptr)
        filter.columns[k] = is_kept ? A.columns[k] : static_cast<I>(row);
      if (static_cast<std::size_t>(A.columns[k]) == row) {
        diagonal = {diagonal.first + value, static_cast<I>(k)};
        continue;
      }
      values[k] = is_kept ? value : V{};
      if (!is_kept && filter.B[row] != V{})
        diagonal.first += value * filter.B[A.columns[k]] / filter.B[row];
    }
    diagonal = lanes.sum(diagonal);
    if (lanes.member == 0) values[diagonal.second] = V(1) + diagonal.first;
  }
};

// Returns A's pattern with the values of that matrix. A has one diagonal entry in each row.
template <class Context, class I, class V>
raw_rows<I, V> write_jacobi_matrix(const Context& context, raw_rows<I, V> A,
                                   entry_filter<I, V> filter, const V* reciprocals, double weight,
                                   V* values) {
  for_each_row(context, A,
               jacobi_row<I, V>{A, filter, reciprocals, static_cast<real_t<V>>(weight), values});
  A.values = values;
  if (filter.columns != nullptr) A.columns = filter.columns;
  return A;
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(precond::aggregation)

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
          context_for<Matrix>(function, exec), rows_of(rows), {}, raw_cbegin(jacobi.reciprocals()),
          omega / (rho_Dinv_S != 0 ? rho_Dinv_S : eigen::estimate_rho_Dinv_A(exec, rows)),
          raw_begin(step.values));
      cusp::multiply(exec, step, T, P);
    });
  }
}

/// smooth_prolongator with no policy. Under the old header smooth.h, its place is taken by one with
/// the scalars in the other order.
template <class Matrix, class Tentative, class Prolongator,
          std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void smooth_prolongator(const Matrix& A, const Tentative& T, Prolongator&& P, double rho_Dinv_S = 0,
                        double omega = 4.0 / 3) {
  aggregation::smooth_prolongator(detail::default_policy<Matrix>{}, A, T, P, rho_Dinv_S, omega);
}

CUSP_NAMESPACE_END
