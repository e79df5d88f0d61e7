/// \file
/// The Chebyshev polynomial preconditioner.
#pragma once

#include <cusp/detail/operator/stored_operator.h>
#include <cusp/eigen/spectral_radius.h>
#include <cusp/optimize.h>
#include <cusp/precond/detail/chebyshev_steps.h>

CUSP_NAMESPACE_BEGIN_IN(precond)

/// A polynomial in D^-1 A, times D^-1, that approximates the inverse of a Hermitian positive
/// definite A. It trades a solver's inner products for products with an optimized copy of A.
/// \snippet tour_of_solvers.cpp chebyshev
template <class ValueType, class MemorySpace>
class chebyshev
    : public detail::stored_operator<chebyshev<ValueType, MemorySpace>, ValueType, MemorySpace> {
 public:
  /// An operator of order 0, to be assigned to.
  chebyshev() = default;

  /// The polynomial of `degree`, which costs as many products, that is best for eigenvalues of
  /// D^-1 A from the largest, which it estimates, down to that over `eigenvalue_ratio`.
  /// \throws invalid_input_exception naming the first row whose diagonal is zero or missing.
  template <class Policy, class Matrix, detail::if_matrix<Matrix> = 0>
  chebyshev(const any_policy<Policy>& exec, const Matrix& A, std::size_t degree = 4,
            double eigenvalue_ratio = 30)
      : degree_(degree), eigenvalue_ratio_(eigenvalue_ratio) {
    if (!(eigenvalue_ratio > 1) || !std::isfinite(eigenvalue_ratio))
      detail::fail(name, "the spread must be a number over 1, but is ", eigenvalue_ratio);
    this->build(exec, A);
  }

  /// The constructor with no policy: it runs where the operator is.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  chebyshev(const Matrix& A, std::size_t degree = 4, double eigenvalue_ratio = 30)
      : chebyshev(MemorySpace{}, A, degree, eigenvalue_ratio) {}

 private:
  friend typename chebyshev::stored_operator;
  static constexpr const char* name = "cusp::precond::chebyshev";

  template <class Policy, class Matrix>
  void rebuild(const any_policy<Policy>& exec, const Matrix& given) {
    detail::with_canonical_view<int, ValueType, MemorySpace>(
        name, exec, given, [&](const auto& A) { compute(exec, A); });
  }

  template <class Policy, class Matrix>
  void compute(const any_policy<Policy>& exec, const Matrix& A) {
    diagonal<ValueType, MemorySpace> jacobi(exec, A);
    // An even polynomial turns negative past the largest eigenvalue.
    constexpr double safety = 1.1;
    const double highest = safety * detail::scaled_ritz_radius(exec, A, jacobi, 20);
    if (A_.num_rows == 0) {
      A_ = cusp::optimize(exec, A);
    } else {
      A_.update_values(exec, A);
    }
    jacobi_ = std::move(jacobi);
    highest_ = highest;
  }

  void apply(const detail::context_in<MemorySpace>& context, const ValueType* b,
             ValueType* y) const {
    using namespace detail;
    const auto weights = [&](std::size_t k) {
      return chebyshev_step_weights(highest_ / eigenvalue_ratio_, highest_, k);
    };
    const auto other = make_scratch<ValueType>(context, this->num_rows);
    ValueType *x = degree_ % 2 == 0 ? y : other.data(), *next = degree_ % 2 == 0 ? other.data() : y;
    const ValueType* const reciprocals = raw_cbegin(jacobi_.reciprocals());
    start_chebyshev(context, other.size(), reciprocals, weights(0).weight, b, x);
    chebyshev_products(reciprocals, b, x, next, 1, degree_ + 1, weights, [&](const auto& epilogue) {
      optimized_access::multiply<ValueType>(context, A_, epilogue.x, epilogue);
    });
  }

  std::size_t degree_ = 0;
  double eigenvalue_ratio_ = 2, highest_ = 1;
  optimized_matrix<int, ValueType, MemorySpace> A_;
  diagonal<ValueType, MemorySpace> jacobi_;
};

CUSP_NAMESPACE_END
