/// \file
/// What ilu0 and ic0 have in common.
#pragma once

#include <cusp/triangular_solve.h>

CUSP_NAMESPACE_BEGIN
namespace detail {

template <class V>
struct find_diagonal_step {
  strict_triangle<V> T;
  V* values;
  real_t<V> shift;

  CUSP_HOST_DEVICE first_found operator()(std::size_t i, int& place) const {
    place = T.middle(static_cast<int>(i));
    if (!T.has_diagonal_at(static_cast<int>(i), place)) return {i};
    values[place] *= 1 + shift;
    return {};
  }
};

// Gaussian elimination of one row, which drops what falls outside the pattern.
template <class V>
struct eliminate_row {
  const int *offsets, *columns, *diagonals;
  V* values;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(int row, Lanes lanes) const {
    const int last = offsets[row + 1];
    for (int k = offsets[row] + lanes.member; k < diagonals[row]; k += lanes.size) {
      const int first = diagonals[columns[k]], end = offsets[columns[k] + 1];
      lanes.touch(columns + first, columns + end), lanes.touch(values + first, values + end);
    }
    for (int k = offsets[row], middle = diagonals[row]; k < middle; ++k) {
      const int pivot = diagonals[columns[k]], pivot_last = offsets[columns[k] + 1];
      const V factor = values[k] / values[pivot];
      for (int m = pivot + 1 + lanes.member, at = k + 1; m < pivot_last; m += lanes.size) {
        const int column = columns[m];
        at = bisect(at, last, [&](int own) { return columns[own] < column; });
        if (at < last && columns[at] == column) values[at] -= factor * values[m];
      }
      lanes.sync();
      if (lanes.member == 0) values[k] = factor;
    }
  }
};

/// L U = A on A's pattern, where L has ones on its diagonal.
template <class Derived, class ValueType, class MemorySpace, bool IsDefinite>
class incomplete_factors : public stored_operator<Derived, ValueType, MemorySpace> {
 public:
  /// L below the diagonal, and U on and above it.
  const csr_matrix<int, ValueType, MemorySpace>& factors() const { return factors_; }

 protected:
  real_t<ValueType> shift_ = 0;  ///< The diagonal is multiplied by 1 + this first.

 private:
  friend typename incomplete_factors::stored_operator;
  using V = ValueType;
  using context_type = context_in<MemorySpace>;

  template <class Policy, class Matrix>
  void rebuild(const any_policy<Policy>& exec, const Matrix& given) {
    const char* const name = Derived::name;
    if (given.num_rows == 0) return;
    const auto context = context_for<Derived>(name, exec);
    auto A = canonical_copy<V, MemorySpace>(name, exec, given);
    const strict_triangle<V> T{used_arrays(name, A), true};
    const known_pattern pattern = pattern_of(name, context, A);
    if (pattern_.rows != 0) pattern_.require(name, "the matrix", pattern);
    const auto diagonals = make_scratch<int>(context, A.num_rows);
    if (const auto missing =
            sum_elements(context, find_diagonal_step<V>{T, raw_begin(A.values), shift_},
                         reads(positions(A.num_rows)), writes(diagonals))) {
      fail(name, "row ", missing.position,
           " (counting from 0) has no diagonal entry, so its pivot is zero");
    }
    if (pattern_.rows == 0) lower_ = {context, A, true}, upper_ = {context, A, false, &lower_};

    lower_.for_each_row(
        context, eliminate_row<V>{T.A.rows, T.A.columns, diagonals.data(), raw_begin(A.values)});
    array1d<V, MemorySpace> reciprocals;
    allocate_unfilled(reciprocals, A.num_rows);
    if (const auto bad = sum_elements(context, invert_diagonal_step<V>{T, IsDefinite},
                                      reads(positions(A.num_rows)), writes(reciprocals))) {
      fail(name, "the pivot of row ", bad.position, " (counting from 0) is ",
           fetch_element(context, A.values, fetch_element(context, diagonals, bad.position)),
           IsDefinite ? "; if the matrix is positive definite, try a larger shift" : "");
    }
    lower_.update_values(context, T.A), upper_.update_values(context, T.A);
    pattern_ = pattern;
    factors_.swap(A), reciprocals_.swap(reciprocals);
  }

  void apply(const context_type& context, const V* b, V* x) const {
    lower_.solve(context, nullptr, b, x);
    upper_.solve(context, raw_cbegin(reciprocals_), x, x);
  }

  known_pattern pattern_;
  csr_matrix<int, V, MemorySpace> factors_;
  array1d<V, MemorySpace> reciprocals_;
  substitution<V, context_type> lower_, upper_;
};

}  // namespace detail
CUSP_NAMESPACE_END
