/// \file
/// Sums, differences and other entry-by-entry functions of two matrices.
#pragma once

#include <cusp/elementwise/detail/merge.h>
#include <cusp/functional.h>

CUSP_DECLARE_HOOK(elementwise)

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr const char* elementwise_name = "cusp::elementwise";

template <class Left, class Right, class Operation>
struct combine_elements {
  Left left;
  Right right;
  Operation operation;

  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE auto operator()(std::size_t i, std::size_t j) const {
    Operation function = operation;
    return function(left(i, j), right(i, j));
  }
};

template <class Result, class Policy, class... Operands>
void require_operands_fit(const char* function, const any_policy<Policy>& exec,
                          const Operands&... operands) {
  (require_copy_fits<Result>(function, exec, operands), ...);
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// C(i, j) = operation(A(i, j), B(i, j)). C is resized and may be an operand.
///
/// For sparse matrices, in any formats, that is done wherever either has an entry, with 0 for the
/// other's. Duplicates add up first, rows come out sorted, and zero results are dropped.
/// \throws invalid_input_exception if the shapes differ.
template <class Policy, class Left, class Right, class Result, class Operation>
void elementwise(const any_policy<Policy>& exec, const Left& A, const Right& B, Result&& C,
                 Operation operation) {
  CUSP_UNLESS_REPLACED(elementwise, exec, A, B, C, operation) {
    using namespace detail;
    if (A.num_rows != B.num_rows || A.num_cols != B.num_cols) {
      fail(elementwise_name, "the matrices are ", A.num_rows, " x ", A.num_cols, " and ",
           B.num_rows, " x ", B.num_cols);
    }
    const auto context = context_for<Left, Right, Result>(elementwise_name, exec);
    if constexpr (has_format<Left, array2d_format> && has_format<Right, array2d_format> &&
                  has_format<Result, array2d_format>) {
      const auto left = elements_of(elementwise_name, A);
      const auto right = elements_of(elementwise_name, B);
      assign_dense(
          context, C, A.num_rows, A.num_cols,
          combine_elements<decltype(left), decltype(right), Operation>{left, right, operation},
          overlap(A.values, C.values) || overlap(B.values, C.values));
    } else {
      with_blocks_of(A, C, A.num_cols, [&] {
        merge_entries(elementwise_name, context, as_csr(elementwise_name, context, A),
                      as_csr(elementwise_name, context, B), C, operation);
      });
    }
  }
}

/// C(i, j) = operation(A(i, j), B(i, j)), where the operands are.
template <class Left, class Right, class Result, class Operation>
void elementwise(const Left& A, const Right& B, Result&& C, Operation operation) {
  cusp::elementwise(detail::default_policy<Left, Right, Result>{}, A, B, C, operation);
}

/// C = A + B; see elementwise.
/// \throws format_conversion_exception if an entry of A or B is too large for C's value type.
template <class Policy, class Left, class Right, class Result>
void add(const any_policy<Policy>& exec, const Left& A, const Right& B, Result&& C) {
  detail::require_operands_fit<Result>("cusp::add", exec, A, B);
  cusp::elementwise(exec, A, B, C, ::cuda::std::plus<>{});
}

/// C = A - B; see add.
template <class Policy, class Left, class Right, class Result>
void subtract(const any_policy<Policy>& exec, const Left& A, const Right& B, Result&& C) {
  detail::require_operands_fit<Result>("cusp::subtract", exec, A, B);
  cusp::elementwise(exec, A, B, C, ::cuda::std::minus<>{});
}

/// C = A + B, where the operands are.
template <class Left, class Right, class Result>
void add(const Left& A, const Right& B, Result&& C) {
  cusp::add(detail::default_policy<Left, Right, Result>{}, A, B, C);
}

/// C = A - B, where the operands are.
template <class Left, class Right, class Result>
void subtract(const Left& A, const Right& B, Result&& C) {
  cusp::subtract(detail::default_policy<Left, Right, Result>{}, A, B, C);
}

CUSP_NAMESPACE_END
