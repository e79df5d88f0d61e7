// Products whose right operand and result are dense matrices.
#pragma once

#include <cusp/array2d.h>
#include <cusp/multiply/detail/dispatch.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class A, class B>
void require_inner_dimension(const char* function, const A& a, const B& b) {
  if (a.num_cols != b.num_rows) {
    fail(function, "a ", a.num_rows, " x ", a.num_cols, " matrix cannot multiply a ", b.num_rows,
         " x ", b.num_cols, " one");
  }
}

template <class Context, class A, class B, class C>
void multiply_dense(const Context& context, const A& a, const B& b, C& c) {
  require_inner_dimension(multiply_name, a, b);
  const auto left = elements_of(multiply_name, a);
  const auto right = elements_of(multiply_name, b);
  using Sum = promoted_t<promoted_t<value_t<A>, value_t<B>>, value_t<C>>;
  const auto buffer =
      make_scratch<Sum>(context, checked_product(multiply_name, a.num_rows, b.num_cols));
  const auto product = lay_out<typename C::orientation>(buffer.data(), a.num_rows, b.num_cols,
                                                        is_row_major<C> ? b.num_cols : a.num_rows);
  set_elements(context, product,
               row_times_column<Sum, decltype(left), decltype(right)>{left, right});
  assign_dense(context, c, a.num_rows, b.num_cols, product, false);
}

template <class A, class B, class C>
void require_block_shape(const A& a, const B& b, const C& c) {
  require_inner_dimension(multiply_name, a, b);
  if (c.num_rows != a.num_rows || c.num_cols != b.num_cols) {
    fail(multiply_name, "the product is ", a.num_rows, " x ", b.num_cols, " but its target is ",
         c.num_rows, " x ", c.num_cols);
  }
}

// Calls product(column of B, column of C) for each column, on column-major copies.
template <class Context, class A, class B, class C, class Product>
void for_each_column(const Context& context, const A& a, const B& b, C& c, Product product) {
  require_block_shape(a, b, c);
  const auto by_columns = [&](const auto& matrix) {
    auto buffer =
        make_scratch<value_t<decltype(matrix)>>(context, matrix.num_rows * matrix.num_cols);
    set_elements(
        context,
        lay_out<column_major>(buffer.data(), matrix.num_rows, matrix.num_cols, matrix.num_rows),
        elements_of(multiply_name, matrix));
    return buffer;
  };
  const auto from = by_columns(b);
  const auto to = by_columns(c);
  for (std::size_t j = 0; j < b.num_cols; ++j) {
    const range column{to.data() + j * c.num_rows, c.num_rows};
    product(range{from.data() + j * b.num_rows, b.num_rows}, column);
  }
  set_elements(context, writable_elements(multiply_name, c),
               lay_out<column_major>(to.data(), c.num_rows, c.num_cols, c.num_rows));
}

CUSP_NAMESPACE_END
