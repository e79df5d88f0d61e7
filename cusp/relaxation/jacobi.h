/// \file
/// Weighted Jacobi relaxation.
#pragma once

#include <cusp/relaxation/sweep.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class V>
struct jacobi_step {
  V omega;
  template <class B, class X>
  CUSP_HOST_DEVICE void operator()(const V& diagonal, const B& b, const V& product, X& x) const {
    axpy_step<promoted_t<V, X>>{omega}((static_cast<V>(b) - product) / diagonal, x);
  }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(relaxation)

/// x += omega D^-1 (b - A x).
/// \snippet tour_of_solvers.cpp jacobi
template <class ValueType, class MemorySpace>
class jacobi
    : public detail::relaxation_base<jacobi<ValueType, MemorySpace>, ValueType, MemorySpace> {
 public:
  using jacobi::relaxation_base::update_values;
  using jacobi::relaxation_base::operator();

  ValueType default_omega = 1;               ///< The weight of a sweep that is given none.
  array1d<ValueType, MemorySpace> diagonal;  ///< The matrix's diagonal, D.
  array1d<ValueType, MemorySpace> temp;      ///< A work vector.

  /// A method for no matrix, to be assigned to.
  jacobi() = default;

  /// Takes the diagonal of a square sparse matrix.
  /// \throws invalid_input_exception naming the first row whose diagonal is zero or missing.
  template <class Policy, class Matrix, detail::if_matrix<Matrix> = 0>
  jacobi(const any_policy<Policy>& exec, const Matrix& A, ValueType omega = 1)
      : default_omega(omega) {
    update_values(exec, A);
  }

  /// The constructor with no policy: it runs where the method is.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  jacobi(const Matrix& A, ValueType omega = 1) : jacobi(MemorySpace{}, A, omega) {}

  /// A copy from another memory space.
  template <class OtherSpace>
  jacobi(const jacobi<ValueType, OtherSpace>& other)
      : jacobi::relaxation_base(other.num_rows, other.num_cols, other.num_entries),
        default_omega(other.default_omega),
        diagonal(other.diagonal),
        temp(other.temp) {}

  /// Takes the diagonal of another matrix.
  template <class Policy, class Matrix>
  void update_values(const any_policy<Policy>& exec, const Matrix& A) {
    detail::require_square(name, A);
    diagonal = detail::nonzero_diagonal<ValueType, MemorySpace>(name, exec, A);
    detail::resize_work_array(detail::context_for<jacobi>(name, exec), temp, A.num_rows);
    detail::set_shape(*this, A.num_rows, A.num_cols, A.num_entries);
  }

  /// One sweep with the given weight.
  template <class Policy, class Matrix, class B, class X>
  void operator()(const any_policy<Policy>& exec, const Matrix& A, const B& b, X&& x,
                  ValueType omega) {
    detail::require_sweep_shape(name, *this, A, b, x);
    cusp::multiply(exec, A, x, temp);
    detail::for_each_element(detail::context_for<jacobi, B, X>(name, exec),
                             detail::jacobi_step<ValueType>{omega}, detail::reads(diagonal),
                             detail::reads(b), detail::reads(temp), detail::updates(x));
  }

  /// The call with the defaults.
  template <class Policy, class Matrix, class B, class X>
  void operator()(const any_policy<Policy>& exec, const Matrix& A, const B& b, X&& x) {
    (*this)(exec, A, b, x, default_omega);
  }

 private:
  static constexpr const char* name = "cusp::relaxation::jacobi";
};

CUSP_NAMESPACE_END
