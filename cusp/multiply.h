/// \file
/// Products of matrices, operators and vectors.
#pragma once

#include <cusp/detail/backend/hooks.h>
#include <cusp/functional.h>
#include <cusp/multiply/detail/distributed.h>
#include <cusp/multiply/detail/spgemm/phases.h>
#include <cusp/multiply/detail/spmm.h>
#include <cusp/permutation_matrix.h>

CUSP_DECLARE_HOOK(multiply)
CUSP_DECLARE_HOOK(generalized_spmv)
CUSP_DECLARE_HOOK(generalized_spgemm)

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Policy, class Operator, class X, class Y>
void apply_operator(const any_policy<Policy>& exec, const Operator& A, const X& x, Y& y) {
  if constexpr (has_shape<Operator> && is_array<X> && is_array<Y>) {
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

// C = A B, where B is a matrix.
template <class Context, class Left, class Right, class Product>
void multiply_matrices(const Context& context, const Left& A, const Right& B, Product& C) {
  if constexpr (has_format<Left, array1d_format>) {
    static_assert(has_format<Right, permutation_format>,
                  "only a permutation multiplies a vector from the right");
    scatter_vector(context, A, B, C);
  } else if constexpr (has_format<Left, array2d_format> && has_format<Right, array2d_format>) {
    multiply_dense(context, A, B, C);
  } else if constexpr ((has_format<Left, sparse_format> || has_format<Left, optimized_format>) &&
                       has_format<Right, array2d_format>) {
    multiply_block(context, A, B, C);
  } else if constexpr (has_format<Right, array2d_format>) {
    for_each_column(context, A, B, C,
                    [&](const auto& x, const auto& y) { multiply_vector(context, A, x, y); });
  } else if constexpr (has_format<Left, permutation_format> && has_format<Right, sparse_format>) {
    permute_sparse(multiply_name, context, A, B, true, false, C);
  } else if constexpr (has_format<Right, permutation_format>) {
    permute_sparse(multiply_name, context, B, A, false, true, C);
  } else {
    spgemm(context, A, B, C,
           times<promoted_t<promoted_t<value_t<Left>, value_t<Right>>, value_t<Product>>>{});
  }
}

// z[i] = initialize(y[i]) reduced with the terms of row i.
template <class Context, class Matrix, class X, class Y, class Z, class Initialize, class Term>
void semiring_spmv(const char* function, const Context& context, const Matrix& A, const X& given,
                   const Y& y, Z& z, Initialize initialize, Term term) {
  require_same_size(function, y, z);
  if (overlap_shifted(y, z)) fail(function, "y and z overlap other than element for element");
  const spmv_input x(function, context, A, given, z);
  spmv(function, context, A, raw_cbegin(x), term,
       store_reduction<decltype(raw_cbegin(y)), decltype(raw_begin(z)), Initialize>{
           raw_cbegin(y), raw_begin(z), initialize});
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// C = A B. Every product gives the same bits on every run, and C may be an operand.
///
/// | A | B | C |
/// |---|---|---|
/// | any matrix, or an operator | vector | Has its size already. Its old values are not read. |
/// | sparse | sparse | Resized, with sorted rows. Entries that cancel to zero stay. |
/// | distributed::csr_matrix | the same | Replaced. A's columns must be shared as B's rows are. |
/// | sparse | array2d | Has its shape already. Row-major operands are the fastest. |
/// | array2d | array2d | Resized. It needs no BLAS; blas::gemm is faster for large ones. |
///
/// permutation_matrix lists the products with a permutation. A product with a vector needs no
/// preparation, does not wait for its stream, and trusts the matrix's indices to be in range.
/// \throws invalid_input_exception if the shapes do not match, or C's index type is too narrow.
/// \snippet tour_of_data.cpp multiply
template <class Policy, class Left, class Right, class Product>
void multiply(const any_policy<Policy>& exec, const Left& A, const Right& B, Product&& C) {
  CUSP_UNLESS_REPLACED(multiply, exec, A, B, C) {
    if constexpr (detail::has_format<Left, unknown_format>) {
      detail::apply_operator(exec, A, B, C);
    } else {
      const auto context = detail::context_for<Left, Right, Product>(detail::multiply_name, exec);
      if constexpr (detail::is_distributed_matrix<Right>) {
        C = detail::distributed_access::product(context, A, B);
      } else if constexpr (detail::is_distributed<Left, Right, Product>) {
        static_assert(detail::is_distributed<Left>,
                      "distributed vectors need a distributed matrix");
        detail::multiply_distributed(context, A, B, C);
      } else if constexpr (detail::has_format<Right, array1d_format>) {
        static_assert(!detail::has_format<Left, array1d_format>,
                      "blas::dot multiplies two vectors");
        detail::multiply_vector(context, A, B, C);
      } else {
        detail::multiply_matrices(context, A, B, C);
      }
    }
  }
}

/// The product with `combine` in place of * and `reduce` in place of +. Each element of a dense
/// result starts from `initialize(its old value)`; a sparse one ignores `initialize`. Terms are
/// reduced in a fixed but unspecified order, so `reduce` must be associative and commutative.
/// \snippet tour_of_data.cpp shortest_paths
template <class Policy, class Left, class Right, class Product, class Initialize, class Combine,
          class Reduce>
void multiply(const any_policy<Policy>& exec, const Left& A, const Right& B, Product&& C,
              Initialize initialize, Combine combine, Reduce reduce) {
  CUSP_UNLESS_REPLACED(multiply, exec, A, B, C, initialize, combine, reduce) {
    using namespace detail;
    const auto context = context_for<Left, Right, Product>(multiply_name, exec);
    const combined<value_t<Product>, Combine, Reduce> term{combine, reduce};
    const auto multiply_column = [&](const auto& x, auto& y) {
      semiring_spmv(multiply_name, context, A, x, y, y, initialize, term);
    };
    if constexpr (has_format<Right, array1d_format>) {
      multiply_column(B, C);
    } else if constexpr (has_format<Right, array2d_format>) {
      if constexpr (has_format<Left, array2d_format>) {
        require_inner_dimension(multiply_name, A, B);
        if (!overlap(C.values, A.values) && !overlap(C.values, B.values))
          C.resize(A.num_rows, B.num_cols);
      }
      for_each_column(context, A, B, C, multiply_column);
    } else {
      ignore(multiply_column);
      spgemm(context, A, B, C, term);
    }
  }
}

/// z[i] = y[i] reduced with `combine(A(i, j), x[j])` for each entry of row i. z may be y.
template <class Policy, class Matrix, class X, class Y, class Z, class Combine, class Reduce>
void generalized_spmv(const any_policy<Policy>& exec, const Matrix& A, const X& x, const Y& y,
                      Z&& z, Combine combine, Reduce reduce) {
  CUSP_UNLESS_REPLACED(generalized_spmv, exec, A, x, y, z, combine, reduce) {
    const char* const function = "cusp::generalized_spmv";
    detail::semiring_spmv(function, detail::context_for<Matrix, X, Y, Z>(function, exec), A, x, y,
                          z, ::cuda::std::identity{},
                          detail::combined<detail::value_t<Z>, Combine, Reduce>{combine, reduce});
  }
}

/// The masked product: each entry that C has becomes `initialize(its old value)` reduced with its
/// terms of A B, and no other entry is made.
template <class Policy, class Left, class Right, class Product, class Initialize, class Combine,
          class Reduce>
void generalized_spgemm(const any_policy<Policy>& exec, const Left& A, const Right& B, Product&& C,
                        Initialize initialize, Combine combine, Reduce reduce) {
  CUSP_UNLESS_REPLACED(generalized_spgemm, exec, A, B, C, initialize, combine, reduce) {
    using namespace detail;
    const char* const function = "cusp::generalized_spgemm";
    require_inner_dimension(function, A, B);
    if (C.num_rows != A.num_rows || C.num_cols != B.num_cols) {
      fail(function, "the product is ", A.num_rows, " x ", B.num_cols, " but C is ", C.num_rows,
           " x ", C.num_cols);
    }
    const auto context = context_for<Left, Right, Product>(function, exec);
    const combined<value_t<Product>, Combine, Reduce> term{combine, reduce};
    if constexpr (has_format<Product, coo_format> || has_format<Product, csr_format>) {
      multiply_masked(function, context, A, B, C, initialize, term);
    } else {
      auto entries = as_coo(function, context, C);
      multiply_masked(function, context, A, B, entries, initialize, term);
      store_result(context, entries, C);
    }
  }
}

/// C = A B, where the operands are.
template <class Left, class Right, class Product>
void multiply(const Left& A, const Right& B, Product&& C) {
  cusp::multiply(detail::default_policy<Left, Right, Product>{}, A, B, C);
}

/// The product with other functions, where the operands are.
template <class Left, class Right, class Product, class Initialize, class Combine, class Reduce>
void multiply(const Left& A, const Right& B, Product&& C, Initialize initialize, Combine combine,
              Reduce reduce) {
  cusp::multiply(detail::default_policy<Left, Right, Product>{}, A, B, C, initialize, combine,
                 reduce);
}

/// generalized_spmv with no policy: it runs where the operands are.
template <class Matrix, class X, class Y, class Z, class Combine, class Reduce>
void generalized_spmv(const Matrix& A, const X& x, const Y& y, Z&& z, Combine combine,
                      Reduce reduce) {
  cusp::generalized_spmv(detail::default_policy<Matrix, X, Y, Z>{}, A, x, y, z, combine, reduce);
}

/// The masked product, where the operands are.
template <class Left, class Right, class Product, class Initialize, class Combine, class Reduce>
void generalized_spgemm(const Left& A, const Right& B, Product&& C, Initialize initialize,
                        Combine combine, Reduce reduce) {
  cusp::generalized_spgemm(detail::default_policy<Left, Right, Product>{}, A, B, C, initialize,
                           combine, reduce);
}

CUSP_NAMESPACE_END

#include <cusp/legacy/includes.h>
