// The explicit inverse of a coarsest level, made and applied in the hierarchy's memory.
#pragma once

#include <cusp/convert.h>
#include <cusp/detail/backend/lanes.h>
#include <cusp/detail/backend/plan_array.h>
#include <cusp/precond/amg/detail/operands.h>
#include <cusp/precond/amg/detail/pivoted_inverse.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// One step of Gauss-Jordan elimination without pivoting, for a run of a row. In a semidefinite
// matrix, a pivot that is only rounding error comes from a null space; its unknown is pinned
// instead, which keeps the inverse definite.
//
// A pivot has the errors of all the rows that were eliminated into it. `slopes` measures that: it
// is the derivative of what is left of the matrix, as its diagonal is shifted by the gross one.
template <class V>
struct eliminate_column {
  using Real = real_t<V>;

  const V *from, *diagonal;
  V *to, *slopes;
  int* needs_pivoting;
  unsigned order, run, column;

  CUSP_HOST_DEVICE void operator()(std::size_t index) const {
    const unsigned i = static_cast<unsigned>(index) * run / order;
    const unsigned first = static_cast<unsigned>(index) * run % order;
    const V* const own = from + i * order;
    const V* const pivots = from + column * order;
    const V* const pivot_slopes = slopes + column * order;
    const Real noise = rounding_noise<Real>() * cusp::abs(pivot_slopes[column]);
    const bool is_pinned = cusp::abs(pivots[column]) <= noise;
    if (first == 0 && i >= column &&
        has_grown(i, larger(cusp::abs(own[column]), cusp::abs(pivots[i])), is_pinned ? noise : 0)) {
      *needs_pivoting = 1;
    }
    const V reciprocal = V(1) / (is_pinned ? diagonal[column] : pivots[column]);
    const V factor = i == column ? reciprocal : -own[column] * reciprocal;
    const Real kept = i == column ? 0 : 1;
    for (unsigned j = first; j < first + run; ++j)
      to[i * order + j] = kept * own[j] + factor * pivots[j];
    if (column - first < run) to[i * order + column] = factor;
    if (i <= column) return;
    const V slope_of_factor =
        -(slopes[i * order + column] + factor * pivot_slopes[column]) * reciprocal;
    for (unsigned j = larger(first, column + 1); j < first + run; ++j)
      slopes[i * order + j] += slope_of_factor * pivots[j] + factor * pivot_slopes[j];
  }

  // What is left of a semidefinite matrix has no element above the mean of two of the diagonal's,
  // and nothing but rounding error beside a pinned pivot, which has a `noise`.
  CUSP_HOST_DEVICE bool has_grown(unsigned i, Real size, Real noise) const {
    using ::cuda::std::sqrt;
    const Real own = cusp::abs(diagonal[column]);
    const Real root = noise == 0 ? 32 * sqrt(own) : sqrt(larger(noise, pivot_noise<Real>() * own));
    return size > root * sqrt(cusp::abs(diagonal[i]));
  }
};

template <class V>
struct diagonal_matrix_of {
  const V* diagonal;
  CUSP_HOST_DEVICE V operator()(std::size_t i, std::size_t j) const {
    return i == j ? diagonal[i] : V{};
  }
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

  // A is checked CSR with no zero on its diagonal. galerkin.h says what its `gross` diagonal is.
  template <class Matrix>
  dense_inverse(const Context& context, const Matrix& A, const V* gross)
      : order_(A.num_rows), elements_(persistent(context), order_ * order_) {
    const auto other = make_scratch<V>(context, elements_.size()),
               diagonal = make_scratch<V>(context, order_);
    V *from = order_ % 2 == 0 ? elements_.data() : other.data(),
      *to = order_ % 2 == 0 ? other.data() : elements_.data();
    add_rows(context, A, lay_out<row_major>(from, order_, order_, order_));
    set_elements(context, lay_out<row_major>(diagonal.data(), order_, 1, 1),
                 dense_elements<const V*>{from, order_, 1, order_ + 1, 1});
    const auto slopes = make_scratch<V>(context, elements_.size());
    set_elements(context, lay_out<row_major>(slopes.data(), order_, order_, order_),
                 diagonal_matrix_of<V>{gross});
    const auto needs_pivoting = filled<int>(context, 1, 0);
    const auto order = static_cast<unsigned>(order_),
               run = std::is_same_v<Context, cpu_context> ? order : 1;
    for (unsigned column = 0; column < order; ++column, std::swap(from, to)) {
      for_each_index(context, elements_.size() / run,
                     eliminate_column<V>{from, diagonal.data(), to, slopes.data(),
                                         needs_pivoting.data(), order, run, column});
    }
    if (fetch(context, needs_pivoting.data()) == 0) return;
    add_rows(context, A, lay_out<row_major>(other.data(), order_, order_, order_));
    invert_with_pivoting(context, order_, other.data(), elements_.data());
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
