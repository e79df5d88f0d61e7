// The inverse of a small dense matrix by Gauss-Jordan exchanges with complete pivoting.
#pragma once

#include <cusp/blas/detail/steps.h>
#include <cusp/detail/array/dense_access.h>

#include <vector>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Beside a pivot of 1, a smaller one is taken for rounding error.
template <class Real>
CUSP_HOST_DEVICE constexpr Real pivot_noise() {
  return static_cast<Real>(sizeof(Real) == sizeof(float) ? 1e-5 : 1e-11);
}

// The reciprocal of each row's largest modulus, after the columns have had their weights, if any.
template <class V>
struct weight_of_line {
  dense_elements<const V*> A;
  const real_t<V>* other_weights;

  CUSP_HOST_DEVICE real_t<V> operator()(std::ptrdiff_t i) const {
    real_t<V> largest = 0;
    for (std::size_t j = 0; j < A.columns; ++j) {
      largest =
          larger(largest, cusp::abs(A(i, j)) * (other_weights == nullptr ? 1 : other_weights[j]));
    }
    return largest == 0 ? 0 : 1 / largest;
  }
};

template <class V>
struct weighted_modulus {
  dense_elements<const V*> A;
  const real_t<V>*row_weights, *column_weights;

  CUSP_HOST_DEVICE real_t<V> operator()(std::ptrdiff_t k) const {
    const std::size_t i = k / A.columns, j = k % A.columns;
    return cusp::abs(A(i, j)) * row_weights[i] * column_weights[j];
  }
};

// From y = A x to the tableau in which y[row] and x[column] have changed places.
template <class V>
struct exchanged_tableau {
  dense_elements<const V*> A;
  std::size_t row, column;

  CUSP_HOST_DEVICE V operator()(std::size_t i, std::size_t j) const {
    const V factor = (i == row ? V(1) : A(i, column)) / A(row, column);
    if (j == column) return factor;
    return (i == row ? V{} : A(i, j)) - factor * A(row, j);
  }
};

// Element (i, j) is that of x[i]'s row and y[j]'s column; -1 marks one that has none.
template <class V>
struct inverse_in_tableau {
  dense_elements<const V*> tableau;
  const int *row_of_unknown, *column_of_equation;

  CUSP_HOST_DEVICE V operator()(std::size_t i, std::size_t j) const {
    if (row_of_unknown[i] < 0 || column_of_equation[j] < 0) return {};
    return tableau(row_of_unknown[i], column_of_equation[j]);
  }
};

// Both arrays are by rows, and `matrix` is overwritten. If it is singular, the unknowns that find
// no pivot are set to zero, which still solves a consistent system.
template <class V, class Context>
void invert_with_pivoting(const Context& context, std::size_t order, V* matrix, V* inverse) {
  using Real = real_t<V>;
  const auto square = [&](auto* first) { return lay_out<row_major>(first, order, order, order); };
  const auto other = make_scratch<V>(context, order * order);
  V* from = matrix;
  V* to = other.data();
  const auto tableau = [&] { return square(static_cast<const V*>(from)); };
  const auto row_weights =
      scratch_copy<Real>(context, tabulated(order, weight_of_line<V>{tableau(), nullptr}));
  const auto column_weights = scratch_copy<Real>(
      context, tabulated(order, weight_of_line<V>{tableau().transposed(), row_weights.data()}));
  std::vector<int> places(2 * order, -1);
  for (std::size_t step = 0; step < order; ++step) {
    const weighted_modulus<V> size{tableau(), row_weights.data(), column_weights.data()};
    const auto pivot = sum_elements(context, largest_step{}, reads(positions(order * order)),
                                    reads(tabulated(order * order, size)));
    if (pivot.modulus <= pivot_noise<Real>()) break;
    const std::size_t row = pivot.position / order;
    const std::size_t column = pivot.position % order;
    places[column] = static_cast<int>(row);
    places[order + row] = static_cast<int>(column);
    set_elements(context, square(to), exchanged_tableau<V>{tableau(), row, column});
    std::swap(from, to);
    fill_elements(context, range{row_weights.data() + row, 1}, 0);
    fill_elements(context, range{column_weights.data() + column, 1}, 0);
  }
  const auto sent = make_scratch<int>(context, places.size());
  context.transfer(sent.data(), places.data(), places.size() * sizeof(int));
  set_elements(context, square(inverse),
               inverse_in_tableau<V>{tableau(), sent.data(), sent.data() + order});
}

CUSP_NAMESPACE_END
