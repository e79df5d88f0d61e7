// SpMM: a sparse matrix times a dense one, reading the sparse one once for many columns.
#pragma once

#include <cusp/detail/backend/bundle.h>
#include <cusp/multiply/detail/dense.h>

#if CUSP_HAS_KERNELS
#  include <cusp/detail/backend/cuda/spmm.h>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

// Calls product(x, term, epilogue) with vectors whose elements are bundles of `Bytes`.
template <class Sum, int Bytes, class X, class Y, class Product>
void for_each_bundle(const X& x, const Y& y, Product product) {
  constexpr int width = larger<int>(1, Bytes / sizeof(Sum));
  for (std::size_t first = 0; first < x.columns; first += width) {
    product(tabulated(0, bundled_columns<X, width>{x, first}).first, times_bundle<Sum, width>{},
            bundled_columns<Y, width>{y, first});
  }
}

// y = A x, for CSR arrays with rows and dense_elements that share no memory.
template <class Sum, class Matrix, class X, class Y>
void spmm_rows(const cpu_context& context, const Matrix& A, const X& x, const Y& y) {
  for_each_bundle<Sum, 64>(x, y, [&](auto... arguments) { csr_spmv(context, A, arguments...); });
}

#if CUSP_HAS_KERNELS
// Whether a dense matrix's rows are arrays of aligned bundles.
template <int Width, class Iterator>
bool has_bundled_rows([[maybe_unused]] const dense_elements<Iterator>& dense) {
  if constexpr (std::is_pointer_v<Iterator>) {
    return dense.column_stride == 1 && dense.columns % Width == 0 &&
           dense.row_stride % Width == 0 &&
           reinterpret_cast<std::uintptr_t>(dense.first) %
                   alignof(bundle<iterator_value_t<Iterator>, Width>) ==
               0;
  } else {
    return false;
  }
}

template <class Dense, int Width>
struct store_bundle {
  Dense y;
  std::size_t first;
  bool has_bundled_rows;

  template <class Sum>
  __device__ void operator()(std::size_t row, int own, const bundle<Sum, Width>& sums) const {
    const std::size_t column = first + own * Width;
    if constexpr (std::is_same_v<decltype(y.first), Sum*>) {
      if (has_bundled_rows) {
        *reinterpret_cast<bundle<Sum, Width>*>(y.first + row * y.row_stride + column) = sums;
        return;
      }
    }
    bundled_columns<Dense, Width>{y, column}(row, sums);
  }
};

template <class Dense, int Width>
struct pack_bundle {
  Dense x;
  std::size_t first;
  int shift;
  bundle<typename Dense::value_type, Width>* packed;

  __device__ void operator()(std::size_t i) const {
    packed[i] =
        bundled_columns<Dense, Width>{x, first + (i & bits_below(shift)) * Width}(i >> shift);
  }
};

// The columns go in panels. One that is not in bundled rows is copied into them first, and is
// narrower, as is one of a column-major result, so that a warp covers several rows.
template <class Sum, class Matrix, class X, class Y>
void spmm_rows(const cuda_context& context, const Matrix& A, const X& x, const Y& y) {
  using T = typename X::value_type;
  constexpr int width = bundle_width<T>;
  const bool is_direct = has_bundled_rows<width>(x);
  const std::size_t bundles = divide_up(x.columns, width);
  const std::size_t panel =
      smaller<std::size_t>(bundles, is_direct && y.column_stride == 1 ? warp_size : 8);
  const auto packed =
      make_scratch<bundle<T, width>>(context, is_direct ? 0 : x.rows << bit_width(panel - 1));
  for (std::size_t first = 0; first < bundles; first += panel) {
    const auto count = static_cast<int>(smaller(panel, bundles - first));
    const int shift = bit_width(count - 1);
    const bundle<T, width>* from = packed.data();
    if constexpr (std::is_pointer_v<decltype(x.first)>) {
      if (is_direct) from = reinterpret_cast<const bundle<T, width>*>(x.first) + first;
    }
    if (!is_direct)
      for_each_index(context, x.rows << shift,
                     pack_bundle<X, width>{x, first * width, shift, packed.data()});
    csr_spmm<Sum>(context, A, from, is_direct ? x.row_stride / width : 1U << shift, count,
                  store_bundle<Y, width>{y, first * width, has_bundled_rows<width>(y)});
  }
}
#endif

// y = A x, for dense_elements that share no memory.
template <class Context, class Matrix, class X, class Y>
void multiply_elements(const Context& context, const Matrix& A, const X& x, const Y& y) {
  using Sum = promoted_t<promoted_t<value_t<Matrix>, value_t<X>>, value_t<Y>>;
  if constexpr (has_format<Matrix, coo_format> || has_format<Matrix, hyb_format>) {
    multiply_elements(context, as_csr(multiply_name, context, A), x, y);
  } else if constexpr (has_format<Matrix, csr_format>) {
    if (A.num_rows != 0) spmm_rows<Sum>(context, kernel_arrays(multiply_name, A), x, y);
  } else if constexpr (has_format<Matrix, optimized_format>) {
    const auto by_columns = [&](auto& buffer, const auto& dense) {
      using Pointer = decltype(buffer.data());
      if constexpr (std::is_convertible_v<decltype(dense.first),
                                          const value_t<decltype(buffer)>*>) {
        if (dense.row_stride == 1)
          return lay_out<column_major>(const_cast<Pointer>(dense.first), dense.rows, dense.columns,
                                       dense.column_stride);
      }
      buffer = {context, dense.rows * dense.columns};
      return lay_out<column_major>(buffer.data(), dense.rows, dense.columns, dense.rows);
    };
    scratch<value_t<X>, Context> x_copy;
    scratch<value_t<Y>, Context> y_copy;
    const auto from = by_columns(x_copy, x);
    const auto to = by_columns(y_copy, y);
    if (x_copy.size() != 0) set_elements(context, from, x);
    const auto [encoded, rows] = optimized_access::encoding(A);
    encoded->template multiply_block<Sum>(
        context, rows,
        lay_out<column_major>(static_cast<const value_t<X>*>(from.first), x.rows, x.columns,
                              from.column_stride),
        to);
    if (y_copy.size() != 0) set_elements(context, y, to);
  } else {
    for_each_bundle<Sum, 32>(
        x, y, [&](auto... arguments) { spmv(multiply_name, context, A, arguments...); });
  }
}

template <class Context, class Matrix, class B, class C>
void multiply_block(const Context& context, const Matrix& A, const B& b, C& c) {
  require_block_shape(A, b, c);
  if (holds_values_in(A, c.values))
    fail(multiply_name, "the product shares memory with the matrix");
  const auto x = elements_of(multiply_name, b);
  const auto y = writable_elements(multiply_name, c);
  if (y.columns == 0) return;
  if constexpr (is_contiguous<const decltype(b.values)>) {
    if (!overlap(b.values, c.values)) return multiply_elements(context, A, x, y);
  }
  const auto copy = make_scratch<value_t<B>>(context, x.rows * x.columns);
  set_elements(context, lay_out<row_major>(copy.data(), x.rows, x.columns, x.columns), x);
  multiply_elements(context, A, lay_out<row_major>(raw_cbegin(copy), x.rows, x.columns, x.columns),
                    y);
}

CUSP_NAMESPACE_END
