// What ilu0 and ic0 have in common.
#pragma once

#include <cusp/triangular_solve.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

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

// Stores a zero wherever the diagonal has no entry, since elimination may fill it.
template <class Policy, class Matrix>
void complete_diagonal(const char* function, const any_policy<Policy>& exec, Matrix& A) {
  using V = value_t<Matrix>;
  const auto context = context_for<Matrix>(function, exec);
  const std::size_t count = A.num_entries + A.num_rows;
  const auto rows = make_scratch<int>(context, count);
  const auto columns = make_scratch<int>(context, count);
  const auto values = make_scratch<V>(context, count);
  expand_offsets(context, A.row_offsets, prefix(rows, A.num_entries));
  copy_elements(context, prefix(A.column_indices, A.num_entries), columns);
  fill_elements(context, values, V{});
  copy_elements(context, prefix(A.values, A.num_entries), values);
  for (int* indices : {rows.data(), columns.data()}) {
    copy_elements(context, positions(A.num_rows), range{indices + A.num_entries, A.num_rows});
  }
  cusp::assemble(exec, A.num_rows, A.num_cols, rows, columns, values, A);
}

// Gaussian elimination of one row, which drops what falls outside the pattern.
template <class V>
struct eliminate_row {
  // A pivot row is long if it has this many times the entries that are left in the row that needs
  // it.
  static constexpr unsigned long_pivot_row = 32;
  const int *offsets, *columns, *diagonals;
  V* values;

  // The row's `count` entries are at own_columns and own_values.
  CUSP_CALLS_ANYTHING
  template <class Lanes, class Flags>
  CUSP_HOST_DEVICE void eliminate(const int* own_columns, V* own_values, int middle, int count,
                                  Lanes lanes, Flags flags) const {
    struct {
      int first = 0, last = 0;
      V reciprocal{};
    } ahead;  // The lanes look up a pivot row each, and wait for it.
    int awaited = -1;
    for (int k = 0; k < middle; ++k) {
      const int turn = k & (lanes.size - 1);
      if (turn == 0 && k + lanes.member < middle) {
        awaited = own_columns[k + lanes.member];
        ahead.first = diagonals[awaited] + 1;
        ahead.last = offsets[awaited + 1];
      }
      while (lanes.from(awaited, turn) >= 0) {
        if (awaited >= 0 && flags.has_finished(awaited)) {
          ahead.reciprocal = V(1) / values[ahead.first - 1];
          awaited = -1;
        }
        lanes.sync();
      }
      const auto pivot = lanes.from(ahead, turn);
      const V factor = own_values[k] * pivot.reciprocal;
      // Walking the shorter row keeps a dense pivot row from making the time quadratic.
      if (static_cast<int>(static_cast<unsigned>(pivot.last - pivot.first) / long_pivot_row) <=
          count - k) {
        for (int m = pivot.first + lanes.member, at = k + 1; m < pivot.last; m += lanes.size) {
          const int column = columns[m];
          const V change = factor * values[m];
          at = bisect(at, count, [&](int own) { return own_columns[own] < column; });
          if (at < count && own_columns[at] == column) own_values[at] -= change;
        }
      } else {
        for (int at = k + 1 + lanes.member, m = pivot.first; at < count; at += lanes.size) {
          m = bisect(m, pivot.last, [&](int other) { return columns[other] < own_columns[at]; });
          if (m < pivot.last && columns[m] == own_columns[at]) own_values[at] -= factor * values[m];
        }
      }
      lanes.sync();
      if (lanes.member == 0) own_values[k] = factor;
    }
  }

  void operator()(int row, one_lane lanes, rows_in_turn flags) const {
    const int first = offsets[row];
    eliminate(columns + first, values + first, diagonals[row] - first, offsets[row + 1] - first,
              lanes, flags);
  }

#if CUSP_HAS_KERNELS
  // Each step waits for the one before, so the row is held in shared memory if it fits.
  __device__ void operator()(int row, lane_group lanes, row_flags flags) const {
    constexpr int each = 4;
    __shared__ int shared_columns[each * element_threads];
    __shared__ uninitialized_array<V, each * element_threads> shared_values;
    const int first = offsets[row], count = offsets[row + 1] - first,
              middle = diagonals[row] - first;
    if (count > each * lanes.size)
      return eliminate(columns + first, values + first, middle, count, lanes, flags);
    const int base = each * (static_cast<int>(threadIdx.x) - lanes.member);
    for (int k = lanes.member; k < count; k += lanes.size) {
      shared_columns[base + k] = columns[first + k];
      shared_values[base + k] = values[first + k];
    }
    lanes.sync();
    eliminate(shared_columns + base, shared_values.data() + base, middle, count, lanes, flags);
    lanes.sync();
    for (int k = lanes.member; k < count; k += lanes.size)
      values[first + k] = shared_values[base + k];
  }
#endif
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
    const known_pattern pattern = pattern_of(name, context, A);
    if (pattern_.rows != 0) pattern_.require(name, "the matrix", pattern);
    const auto diagonals = make_scratch<int>(context, A.num_rows);
    const auto find_diagonal = [&](real_t<V> shift) {
      const find_diagonal_step<V> step{{used_arrays(name, A), true}, raw_begin(A.values), shift};
      return sum_elements(context, step, reads(positions(A.num_rows)), writes(diagonals));
    };
    const first_found missing = find_diagonal(shift_);
    const auto refuse_missing = [&] {
      fail(name, "row ", missing.position,
           " (counting from 0) has no diagonal entry, so its pivot is zero");
    };
    if (missing) {
      if (IsDefinite) refuse_missing();  // Elimination only lowers a definite matrix's pivots.
      complete_diagonal(name, exec, A);
      find_diagonal(0);
    }
    const strict_triangle<V> T{used_arrays(name, A), true};
    if (pattern_.rows == 0) {
      lower_ = {context, A, true};
      upper_ = {context, A, false, &lower_};
    }

    lower_.for_each_row(
        context, eliminate_row<V>{T.A.rows, T.A.columns, diagonals.data(), raw_begin(A.values)});
    array1d<V, MemorySpace> reciprocals;
    allocate_unfilled(reciprocals, A.num_rows);
    if (const auto bad = sum_elements(context, invert_diagonal_step<V>{T, IsDefinite},
                                      reads(positions(A.num_rows)), writes(reciprocals))) {
      if (bad.position == missing.position) refuse_missing();
      fail(name, "the pivot of row ", bad.position, " (counting from 0) is ",
           fetch_element(context, A.values, fetch_element(context, diagonals, bad.position)),
           IsDefinite ? "; if the matrix is positive definite, try a larger shift" : "");
    }
    lower_.update_values(context, T.A);
    upper_.update_values(context, T.A);
    pattern_ = pattern;
    factors_.swap(A);
    reciprocals_.swap(reciprocals);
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

CUSP_NAMESPACE_END
