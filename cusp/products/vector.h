// Any format times a vector: hands the matrix to its kernel.
#pragma once

#include <cusp/conversion/to_rows.h>
#include <cusp/detail/optimized_access.h>
#include <cusp/iterator/strided_iterator.h>
#include <cusp/system/slot_product.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr const char* multiply_name = "cusp::multiply";

template <class Matrix, class X, class Y>
void require_product_shape(const char* function, const Matrix& A, const X& x, const Y& y) {
  if (x.size() != A.num_cols || y.size() != A.num_rows) {
    fail(function, "the matrix is ", A.num_rows, " x ", A.num_cols, " but x has ", x.size(),
         " elements and y has ", y.size());
  }
}

template <class Sum, class Step>
struct add_partial {
  const Sum* partial;  // Null if there is none.
  Step step;

  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE void operator()(std::size_t row, const Sum& sum) const {
    step(row, partial == nullptr ? sum : sum + partial[row]);
  }
};

struct remainder_of {
  std::int64_t divisor;
  CUSP_HOST_DEVICE std::int64_t operator()(std::ptrdiff_t k) const { return k % divisor; }
};

// Calls step(row, sum of the row's terms) for every row.
template <class Context, class Matrix, class X, class Term, class Step>
void fold_matrix(const char* function, const Context& context, const Matrix& A, X x, Term term,
                 Step step) {
  using Sum = typename Term::sum_type;
  if constexpr (has_format<Matrix, csr_format>) {
    fold_rows(context, kernel_arrays(function, A), x, term, step);
  } else if constexpr (has_format<Matrix, optimized_format>) {
    static_assert(std::is_same_v<Term, times<Sum>>,
                  "an optimized matrix has only the plain product");
    optimized_access::multiply<Sum>(context, A, x, step);
  } else if constexpr (has_format<Matrix, coo_format> && std::is_same_v<Term, times<Sum>>) {
    const range y{step.y, A.num_rows};
    sum_rows<false>(context, kernel_arrays(function, A), x, y);
  } else if constexpr (has_format<Matrix, coo_format> || has_format<Matrix, permutation_format>) {
    fold_matrix(function, context, as_csr(function, context, A), x, term, step);
  } else if constexpr (has_format<Matrix, hyb_format>) {
    if (A.ell.num_rows != A.num_rows || A.ell.num_cols != A.num_cols ||
        (A.coo.num_entries != 0 &&
         (A.coo.num_rows != A.num_rows || A.coo.num_cols != A.num_cols))) {
      fail(function, "the parts of a ", A.num_rows, " x ", A.num_cols,
           " HYB matrix must have its shape");
    }
    const auto partial = make_scratch<Sum>(context, A.coo.num_entries == 0 ? 0 : A.num_rows);
    if (partial.size() != 0)
      fold_matrix(function, context, A.coo, x, term, store_row{partial.data()});
    fold_matrix(function, context, A.ell, x, term, add_partial<Sum, Step>{partial.data(), step});
  } else if constexpr (has_format<Matrix, array2d_format>) {
    if constexpr (is_row_major<Matrix>) {  // As CSR, whose kernel reads along the rows.
      const auto dense = elements_of(function, A);
      const auto width = static_cast<std::int64_t>(A.num_cols),
                 height = static_cast<std::int64_t>(A.num_rows);
      const auto offsets = tabulated(0, times_stride{width}).first;
      const auto columns = tabulated(0, remainder_of{width}).first;
      const auto values = tabulated(0, element_by_rows<std::decay_t<decltype(dense)>>{dense}).first;
      using arrays = sparse_arrays<std::decay_t<decltype(offsets)>, std::decay_t<decltype(columns)>,
                                   std::decay_t<decltype(values)>>;
      fold_rows(context, arrays{offsets, columns, values, height, height * width}, x, term, step);
    } else {
      slot_product<zeros::count>(context, slots_of(function, A), x, term, step);
    }
  } else {
    slot_product<has_format<Matrix, dia_format> ? zeros::are_padding : zeros::count>(
        context, slots_of(function, A), x, term, step);
  }
}

template <class Matrix, class Array>
bool holds_values_in(const Matrix& A, const Array& y) {
  if constexpr (has_format<Matrix, hyb_format>) {
    return holds_values_in(A.ell, y) || holds_values_in(A.coo, y);
  } else if constexpr (has_format<Matrix, permutation_format>) {
    return overlap(A.permutation, y);
  } else if constexpr (has_format<Matrix, optimized_format>) {
    return false;
  } else {
    return overlap(storage_of(A.values), y);
  }
}

// Calls product(x), with a copy of x if y would overwrite it.
template <class Context, class Matrix, class X, class Y, class Product>
void with_checked_vectors(const char* function, const Context& context, const Matrix& A, const X& x,
                          const Y& y, Product product) {
  require_product_shape(function, A, x, y);
  if (holds_values_in(A, y)) fail(function, "y shares memory with the matrix");
  if constexpr (is_contiguous<const X>) {
    if (overlap(x, y)) return product(scratch_copy<value_t<X>>(context, x));
  }
  product(x);
}

template <class Context, class Matrix, class X, class Y>
void multiply_vector(const Context& context, const Matrix& A, const X& given, Y& y) {
  with_checked_vectors(multiply_name, context, A, given, y, [&](const auto& x) {
    if constexpr (has_format<Matrix, permutation_format>) {
      require_same_size(multiply_name, A.permutation, y);
      copy_elements(context, gathered(x, A.permutation), y);
    } else {
      using Sum = sum_t<Matrix, decltype(raw_cbegin(x)), Y>;
      fold_matrix(multiply_name, context, A, raw_cbegin(x), times<Sum>{}, store_row{raw_begin(y)});
    }
  });
}

template <class Y>
struct scatter_step {
  Y y;
  template <class Index, class Value>
  CUSP_HOST_DEVICE void operator()(Index to, const Value& value) const {
    store_row<Y>{y}(to, value);
  }
};

// y = x P.
template <class Context, class X, class Permutation, class Y>
void scatter_vector(const Context& context, const X& given, const Permutation& P, Y& y) {
  with_checked_vectors(multiply_name, context, P, given, y, [&](const auto& x) {
    require_same_size(multiply_name, P.permutation, y);
    for_each_element(context, scatter_step<decltype(raw_begin(y))>{raw_begin(y)},
                     reads(P.permutation), reads(x));
  });
}

CUSP_NAMESPACE_END
