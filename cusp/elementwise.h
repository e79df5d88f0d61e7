/// \file
/// Sums, differences and other entry-by-entry functions of two matrices.
#pragma once

#include <cusp/functional.h>
#include <cusp/products/groups.h>

CUSP_NAMESPACE_BEGIN
CUSP_DECLARE_HOOK(elementwise)

namespace detail {

constexpr const char* elementwise_name = "cusp::elementwise";

template <class T, class Left, class Right>
struct either_operand {
  Left left;
  Right right;
  std::ptrdiff_t left_count;

  CUSP_HOST_DEVICE two_sums<T, T> operator()(std::ptrdiff_t k) const {
    if (k < left_count) return {static_cast<T>(element(left, k)), T{}};
    return {T{}, static_cast<T>(element(right, k - left_count))};
  }
};

template <class V, class Operation>
struct store_operation {
  V* values;
  Operation operation;

  CUSP_CALLS_ANYTHING
  template <class Index, class Sums>
  CUSP_HOST_DEVICE void operator()(Index g, const Sums& sums) const {
    Operation function = operation;
    values[g] = static_cast<V>(function(sums.first, sums.second));
  }
};

template <class V>
struct is_nonzero_at {
  const V* values;
  CUSP_HOST_DEVICE bool operator()(std::size_t k) const { return values[k] != V{}; }
};

template <class Context, class Left, class Right, class Target, class Operation>
void combine_entries(const Context& context, const Left& A, const Right& B, Target& C,
                     Operation operation) {
  using I = typename Target::index_type;
  using V = value_t<Target>;
  require_index_range<I>(elementwise_name, A.num_rows, A.num_cols, 0);
  const auto both = [&](const auto& a, const auto& b) {
    return concatenated<I>(context, prefix(a, A.num_entries), prefix(b, B.num_entries));
  };
  const auto groups = group_entries(elementwise_name, context, both(A.row_indices, B.row_indices),
                                    both(A.column_indices, B.column_indices));
  using operands = either_operand<promoted_t<value_t<Left>, value_t<Right>>,
                                  decltype(raw_cbegin(A.values)), decltype(raw_cbegin(B.values))>;
  const auto values = make_scratch<V>(context, groups.rows.size());
  sum_groups(context, groups.starts, groups.order,
             tabulated(groups.order.size(), operands{raw_cbegin(A.values), raw_cbegin(B.values),
                                                     static_cast<std::ptrdiff_t>(A.num_entries)}),
             store_operation<V, Operation>{values.data(), operation});
  const auto selected = select_positions(context, values.size(), is_nonzero_at<V>{values.data()});
  const auto kept = prefix(selected, selected.size() - 1);
  store_result(context,
               coo_over(A.num_rows, A.num_cols, gathered(groups.rows, kept),
                        gathered(groups.columns, kept), gathered(values, kept)),
               C);
}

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

}  // namespace detail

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
      combine_entries(context, as_coo(elementwise_name, context, A),
                      as_coo(elementwise_name, context, B), C, operation);
    }
  }
}

/// C(i, j) = operation(A(i, j), B(i, j)), where the operands are.
template <class Left, class Right, class Result, class Operation>
void elementwise(const Left& A, const Right& B, Result&& C, Operation operation) {
  cusp::elementwise(detail::default_policy<Left, Right, Result>{}, A, B, C, operation);
}

/// C = A + B; see elementwise.
template <class Policy, class Left, class Right, class Result>
void add(const any_policy<Policy>& exec, const Left& A, const Right& B, Result&& C) {
  cusp::elementwise(exec, A, B, C, ::cuda::std::plus<>{});
}

/// C = A - B; see elementwise.
template <class Policy, class Left, class Right, class Result>
void subtract(const any_policy<Policy>& exec, const Left& A, const Right& B, Result&& C) {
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
