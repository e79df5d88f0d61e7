/// \file
/// An exact solver, on SuperLU.
#pragma once

#include <cusp/detail/config.h>

#ifndef CUSP_HAS_SUPERLU
#  error "cusp::direct_solver needs -DCUSP_HAS_SUPERLU and the flags of `pkg-config superlu`."
#endif

#include <cusp/direct_solver/detail/host_factors.h>

CUSP_NAMESPACE_BEGIN

/// The operator x = A^-1 b, by SuperLU's factorisation with iterative refinement. It factors and
/// solves on the host, on one thread and in double precision, whatever its own space and type.
///
/// Define `CUSP_HAS_SUPERLU` in every file of the program, and link SuperLU. pkg-config's
/// `cusp-superlu` and CMake's `cusp::superlu` do both. A file that calls SuperLU itself must
/// include it before this.
/// \snippet recipes.cpp direct
template <class ValueType, class MemorySpace>
class direct_solver : public detail::stored_operator<direct_solver<ValueType, MemorySpace>,
                                                     ValueType, MemorySpace> {
 public:
  /// An operator of order 0, to be assigned to.
  direct_solver() = default;

  /// Factorises a square matrix in any format and space.
  /// \throws invalid_input_exception if it is singular to working precision, or not finite.
  /// \throws runtime_exception before it factors, with the estimate, if that exceeds a limit.
  template <class Policy, class Matrix, detail::if_matrix<Matrix> = 0>
  direct_solver(const any_policy<Policy>& exec, const Matrix& A, const direct_options& options = {})
      : options_(options) {
    this->build(exec, A);
  }

  /// The constructor with no policy: it runs where the operator is.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  direct_solver(const Matrix& A, const direct_options& options = {})
      : direct_solver(MemorySpace{}, A, options) {}

  /// x = A^-1 b, under a policy. x may be b.
  template <class Policy, class B, class X>
  void solve(const any_policy<Policy>& exec, const B& b, X&& x) const {
    (*this)(exec, b, x);
  }

  /// x = A^-1 b.
  template <class B, class X>
  void solve(const B& b, X&& x) const {
    (*this)(b, x);
  }

  /// The operator x = A^-H b, which shares these factors. Its update_values takes the adjoint of
  /// the new matrix.
  direct_solver adjoint() const {
    direct_solver result = *this;
    result.is_adjoint_ = !is_adjoint_;
    return result;
  }

  /// `adjoint` under a policy, which it does not need.
  template <class Policy>
  direct_solver adjoint(const any_policy<Policy>&) const {
    return adjoint();
  }

  /// The entries of L and U together.
  std::size_t factor_entries() const { return factors_ ? factors_->entries() : 0; }

 private:
  friend typename direct_solver::stored_operator;
  using factors_type = detail::host_factors<detail::promoted_t<ValueType, double>>;
  static constexpr const char* name = "cusp::direct_solver";

  template <class Policy, class Matrix>
  void rebuild(const any_policy<Policy>& exec, const Matrix& A) {
    if (A.num_rows == 0) return;
    factors_ = std::make_shared<const factors_type>(
        name, detail::copy_to_factor<ValueType>(name, exec, A), options_, factors_.get());
    is_adjoint_ = false;
  }

  void apply(const detail::context_in<MemorySpace>& context, const ValueType* b,
             ValueType* x) const {
    std::vector<ValueType> on_host(this->num_rows);
    context.transfer(on_host.data(), b, on_host.size() * sizeof(ValueType));
    factors_->solve(on_host, is_adjoint_);
    context.transfer(x, on_host.data(), on_host.size() * sizeof(ValueType));
  }

  direct_options options_;
  std::shared_ptr<const factors_type> factors_;
  bool is_adjoint_ = false;
};

CUSP_NAMESPACE_END
