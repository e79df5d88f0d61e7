// SpMV in any format: checks the vectors, and hands the matrix to its kernel.
#pragma once

#include <cusp/convert/detail/to_rows.h>
#include <cusp/detail/backend/bsr_spmv.h>
#include <cusp/detail/backend/slot_spmv.h>
#include <cusp/detail/matrix/optimized_access.h>
#include <cusp/iterator/strided_iterator.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr const char* multiply_name = "cusp::multiply";

template <class Matrix, class X, class Y>
void require_product_shape(const char* function, const Matrix& A, const X& x, const Y& y) {
  if (x.size() != A.num_cols || y.size() != A.num_rows) {
    fail(function, "the matrix is ", A.num_rows, " x ", A.num_cols, " but x has ", x.size(),
         " elements and y has ", y.size());
  }
}

template <class Sum, class Epilogue>
struct add_partial {
  const Sum* partial;  // The sums of the COO part, or null if it is empty.
  Epilogue epilogue;

  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE void operator()(std::size_t row, const Sum& sum) const {
    epilogue(row, partial == nullptr ? sum : sum + partial[row]);
  }
};

struct remainder_of {
  std::int64_t divisor;
  CUSP_HOST_DEVICE std::int64_t operator()(std::ptrdiff_t k) const { return k % divisor; }
};

// SpMV in any format: calls epilogue(row, sum of the row's terms) for every row.
template <class Context, class Matrix, class X, class Term, class Epilogue>
void spmv(const char* function, const Context& context, const Matrix& A, X x, Term term,
          Epilogue epilogue) {
  using Sum = typename Term::sum_type;
  if constexpr (has_format<Matrix, csr_format>) {
    unplanned_csr_spmv(context, kernel_arrays(function, A), A.num_cols, x, term, epilogue);
  } else if constexpr (has_format<Matrix, bsr_format>) {
    bsr_spmv(context, block_arrays_of(function, A), x, term, epilogue);
  } else if constexpr (has_format<Matrix, optimized_format>) {
    static_assert(std::is_same_v<Term, times<Sum>>,
                  "an optimized matrix has only the plain product");
    optimized_access::multiply<Sum>(context, A, x, epilogue);
  } else if constexpr (has_format<Matrix, coo_format> && std::is_same_v<Term, times<Sum>>) {
    const range y{epilogue.y, A.num_rows};
    sum_rows<false>(context, kernel_arrays(function, A), x, y);
  } else if constexpr (has_format<Matrix, coo_format> || has_format<Matrix, permutation_format>) {
    spmv(function, context, as_csr(function, context, A), x, term, epilogue);
  } else if constexpr (has_format<Matrix, hyb_format>) {
    if (A.ell.num_rows != A.num_rows || A.ell.num_cols != A.num_cols ||
        (A.coo.num_entries != 0 &&
         (A.coo.num_rows != A.num_rows || A.coo.num_cols != A.num_cols))) {
      fail(function, "the parts of a ", A.num_rows, " x ", A.num_cols,
           " HYB matrix must have its shape");
    }
    const auto partial = make_scratch<Sum>(context, A.coo.num_entries == 0 ? 0 : A.num_rows);
    if (partial.size() != 0) spmv(function, context, A.coo, x, term, store_row{partial.data()});
    spmv(function, context, A.ell, x, term, add_partial<Sum, Epilogue>{partial.data(), epilogue});
  } else if constexpr (has_format<Matrix, array2d_format>) {
    if constexpr (is_row_major<Matrix>) {  // The CSR kernel reads along the rows.
      const auto dense = elements_of(function, A);
      const auto width = static_cast<std::int64_t>(A.num_cols),
                 height = static_cast<std::int64_t>(A.num_rows);
      const auto offsets = tabulated(0, times_stride{width}).first;
      const auto columns = tabulated(0, remainder_of{width}).first;
      const auto values = tabulated(0, element_by_rows<std::decay_t<decltype(dense)>>{dense}).first;
      using arrays = sparse_arrays<std::decay_t<decltype(offsets)>, std::decay_t<decltype(columns)>,
                                   std::decay_t<decltype(values)>>;
      csr_spmv(context, arrays{offsets, columns, values, height, height * width}, x, term,
               epilogue);
    } else {
      slot_spmv<zeros::count>(context, slots_of(function, A), x, term, epilogue);
    }
  } else {
    slot_spmv<has_format<Matrix, dia_format> ? zeros::are_padding : zeros::count>(
        context, slots_of(function, A), x, term, epilogue);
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

// Checks the operands of y = A x, and stands for x, or for a copy if y would overwrite x.
template <class Context, class X>
class spmv_input : public range<decltype(raw_cbegin(std::declval<const X&>()))> {
 public:
  template <class Matrix, class Y>
  spmv_input(const char* function, const Context& context, const Matrix& A, const X& x, const Y& y)
      : spmv_input::range{raw_cbegin(x), x.size()} {
    require_product_shape(function, A, x, y);
    if (holds_values_in(A, y)) fail(function, "y shares memory with the matrix");
    if constexpr (is_contiguous<const X>) {
      if (overlap(x, y)) this->first = (copy_ = scratch_copy<value_t<X>>(context, x)).data();
    }
  }

 private:
  scratch<value_t<X>, Context> copy_;
};

template <class Context, class Matrix, class X, class Y>
void multiply_vector(const Context& context, const Matrix& A, const X& given, Y& y) {
  const spmv_input x(multiply_name, context, A, given, y);
  if constexpr (has_format<Matrix, permutation_format>) {
    require_same_size(multiply_name, A.permutation, y);
    copy_elements(context, gathered(x, A.permutation), y);
  } else {
    using Sum = sum_t<Matrix, decltype(raw_cbegin(x)), Y>;
    spmv(multiply_name, context, A, raw_cbegin(x), times<Sum>{}, store_row{raw_begin(y)});
  }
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
  const spmv_input x(multiply_name, context, P, given, y);
  require_same_size(multiply_name, P.permutation, y);
  for_each_element(context, scatter_step<decltype(raw_begin(y))>{raw_begin(y)},
                   reads(P.permutation), reads(x));
}

CUSP_NAMESPACE_END
