/// \file
/// Successive over-relaxation.
#pragma once

#include <cusp/relaxation/gauss_seidel.h>

#include <optional>

CUSP_NAMESPACE_BEGIN_IN(relaxation)

/// Gauss-Seidel in which each row's change is multiplied by omega as it is made.
template <class ValueType, class MemorySpace>
class sor : public detail::relaxation_base<sor<ValueType, MemorySpace>, ValueType, MemorySpace> {
 public:
  using sor::relaxation_base::update_values;
  using sor::relaxation_base::operator();

  ValueType default_omega = 1;              ///< The weight of a sweep that is given none.
  array1d<ValueType, MemorySpace> temp;     ///< Unused; CUSP has it.
  gauss_seidel<ValueType, MemorySpace> gs;  ///< The colours, the diagonal and the direction.

  /// A method for no matrix, to be assigned to.
  sor() = default;

  /// As gauss_seidel, with a weight.
  template <class Policy, class Matrix, detail::if_matrix<Matrix> = 0>
  sor(const any_policy<Policy>& exec, const Matrix& A, ValueType omega, sweep direction = SYMMETRIC)
      : default_omega(omega) {
    gs.default_direction = direction;
    update_values(exec, A);
  }

  /// The constructor with no policy: it runs where the method is.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  sor(const Matrix& A, ValueType omega, sweep direction = SYMMETRIC)
      : sor(MemorySpace{}, A, omega, direction) {}

  /// A copy from another memory space.
  template <class OtherSpace>
  sor(const sor<ValueType, OtherSpace>& other)
      : sor::relaxation_base(other.num_rows, other.num_cols, other.num_entries),
        default_omega(other.default_omega),
        temp(other.temp),
        gs(other.gs) {}

  /// As gauss_seidel::update_values.
  template <class Policy, class Matrix>
  void update_values(const any_policy<Policy>& exec, const Matrix& A) {
    detail::require_square(name, A);
    gs.update_values(exec, A);
    detail::set_shape(*this, A.num_rows, A.num_cols, A.num_entries);
  }

  /// One sweep with the given weight and direction.
  template <class Policy, class Matrix, class B, class X>
  void operator()(const any_policy<Policy>& exec, const Matrix& A, const B& b, X&& x,
                  ValueType omega, std::optional<sweep> direction = {}) {
    detail::require_sweep_shape(name, *this, A, b, x);
    gs(exec, A, b, x, direction.value_or(gs.default_direction), omega);
  }

  /// The call with the defaults.
  template <class Policy, class Matrix, class B, class X>
  void operator()(const any_policy<Policy>& exec, const Matrix& A, const B& b, X&& x) {
    (*this)(exec, A, b, x, default_omega);
  }

 private:
  static constexpr const char* name = "cusp::relaxation::sor";
};

CUSP_NAMESPACE_END
