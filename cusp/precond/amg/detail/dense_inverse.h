// The explicit inverse of a coarsest level, made and applied in the hierarchy's memory.
#pragma once

#include <cusp/convert.h>
#include <cusp/detail/backend/lanes.h>
#include <cusp/detail/backend/plan_array.h>
#include <cusp/precond/amg/detail/gauss_jordan.h>
#include <cusp/precond/amg/detail/operands.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V>
struct start_elimination {
  raw_rows<I, V> A;
  const V* gross;
  sloped<V>* matrix;
  V* diagonal;

  CUSP_HOST_DEVICE void operator()(std::size_t k) const {
    const std::size_t i = k / A.num_rows, j = k % A.num_rows;
    matrix[k] = {entry_at(A, i, j), i == j ? gross[i] : V{}};
    if (i == j) diagonal[i] = matrix[k].value;
  }
};

template <class V>
struct drop_slope {
  const sloped<V>* matrix;
  V* values;
  CUSP_HOST_DEVICE void operator()(std::size_t k) const { values[k] = matrix[k].value; }
};

template <class V>
struct adjoint_element {
  const V* matrix;
  std::size_t order;
  CUSP_HOST_DEVICE V operator()(std::size_t i, std::size_t j) const {
    return cusp::conj(matrix[j * order + i]);
  }
};

template <class V>
struct multiply_dense_row {
  const V *matrix, *x;
  V* y;
  std::size_t order;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t i, Lanes lanes) const {
    V sum{};
    for (std::size_t j = lanes.member; j < order; j += lanes.size)
      sum += matrix[i * order + j] * x[j];
    sum = lanes.sum(sum);
    if (lanes.member == 0) y[i] = sum;
  }
};

template <class V, class Context>
class dense_inverse {
 public:
  dense_inverse() = default;

  // A is sorted CSR with no zero on its diagonal. galerkin.h says what its `gross` diagonal is.
  template <class Matrix>
  dense_inverse(const Context& context, const Matrix& A, const V* gross)
      : order_(A.num_rows), elements_(persistent(context), order_ * order_) {
    const auto diagonal = make_scratch<V>(context, order_);
    auto matrix = make_scratch<sloped<V>>(context, elements_.size());
    const auto start = [&] {
      for_each_index(context, matrix.size(),
                     start_elimination<typename Matrix::index_type, V>{
                         rows_of(A), gross, matrix.data(), diagonal.data()});
    };
    const auto copy_values = [&](V* values) {
      for_each_index(context, matrix.size(), drop_slope<V>{matrix.data(), values});
    };
    start();
    if (invert_without_pivoting(context, order_, matrix, diagonal.data())) {
      copy_values(elements_.data());
      return;
    }
    start();
    const auto values = make_scratch<V>(context, matrix.size());
    copy_values(values.data());
    matrix = {};
    invert_with_pivoting(context, order_, values.data(), elements_.data());
  }

  dense_inverse adjoint(const Context& context) const {
    dense_inverse result;
    result.order_ = order_;
    result.elements_ = {persistent(context), elements_.size()};
    set_elements(context, lay_out<row_major>(result.elements_.data(), order_, order_, order_),
                 adjoint_element<V>{elements_.data(), order_});
    return result;
  }

  void apply(const Context& context, const V* b, V* x) const {
    for_each_warp(context, order_, multiply_dense_row<V>{elements_.data(), b, x, order_});
  }

  void apply_interleaved(const Context& context, std::size_t width, const V* b, V* x) const {
    using dense = dense_elements<const V*>;
    set_elements(context, lay_out<row_major>(x, order_, width, width),
                 row_times_column<V, dense, dense>{{elements_.data(), order_, order_, order_, 1},
                                                   {b, order_, width, width, 1}});
  }

 private:
  std::size_t order_ = 0;
  plan_array<V, Context> elements_;
};

CUSP_NAMESPACE_END
