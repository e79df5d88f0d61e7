/// \file
/// The diagonal (Jacobi) preconditioner.
#pragma once

#include <cusp/format_utils.h>
#include <cusp/linear_operator.h>

CUSP_NAMESPACE_BEGIN
namespace detail {

struct invert_step {
  template <class T>
  CUSP_HOST_DEVICE first_found operator()(std::size_t i, T& value) const {
    if (value == T{}) return {i};
    value = T(1) / value;
    return {};
  }
};

}  // namespace detail

/// Preconditioners: operators that apply an approximate inverse.
namespace precond {

/// The operator y = x / diag(A). Solvers fuse it into their other steps, so it costs little.
/// \code
/// cusp::precond::diagonal<double, cusp::device_memory> M(A);
/// cusp::krylov::cg(A, x, b, monitor, M);
/// \endcode
template <class ValueType, class MemorySpace>
class diagonal : public linear_operator<ValueType, MemorySpace> {
 public:
  /// An operator of order 0, to be assigned to.
  diagonal() = default;

  /// Takes the diagonal of a square sparse matrix in any memory space.
  /// \throws invalid_input_exception naming the first row whose diagonal is zero or missing.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  diagonal(const Matrix& A) : diagonal(detail::default_policy<Matrix>{}, A) {}

  /// The same, under a policy. It waits for the stream.
  template <class Policy, class Matrix>
  diagonal(const any_policy<Policy>& exec, const Matrix& A)
      : diagonal::linear_operator(A.num_rows, A.num_cols, A.num_rows) {
    const char* const function = "cusp::precond::diagonal";
    if (A.num_rows != A.num_cols) {
      detail::fail(function, "the matrix must be square, but is ", A.num_rows, " x ", A.num_cols);
    }
    if constexpr (detail::is_host_container<Matrix> && detail::is_on_gpu<diagonal>) {
      array1d<ValueType, host_memory> nearby;
      cusp::extract_diagonal(A, nearby);
      cusp::copy(exec, nearby, reciprocals_);
    } else if constexpr (detail::is_on_gpu<Matrix> && !detail::is_on_gpu<diagonal>) {
      array1d<ValueType, device_memory> nearby;
      cusp::extract_diagonal(exec, A, nearby);
      cusp::copy(exec, nearby, reciprocals_);
    } else {
      cusp::extract_diagonal(exec, A, reciprocals_);
    }
    if (const auto zero = detail::sum_elements(
            detail::context_beside<diagonal>(exec), detail::invert_step{},
            detail::reads(detail::positions(A.num_rows)), detail::updates(reciprocals_))) {
      detail::fail(function, "the diagonal entry of row ", zero.position,
                   " (counting from 0) is zero or missing");
    }
  }

  /// y = x / diag(A), under a policy.
  template <class Policy, class X, class Y>
  void operator()(const any_policy<Policy>& exec, const X& x, Y&& y) const {
    blas::xmy(exec, reciprocals_, x, y);
  }

  /// y = x / diag(A).
  template <class X, class Y>
  void operator()(const X& x, Y&& y) const {
    blas::xmy(reciprocals_, x, y);
  }

  /// 1 / diag(A).
  const array1d<ValueType, MemorySpace>& reciprocals() const { return reciprocals_; }

 private:
  array1d<ValueType, MemorySpace> reciprocals_;
};

}  // namespace precond
CUSP_NAMESPACE_END
