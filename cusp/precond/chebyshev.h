/// \file
/// The Chebyshev polynomial preconditioner.
#pragma once

#include <cusp/detail/stored_operator.h>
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
  /// D^-1 A from the largest, which it estimates, down to that over `spread`.
  /// \throws invalid_input_exception naming the first row whose diagonal is zero or missing.
  template <class Policy, class Matrix, detail::if_matrix<Matrix> = 0>
  chebyshev(const any_policy<Policy>& exec, const Matrix& A, std::size_t degree = 4,
            double spread = 30)
      : degree_(degree), spread_(spread) {
    if (!(spread > 1) || !std::isfinite(spread))
      detail::fail(name, "the spread must be a number over 1, but is ", spread);
    this->build(exec, A);
  }

  /// The same, where the operator is.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  chebyshev(const Matrix& A, std::size_t degree = 4, double spread = 30)
      : chebyshev(MemorySpace{}, A, degree, spread) {}

 private:
  friend typename chebyshev::stored_operator;
  static constexpr const char* name = "cusp::precond::chebyshev";

  template <class Policy, class Matrix>
  void rebuild(const any_policy<Policy>& exec, const Matrix& given) {
    detail::with_canonical<int, ValueType, MemorySpace>(name, exec, given,
                                                        [&](const auto& A) { compute(exec, A); });
  }

  template <class Policy, class Matrix>
  void compute(const any_policy<Policy>& exec, const Matrix& A) {
    diagonal<ValueType, MemorySpace> jacobi(exec, A);
    constexpr double safety =
        1.1;  // An even polynomial turns negative past the largest eigenvalue.
    const double highest = safety * detail::scaled_ritz_radius(exec, A, jacobi, 20);
    if (A_.num_rows == 0) {
      A_ = cusp::optimize(exec, A);
    } else {
      A_.update_values(exec, A);
    }
    jacobi_ = std::move(jacobi), highest_ = highest;
  }

  void apply(const detail::context_in<MemorySpace>& context, const ValueType* b,
             ValueType* y) const {
    using namespace detail;
    const auto weights = [&](std::size_t k) {
      return chebyshev_step_weights(highest_ / spread_, highest_, k);
    };
    const auto other = make_scratch<ValueType>(context, this->num_rows);
    ValueType *x = degree_ % 2 == 0 ? y : other.data(), *next = degree_ % 2 == 0 ? other.data() : y;
    for_each_element(
        context, first_chebyshev_step<ValueType>{static_cast<real_t<ValueType>>(weights(0).weight)},
        reads(jacobi_.reciprocals()), reads(range{b, other.size()}),
        writes(range{x, other.size()}));
    for (std::size_t k = 1; k <= degree_; ++k, std::swap(x, next)) {
      optimized_access::multiply<ValueType>(
          context, A_, static_cast<const ValueType*>(x),
          chebyshev_step<ValueType>(weights(k), raw_cbegin(jacobi_.reciprocals()), b, x,
                                    k == 1 ? nullptr : next, next));
    }
  }

  std::size_t degree_ = 0;
  double spread_ = 2, highest_ = 1;
  optimized_matrix<int, ValueType, MemorySpace> A_;
  diagonal<ValueType, MemorySpace> jacobi_;
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class V, class M>
inline constexpr bool is_costly_preconditioner<precond::chebyshev<V, M>> = true;

CUSP_NAMESPACE_END
