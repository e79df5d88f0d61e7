/// \file
/// Incomplete LU factorisation that drops entries by their size.
#pragma once

#include <cusp/detail/backend/context_policy.h>
#include <cusp/graph/symmetric_rcm.h>
#include <cusp/permutation_matrix.h>
#include <cusp/precond/detail/threshold_factors.h>
#include <cusp/transpose.h>
#include <cusp/triangular_solve.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class V>
struct scale_into_place_step {
  V* to;
  CUSP_HOST_DEVICE void operator()(const V& x, double scale, int place) const {
    to[place] = V(promoted_t<V, double>(x) * scale);
  }
};

template <class V>
struct scale_from_place_step {
  const V* from;
  CUSP_HOST_DEVICE void operator()(double scale, int place, V& x) const {
    x = V(promoted_t<V, double>(from[place]) * scale);
  }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(precond)

/// An approximate inverse of any regular matrix, for GMRES or BiCGStab. The diagonal may have
/// zeros.
///
/// It scales the matrix, permutes it to put large entries on the diagonal, orders it by reverse
/// Cuthill-McKee, and eliminates while it drops small entries. That runs on one CPU thread. The
/// factors are applied in the operator's memory space, with the speed of a triangular_solver.
/// \snippet recipes.cpp ilut
template <class ValueType, class MemorySpace>
class ilut : public detail::stored_operator<ilut<ValueType, MemorySpace>, ValueType, MemorySpace> {
  using V = ValueType;

 public:
  /// An operator of order 0, to be assigned to.
  ilut() = default;

  /// Factorises a square matrix in any format and space, with fewer than 2^31 entries.
  /// \throws invalid_input_exception if an option is negative, a value is not finite, or no
  ///         permutation fills the diagonal.
  template <class Policy, class Matrix, detail::if_matrix<Matrix> = 0>
  ilut(const any_policy<Policy>& exec, const Matrix& A, const ilut_options& options = {})
      : options_(options) {
    if (!(options.drop_tolerance >= 0) || !(options.fill >= 0)) {
      detail::fail(name, "drop_tolerance and fill cannot be negative or NaN, but are ",
                   options.drop_tolerance, " and ", options.fill);
    }
    this->build(exec, A);
  }

  /// The constructor with no policy: it runs where the operator is.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  ilut(const Matrix& A, const ilut_options& options = {}) : ilut(MemorySpace{}, A, options) {}

  /// The conjugate transpose of this operator, from the same factors. Its update_values takes the
  /// adjoint of the new matrix.
  template <class Policy>
  ilut adjoint(const any_policy<Policy>& exec) const {
    ilut result;
    result.options_ = options_;
    detail::set_shape(result, this->num_rows, this->num_cols, this->num_entries);
    if (!on_host_) return result;
    const detail::scaled_ordering& own = on_host_->ordering;
    host_parts swapped{{}, own, !on_host_->is_adjoint};
    cusp::adjoint(on_host_->factors, swapped.factors);
    swapped.ordering.rows.swap(swapped.ordering.columns);
    swapped.ordering.row_scales.swap(swapped.ordering.column_scales);
    result.take(detail::context_for<ilut>(name, exec), std::move(swapped));
    return result;
  }

  /// `adjoint` with no policy: it runs where the operator is.
  ilut adjoint() const { return adjoint(MemorySpace{}); }

  /// The entries of L and U together.
  std::size_t factor_entries() const { return parts_.lower.num_entries; }

 private:
  friend typename ilut::stored_operator;
  static constexpr const char* name = "cusp::precond::ilut";

  struct host_parts {
    csr_matrix<int, V, host_memory> factors;
    detail::scaled_ordering ordering;
    bool is_adjoint = false;  // Then it is the upper triangle that has ones on its diagonal.
  };

  struct parts {
    triangular_solver<V, MemorySpace> lower, upper;
    array1d<int, MemorySpace> rows, columns;
    array1d<double, MemorySpace> row_scales, column_scales;
  };

  template <class Policy, class Matrix>
  void rebuild(const any_policy<Policy>& exec, const Matrix& given) {
    if (given.num_rows == 0) return;
    const auto A = detail::copy_to_factor<V>(name, exec, given);
    auto ordering = detail::diagonal_matching(name, A).ordering();
    permutation_matrix<int, host_memory> banded;
    graph::symmetric_rcm(ordering.applied_to(A), banded);
    ordering.then(banded.permutation);
    take(detail::context_for<ilut>(name, exec),
         {detail::threshold_factorisation(name, ordering.applied_to(A), options_).factors(),
          ordering});
  }

  void take(const detail::context_in<MemorySpace>& context, host_parts given) {
    const auto policy = detail::policy_of(context);
    const detail::scaled_ordering& ordering = given.ordering;
    csr_matrix<int, V, MemorySpace> factors;
    cusp::convert(policy, given.factors, factors);
    parts made;
    made.lower = {policy, factors, given.is_adjoint ? triangle::lower : triangle::unit_lower};
    made.upper = {policy, factors, given.is_adjoint ? triangle::unit_upper : triangle::upper};
    cusp::copy(policy, make_array1d_view(ordering.rows), made.rows);
    cusp::copy(policy, make_array1d_view(ordering.columns), made.columns);
    cusp::copy(policy, make_array1d_view(ordering.row_scales), made.row_scales);
    cusp::copy(policy, make_array1d_view(ordering.column_scales), made.column_scales);
    policy.context.wait();
    on_host_ = std::make_shared<const host_parts>(std::move(given));
    parts_ = std::move(made);
  }

  void apply(const detail::context_in<MemorySpace>& context, const V* b, V* x) const {
    using namespace detail;
    const auto policy = policy_of(context);
    const auto work = make_scratch<V>(context, this->num_rows);
    const range<V*> result{x, work.size()};
    for_each_element(context, scale_into_place_step<V>{work.data()}, reads(range{b, work.size()}),
                     reads(parts_.row_scales), reads(parts_.rows));
    parts_.lower(policy, work, result);
    parts_.upper(policy, result, work);
    for_each_element(context, scale_from_place_step<V>{work.data()}, reads(parts_.column_scales),
                     reads(parts_.columns), writes(result));
  }

  ilut_options options_;
  parts parts_;
  std::shared_ptr<const host_parts> on_host_;  // For the adjoint.
};

CUSP_NAMESPACE_END
