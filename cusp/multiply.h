/// \file
/// Products of matrices and operators with vectors.
#pragma once

#include <cusp/array1d.h>
#include <cusp/detail/sparse_access.h>
#include <cusp/system/hooks.h>
#include <cusp/system/products.h>

CUSP_NAMESPACE_BEGIN
CUSP_DECLARE_HOOK(multiply)

namespace detail {

constexpr const char* multiply_name = "cusp::multiply";

template <class Matrix, class X, class Y>
void require_product_shape(const char* function, const Matrix& A, const X& x, const Y& y) {
  if (x.size() != A.num_cols || y.size() != A.num_rows) {
    fail(function, "the matrix is ", A.num_rows, " x ", A.num_cols, " but x has ", x.size(),
         " elements and y has ", y.size());
  }
}

template <class Policy, class Operator, class X, class Y>
void apply_operator(const any_policy<Policy>& exec, const Operator& A, const X& x, Y& y) {
  if constexpr (is_array<X> && is_array<Y>) {
    if (A.num_rows != 0 || A.num_cols != 0) require_product_shape(multiply_name, A, x, y);
  }
  // CUSP lets the call operator be non-const.
  auto& callable = const_cast<Operator&>(A);
  if constexpr (std::is_invocable_v<Operator&, Policy&, const X&, Y&>) {
    callable(derived(exec), x, y);
  } else if constexpr (is_cuda_policy<Policy>) {
    cuda_context_of(exec).call_out([&] { callable(x, y); });
  } else {
    callable(x, y);
  }
}

template <class Context, class Matrix, class X, class Y>
void multiply_vector(const Context& context, const Matrix& A, const X& x, Y& y) {
  if (overlap(A.values, y)) fail(multiply_name, "y shares memory with the matrix");
  sum_rows<has_format<Matrix, csr_format>>(context, kernel_arrays(multiply_name, A), raw_cbegin(x),
                                           y);
}

}  // namespace detail

/// y = A x, for a sparse matrix, a view of one, or an operator.
///
/// y is not resized and its old values are not read. It may be x itself. The work is balanced over
/// the entries, needs no preparation, and gives the same bits on every run. The matrix's indices
/// are trusted to be in range.
/// \throws invalid_input_exception if the shapes do not match.
/// \code
/// cusp::array1d<double, cusp::device_memory> x(A.num_cols, 1.0), y(A.num_rows);
/// cusp::multiply(cusp::cuda::par.on(stream), A, x, y);
/// \endcode
template <class Policy, class Matrix, class X, class Y>
void multiply(const any_policy<Policy>& exec, const Matrix& A, const X& x, Y&& y) {
  CUSP_UNLESS_REPLACED(multiply, exec, A, x, y) {
    using namespace detail;
    if constexpr (has_format<Matrix, unknown_format>) {
      apply_operator(exec, A, x, y);
    } else {
      static_assert(has_format<Matrix, sparse_format> && has_format<X, array1d_format>,
                    "cusp::multiply needs a sparse matrix or an operator, and two vectors");
      require_product_shape(multiply_name, A, x, y);
      const auto context = context_for<Matrix, X, Y>(multiply_name, exec);
      if constexpr (is_contiguous<const X>) {
        if (overlap(x, y))
          return multiply_vector(context, A, scratch_copy<value_t<X>>(context, x), y);
      }
      multiply_vector(context, A, x, y);
    }
  }
}

/// y = A x, where the operands are.
template <class Matrix, class X, class Y>
void multiply(const Matrix& A, const X& x, Y&& y) {
  cusp::multiply(detail::default_policy<Matrix, X, Y>{}, A, x, y);
}

CUSP_NAMESPACE_END
