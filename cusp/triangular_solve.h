/// \file
/// Solves with a triangle of a sparse matrix.
#pragma once

#include <cusp/detail/operator/stored_operator.h>
#include <cusp/triangular_solve/detail/substitution.h>

CUSP_NAMESPACE_BEGIN

/// Which part of a matrix a triangular solve uses. The other entries are ignored.
enum class triangle : std::uint8_t {
  lower,       ///< The diagonal and what is below it.
  upper,       ///< The diagonal and what is above it.
  unit_lower,  ///< What is below the diagonal, and ones on it.
  unit_upper   ///< What is above the diagonal, and ones on it.
};

/// The operator x = T^-1 b for a triangle T of a sparse matrix, which it analyses once. The GPU's
/// time grows with the longest chain of rows that need each other; the CPU uses one thread.
/// \snippet tour_of_solvers.cpp triangular_solve
template <class ValueType, class MemorySpace>
class triangular_solver : public detail::stored_operator<triangular_solver<ValueType, MemorySpace>,
                                                         ValueType, MemorySpace> {
 public:
  /// An operator of order 0, to be assigned to.
  triangular_solver() = default;

  /// Takes a square matrix in any format and space, with fewer than 2^31 entries.
  /// \throws invalid_input_exception naming the first row whose diagonal is needed but is zero.
  template <class Policy, class Matrix>
  triangular_solver(const any_policy<Policy>& exec, const Matrix& A, triangle part) : part_(part) {
    this->build(exec, A);
  }

  /// The constructor with no policy: it runs where the operator is.
  template <class Matrix>
  triangular_solver(const Matrix& A, triangle part) : triangular_solver(MemorySpace{}, A, part) {}

 private:
  friend typename triangular_solver::stored_operator;
  using context_type = detail::context_in<MemorySpace>;
  static constexpr const char* name = "cusp::triangular_solver";

  template <class Policy, class Matrix>
  void rebuild(const any_policy<Policy>& exec, const Matrix& given) {
    detail::with_canonical<int, ValueType, MemorySpace>(name, exec, given,
                                                        [&](const auto& A) { compute(exec, A); });
  }

  template <class Policy, class Matrix>
  void compute(const any_policy<Policy>& exec, const Matrix& A) {
    using namespace detail;
    if (A.num_rows == 0) return;
    const auto context = context_for<triangular_solver>(name, exec);
    const known_pattern pattern = pattern_of(name, context, A);
    if (pattern_.rows != 0) pattern_.require(name, "the matrix", pattern);
    array1d<ValueType, MemorySpace> reciprocals;
    if (part_ == triangle::lower || part_ == triangle::upper) {
      allocate_unfilled(reciprocals, A.num_rows);
      if (const auto bad = sum_elements(
              context, invert_diagonal_step<ValueType>{{used_arrays(name, A), true}, false},
              reads(positions(A.num_rows)), writes(reciprocals))) {
        fail(name, "the diagonal entry of row ", bad.position,
             " (counting from 0) is zero, missing or not finite");
      }
    }
    if (pattern_.rows != 0) {
      triangle_.update_values(context, used_arrays(name, A));
    } else {
      triangle_ = {context, A, part_ == triangle::lower || part_ == triangle::unit_lower};
    }
    pattern_ = pattern;
    reciprocals_.swap(reciprocals);
  }

  void apply(const context_type& context, const ValueType* b, ValueType* x) const {
    triangle_.solve(context, detail::raw_cbegin(reciprocals_), b, x);
  }

  triangle part_ = triangle::lower;
  detail::known_pattern pattern_;
  detail::substitution<ValueType, context_type> triangle_;
  array1d<ValueType, MemorySpace> reciprocals_;
};

/// Solves T x = b once, for a triangle T of A; see triangular_solver. x may be b.
template <class Policy, class Matrix, class X, class B>
void triangular_solve(const any_policy<Policy>& exec, const Matrix& A, X&& x, const B& b,
                      triangle part) {
  using V = detail::promoted_t<detail::value_t<Matrix>, detail::value_t<X>>;
  triangular_solver<V, detail::space_under<Policy, X, B>>(exec, A, part)(exec, b, x);
}

/// `triangular_solve` with no policy: it runs where the operands are.
template <class Matrix, class X, class B>
void triangular_solve(const Matrix& A, X&& x, const B& b, triangle part) {
  cusp::triangular_solve(detail::default_policy<X, B>{}, A, x, b, part);
}

CUSP_NAMESPACE_END
