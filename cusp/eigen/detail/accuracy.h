// What `lanczos` asks of its matrix, and what rounding leaves of its residuals.
#pragma once

#include <cusp/detail/operator/symmetry.h>
#include <cusp/eigen/detail/pencil.h>
#include <cusp/eigen/detail/subspace.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A slight asymmetry passes, and then shows in the residuals if it matters.
template <class Policy, class Matrix>
void require_hermitian(const char* function, Policy& exec, const Matrix& A) {
  const subspace<Policy, Matrix> none(function, exec, A, 0);
  const auto context = context_for<Matrix>(function, exec);
  require_safe_indices(function, context, A);
  if (A.num_rows == 0) return;
  const auto multiply = [&](const auto& x, auto& y) {
    cusp::multiply(exec, A, x, y);
    return blas::nrm2(exec, y);
  };
  if (!is_roughly_hermitian(context, A.num_rows, [&] { return none.make_vector(); }, multiply))
    fail_not_hermitian(function);
}

// The residual that rounding leaves an eigenvector. It goes by the rows in which the vector lives,
// so that a few huge rows excuse no error in the others.
template <class Policy, class Matrix>
class rounding_floor {
  using space = subspace<Policy, Matrix>;
  using Real = typename space::Real;
  static constexpr Real epsilon = std::numeric_limits<Real>::epsilon();

 public:
  rounding_floor(const char* function, Policy& exec, const Matrix& A)
      : exec_(exec),
        none_(function, exec, A, 0),
        row_norms_(none_.make_vector()),
        work_(none_.make_vector()) {
    auto image = none_.make_vector();
    estimate_row_norms(context_for<Matrix>(function, exec), work_, row_norms_, [&] {
      cusp::multiply(exec, A, work_, image);
      none_.copy(image, work_);
    });
  }

  // The floor for the unit vector x.
  template <class Vector>
  Real operator()(const Vector& x) {
    none_.copy(x, work_);
    blas::xmy(exec_, row_norms_, work_, work_);
    return roundings_in_residual * epsilon * blas::nrm2(exec_, work_);
  }

  // The floor for a method whose errors are relative to the norm of A, as far as that is tolerable.
  template <class Vector>
  Real normwise(const Vector& x) {
    return smaller((*this)(x) / std::sqrt(std::sqrt(epsilon)),
                   32 * epsilon * blas::nrmmax(exec_, row_norms_));
  }

 private:
  Policy& exec_;
  space none_;
  typename space::array row_norms_, work_;
};

CUSP_NAMESPACE_END
