/// \file
/// The diagonal (Jacobi) preconditioner.
#pragma once

#include <cusp/format_utils.h>
#include <cusp/linear_operator.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

[[noreturn]] inline void fail_zero_diagonal(const char* function, std::size_t row) {
  fail(function, "the diagonal entry of row ", row, " (counting from 0) is zero or missing");
}

struct check_diagonal_step {
  bool inverts;
  template <class T>
  CUSP_HOST_DEVICE first_found operator()(std::size_t i, T& value) const {
    if (value == T{}) return {i};
    if (inverts) value = T(1) / value;
    return {};
  }
};

// The diagonal of a sparse matrix in any space, or its reciprocals.
template <class V, class Space, class Policy, class Matrix>
array1d<V, Space> nonzero_diagonal(const char* function, const any_policy<Policy>& exec,
                                   const Matrix& A, bool inverts = false) {
  array1d<V, Space> result;
  if constexpr (is_host_container<Matrix> && is_on_gpu<decltype(result)>) {
    array1d<V, host_memory> staged;
    cusp::extract_diagonal(A, staged);
    cusp::copy(exec, staged, result);
  } else if constexpr (is_on_gpu<Matrix> && !is_on_gpu<decltype(result)>) {
    array1d<V, device_memory> staged;
    cusp::extract_diagonal(exec, A, staged);
    cusp::copy(exec, staged, result);
  } else {
    cusp::extract_diagonal(exec, A, result);
  }
  if (const auto zero =
          sum_elements(context_beside<decltype(result)>(exec), check_diagonal_step{inverts},
                       reads(positions(result.size())), updates(result))) {
    fail_zero_diagonal(function, zero.position);
  }
  return result;
}

CUSP_NAMESPACE_END

/// Preconditioners: operators that apply an approximate inverse.
CUSP_NAMESPACE_BEGIN_IN(precond)

/// The operator y = x / diag(A). Solvers fuse it into their other steps, so it costs little.
/// \snippet tour_of_solvers.cpp diagonal
template <class ValueType, class MemorySpace>
class diagonal : public detail::emptied_by_move<linear_operator<ValueType, MemorySpace>> {
 public:
  /// An operator of order 0, to be assigned to.
  diagonal() = default;

  /// Takes the diagonal of a square sparse matrix in any memory space. Of a distributed one it
  /// takes this rank's part, and then applies to distributed vectors.
  /// \throws invalid_input_exception naming the first row whose diagonal is zero or missing.
  template <class Matrix,
            std::enable_if_t<
                detail::is_convertible_matrix<Matrix> || detail::is_distributed<Matrix>, int> = 0>
  diagonal(const Matrix& A) : diagonal(detail::default_policy<Matrix>{}, A) {}

  /// Takes the diagonal under a policy, and waits for the stream.
  template <class Policy, class Matrix>
  diagonal(const any_policy<Policy>& exec, const Matrix& A) {
    const char* const function = "cusp::precond::diagonal";
    detail::ranks_t<Matrix>{A}.together([&] {
      const auto& own = detail::local_part(A);
      detail::require_square(function, own);
      detail::set_shape(*this, own.num_rows, own.num_cols, own.num_rows);
      reciprocals_ = detail::nonzero_diagonal<ValueType, MemorySpace>(function, exec, own, true);
    });
  }

  /// Takes the diagonal of another matrix, under a policy.
  template <class Policy, class Matrix>
  void update_values(const any_policy<Policy>& exec, const Matrix& A) {
    *this = diagonal(exec, A);
  }

  /// `update_values` with no policy: it runs where the matrix is.
  template <class Matrix>
  void update_values(const Matrix& A) {
    *this = diagonal(A);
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

CUSP_NAMESPACE_END
