/// \file
/// Which entries of a matrix connect their unknowns strongly.
#pragma once

#include <cusp/eigen/spectral_radius.h>
#include <cusp/elementwise.h>
#include <cusp/precond/aggregation/options.h>
#include <cusp/precond/aggregation/smooth_prolongator.h>
#include <cusp/precond/amg/detail/operands.h>
#include <cusp/transpose.h>

CUSP_DECLARE_HOOK(strength_of_connection)

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V>
struct mark_large {
  raw_rows<I, V> A;
  const V* diagonal;
  real_t<V> theta;
  char* marks;

  CUSP_HOST_DEVICE void operator()(std::size_t row, std::size_t k) const {
    const auto root = [&](std::size_t i) { return ::cuda::std::sqrt(cusp::abs(diagonal[i])); };
    const std::size_t column = A.columns[k];
    marks[k] = column == row || cusp::abs(A.values[k]) >= theta * root(row) * root(column);
  }
};

// Row i of Z is what relaxation makes of a unit at i. A connection is good if B, fitted at i,
// predicts Z at its other end.
template <class I, class V>
struct mark_predicted {
  using Real = real_t<V>;
  raw_rows<I, V> Z;
  const V* B;
  Real epsilon;
  char* marks;

  CUSP_HOST_DEVICE void operator()(std::size_t row) const {
    constexpr Real none = ::cuda::std::numeric_limits<Real>::infinity();
    const I first = Z.rows[row], last = Z.rows[row + 1];
    const I middle = diagonal_place(Z, row);
    const auto error = [&](I k) {
      const V ratio = Z.values[middle] * B[Z.columns[k]] / (Z.values[k] * B[row]);
      return k != middle && real_part(ratio) > Real(1e-4)
                 ? larger(cusp::abs(V(1) - ratio), Real(1e-4))
                 : none;
    };
    Real least = none;
    for (I k = first; k < last; ++k) least = smaller(least, error(k));
    for (I k = first; k < last; ++k)
      marks[k] = k == middle || (error(k) != none && error(k) <= epsilon * least);
  }
};

struct first_nonzero {
  template <class V>
  CUSP_HOST_DEVICE V operator()(const V& a, const V& b) const {
    return a == V{} ? b : a;
  }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(precond::aggregation)

/// S gets the diagonal, and the entries of A with |a_ij| >= theta sqrt(|a_ii a_jj|).
template <class Policy, class Matrix, class Strong>
void symmetric_strength_of_connection(const any_policy<Policy>& exec, const Matrix& A, Strong&& S,
                                      double theta = 0) {
  using namespace detail;
  const char* const function = "cusp::precond::aggregation::symmetric_strength_of_connection";
  with_own_canonical(function, exec, A, [&](const auto& rows) {
    using V = value_t<Matrix>;
    const auto context = context_for<Matrix>(function, exec);
    const auto diagonal = make_scratch<V>(context, A.num_rows);
    const auto marks = make_scratch<char>(context, rows.num_entries);
    sum_diagonal(context, rows, prefix(diagonal, diagonal.size()));
    for_each_entry(
        context, offsets_of(rows), marks.size(),
        mark_large<typename Matrix::index_type, V>{rows_of(rows), diagonal.data(),
                                                   static_cast<real_t<V>>(theta), marks.data()});
    auto strong = keep_marked<std::decay_t<decltype(rows)>>(context, rows_of(rows), marks.data());
    hand_over(exec, strong, S);
  });
}

/// `symmetric_strength_of_connection` with no policy: it runs where the operands are.
template <class Matrix, class Strong, std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void symmetric_strength_of_connection(const Matrix& A, Strong&& S, double theta = 0) {
  aggregation::symmetric_strength_of_connection(detail::default_policy<Matrix>{}, A, S, theta);
}

/// S gets the entries of A that Olson, Schroder and Tuminaro's measure finds strong in either
/// direction: those whose error is within `epsilon` times their row's least, after two Jacobi
/// steps. B is the near-nullspace vector, and a `rho_DinvA` of 0 is estimated.
template <class Policy, class Matrix, class Strong, class Candidate>
void evolution_strength_of_connection(const any_policy<Policy>& exec, const Matrix& A, Strong&& S,
                                      const Candidate& B, double rho_DinvA = 0,
                                      double epsilon = 4) {
  using namespace detail;
  const char* const function = "cusp::precond::aggregation::evolution_strength_of_connection";
  require_product_shape(function, A, B, B);
  with_own_canonical(function, exec, A, [&](const auto& rows) {
    using V = value_t<Matrix>;
    const auto context = context_for<Matrix, Candidate>(function, exec);
    std::decay_t<decltype(rows)> step, transposed, Z;
    cusp::copy(exec, rows, step);
    const auto jacobi = precond::diagonal<V, space_under<Policy, Matrix>>(exec, rows);
    write_jacobi_matrix(context, rows_of(rows), {}, raw_cbegin(jacobi.reciprocals()),
                        1 / (rho_DinvA != 0 ? rho_DinvA : eigen::estimate_rho_Dinv_A(exec, rows)),
                        raw_begin(step.values));
    cusp::transpose(exec, step, transposed);
    cusp::copy(exec, rows, Z);
    cusp::generalized_spgemm(exec, transposed, transposed, Z, constant_functor<V>(),
                             ::cuda::std::multiplies<V>(), ::cuda::std::plus<V>());
    const auto marks = make_scratch<char>(context, Z.num_entries);
    const auto candidate = scratch_copy<V>(context, B);
    for_each_index(
        context, Z.num_rows,
        mark_predicted<typename Matrix::index_type, V>{
            rows_of(Z), candidate.data(), static_cast<real_t<V>>(epsilon), marks.data()});
    step = keep_marked<std::decay_t<decltype(rows)>>(context, rows_of(rows), marks.data());
    cusp::adjoint(exec, step, transposed);
    cusp::elementwise(exec, step, transposed, S, first_nonzero{});
  });
}

/// `evolution_strength_of_connection` with no policy: it runs where the operands are.
template <class Matrix, class Strong, class Candidate,
          std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void evolution_strength_of_connection(const Matrix& A, Strong&& S, const Candidate& B,
                                      double rho_DinvA = 0, double epsilon = 4) {
  aggregation::evolution_strength_of_connection(detail::default_policy<Matrix>{}, A, S, B,
                                                rho_DinvA, epsilon);
}

/// The first step of the set-up. Unless a policy replaces it, S gets all of A's entries.
template <class Policy, class Matrix, class Strong, class Level>
void strength_of_connection(const any_policy<Policy>& exec, const Matrix& A, Strong&& S,
                            Level&& level) {
  CUSP_UNLESS_REPLACED(strength_of_connection, exec, A, S, level) {
    detail::ignore(level);
    aggregation::symmetric_strength_of_connection(exec, A, S);
  }
}

/// `strength_of_connection` with no policy: it runs where the operands are.
template <class Matrix, class Strong, class Level,
          std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void strength_of_connection(const Matrix& A, Strong&& S, Level&& level) {
  aggregation::strength_of_connection(detail::default_policy<Matrix>{}, A, S, level);
}

/// `strength_of_connection` without a level.
template <class Policy, class Matrix, class Strong>
void strength_of_connection(const any_policy<Policy>& exec, const Matrix& A, Strong&& S) {
  sa_level<std::decay_t<Strong>> level;
  aggregation::strength_of_connection(exec, A, S, level);
}

/// `strength_of_connection` with no policy: it runs where the operands are.
template <class Matrix, class Strong, std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
void strength_of_connection(const Matrix& A, Strong&& S) {
  aggregation::strength_of_connection(detail::default_policy<Matrix>{}, A, S);
}

CUSP_NAMESPACE_END
