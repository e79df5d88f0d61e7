/// \file
/// Polynomial relaxation.
#pragma once

#include <cusp/eigen/spectral_radius.h>
#include <cusp/relaxation/sweep.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The cubic whose roots are Chebyshev's in [lowest, highest], from its highest coefficient to a 1.
inline std::vector<double> chebyshev_cubic(double lowest, double highest) {
  std::vector<double> coefficients{1};
  for (const double node : {-std::sqrt(0.75), 0.0, std::sqrt(0.75)}) {
    const double root = (highest + lowest) / 2 + node * (highest - lowest) / 2;
    coefficients.insert(coefficients.begin(), 0);
    for (std::size_t k = 0; k + 1 < coefficients.size(); ++k)
      coefficients[k] -= coefficients[k + 1] / root;
  }
  return coefficients;
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(relaxation)

/// x += p(A) (b - A x). The constructors take the polynomial 1 - t p(t) that multiplies the error,
/// and a sweep takes p itself. Both go from the highest coefficient to the lowest.
template <class ValueType, class MemorySpace>
class polynomial
    : public detail::relaxation_base<polynomial<ValueType, MemorySpace>, ValueType, MemorySpace> {
 public:
  using polynomial::relaxation_base::update_values;
  using polynomial::relaxation_base::operator();

  array1d<ValueType, host_memory> default_coefficients;  ///< The p of a sweep that is given none.
  array1d<ValueType, MemorySpace> residual;              ///< A work vector.
  array1d<ValueType, MemorySpace> h;                     ///< A work vector.
  array1d<ValueType, MemorySpace> y;                     ///< A work vector.

  /// A method for no matrix, to be assigned to.
  polynomial() = default;

  /// Chebyshev's cubic for the eigenvalues from a 30th of the spectral radius to 1.1 times it.
  template <class Policy, class Matrix, detail::if_matrix<Matrix> = 0>
  polynomial(const any_policy<Policy>& exec, const Matrix& A) {
    update_values(exec, A);
  }

  /// The constructor with no policy: it runs where the method is.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  polynomial(const Matrix& A) : polynomial(MemorySpace{}, A) {}

  /// The given polynomial of the error, whose last coefficient is taken to be 1.
  template <class Matrix, class Coefficients,
            std::enable_if_t<!detail::is_policy<Matrix> && detail::is_array<Coefficients>, int> = 0>
  polynomial(const Matrix& A, const Coefficients& coefficients) : is_chebyshev_(false) {
    set_default(coefficients);
    update_values(A);
  }

  /// A copy from another memory space.
  template <class OtherSpace>
  polynomial(const polynomial<ValueType, OtherSpace>& other)
      : polynomial::relaxation_base(other.num_rows, other.num_cols, other.num_entries),
        default_coefficients(other.default_coefficients),
        residual(other.residual),
        h(other.h),
        y(other.y),
        is_chebyshev_(other.is_chebyshev_) {}

  /// Fits Chebyshev's cubic to another matrix. Coefficients that were given stay.
  template <class Policy, class Matrix>
  void update_values(const any_policy<Policy>& exec, const Matrix& A) {
    detail::require_square(name, A);
    if (is_chebyshev_) {
      const double spectral_radius = eigen::ritz_spectral_radius(exec, A, 8, true);
      if (A.num_rows != 0 && !(spectral_radius > 0))
        detail::fail(name, "the spectral radius is estimated at ", spectral_radius);
      set_default(detail::chebyshev_cubic(spectral_radius / 30, 1.1 * spectral_radius));
    }
    for (auto* work : {&residual, &h, &y})
      detail::resize_work_array(detail::context_for<polynomial>(name, exec), *work, A.num_rows);
    detail::set_shape(*this, A.num_rows, A.num_cols, A.num_entries);
  }

  /// One sweep with the given p.
  template <class Policy, class Matrix, class B, class X, class Coefficients>
  void operator()(const any_policy<Policy>& exec, const Matrix& A, const B& b, X&& x,
                  const Coefficients& coefficients) {
    detail::require_sweep_shape(name, *this, A, b, x);
    array1d<ValueType, host_memory> c;
    cusp::copy(exec, coefficients, c);
    if (c.empty()) return;
    cusp::multiply(exec, A, x, residual);
    blas::axpby(exec, b, residual, residual, ValueType(1), ValueType(-1));
    blas::axpby(exec, residual, residual, h, c[0], ValueType(0));
    for (std::size_t k = 1; k < c.size(); ++k) {
      cusp::multiply(exec, A, h, y);
      blas::axpby(exec, y, residual, h, ValueType(1), c[k]);
    }
    blas::axpy(exec, h, x, ValueType(1));
  }

  /// The call with the defaults.
  template <class Policy, class Matrix, class B, class X>
  void operator()(const any_policy<Policy>& exec, const Matrix& A, const B& b, X&& x) {
    (*this)(exec, A, b, x, default_coefficients);
  }

 private:
  static constexpr const char* name = "cusp::relaxation::polynomial";

  template <class, class>
  friend class polynomial;

  template <class Coefficients>
  void set_default(const Coefficients& coefficients) {
    if (coefficients.size() == 0) detail::fail(name, "there are no coefficients");
    default_coefficients = coefficients;
    default_coefficients.pop_back();
    for (ValueType& coefficient : default_coefficients) coefficient = -coefficient;
  }

  bool is_chebyshev_ = true;
};

CUSP_NAMESPACE_END
