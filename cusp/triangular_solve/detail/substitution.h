// One triangle of a matrix, ready to be solved with. The CPU takes the rows in their order, on one
// thread; the GPU keeps a copy in the order of the levels.
#pragma once

#include <cusp/optimize/detail/gathered_rows.h>
#include <cusp/triangular_solve/detail/levels.h>

#if CUSP_HAS_KERNELS
#  include <cusp/detail/backend/cuda/substitution.h>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class V>
struct invert_diagonal_step {
  strict_triangle<V> T;
  bool must_be_positive;

  CUSP_HOST_DEVICE first_found operator()(std::size_t row, V& reciprocal) const {
    const V pivot = T.diagonal(static_cast<int>(row));
    reciprocal = V(1) / pivot;
    const bool is_bad =
        !is_finite(pivot) || !is_finite(reciprocal) || (must_be_positive && real_part(pivot) <= 0);
    return is_bad ? first_found{row} : first_found{};
  }
};

template <class V>
struct run_in_order {
  strict_triangle<V> T;
  const int* order;  // The order in which to take the rows, or null for their own.
  CUSP_HOST_DEVICE entry_run<int> operator()(std::size_t p) const {
    return T.run(order == nullptr ? static_cast<int>(p) : order[p]);
  }
  CUSP_HOST_DEVICE std::size_t length(std::size_t p) const {
    return (*this)(p).last - (*this)(p).first;
  }
};

template <class V>
struct run_length_step : run_in_order<V> {
  CUSP_HOST_DEVICE std::size_t operator()(std::size_t p) const { return this->length(p); }
};

template <class V, class Context>
gathered_rows<int, V, Context, false> gather_triangle(const Context& context,
                                                      const strict_triangle<V>& T,
                                                      const int* order) {
  const std::size_t rows = T.A.num_rows;
  const std::size_t entries =
      sum_elements(context, run_length_step<V>{{T, nullptr}}, reads(positions(rows)));
  return {context, persistent(context), T.A, rows, entries, run_in_order<V>{T, order}};
}

struct rows_in_turn {
  static bool has_finished(int) { return true; }
};

// A has a row, sorted rows and no duplicates. `reciprocals` is null for a diagonal of ones. The
// `opposite` triangle, if it is given, may spare an analysis.
template <class V, class Context>
class substitution {
 public:
  substitution() = default;
  template <class Matrix>
  substitution(const Context& context, const Matrix& A, bool is_lower,
               const substitution* = nullptr)
      : is_lower_(is_lower),
        rows_(gather_triangle(context, strict_triangle<V>{used_arrays("", A), is_lower}, nullptr)) {
  }

  void update_values(const Context& context, const raw_rows<int, V>& A) {
    rows_.update_values(context, A);
  }

  // x may be b.
  void solve(const Context&, const V* reciprocals, const V* b, V* x) const {
    const auto T = rows_.arrays();
    for (int step = 0; step < T.num_rows; ++step) {
      const int row = is_lower_ ? step : T.num_rows - 1 - step;
      const V rest = b[row] - sum_of_entries(T, x, times<V>{}, T.rows[row], T.rows[row + 1]);
      x[row] = reciprocals == nullptr ? rest : rest * reciprocals[row];
    }
  }

  // Calls work(row, lanes, flags) for each row of a lower triangle. It may read a row that it needs
  // once flags.has_finished(that row).
  template <class Work>
  void for_each_row(const Context&, Work work) const {
    for (int row = 0; row < rows_.arrays().num_rows; ++row) work(row, one_lane{}, rows_in_turn{});
  }

 private:
  bool is_lower_ = true;
  gathered_rows<int, V, Context, false> rows_;
};

#if CUSP_HAS_KERNELS
template <class V>
class substitution<V, cuda_context> {
 public:
  substitution() = default;
  template <class Matrix>
  substitution(const cuda_context& context, const Matrix& A, bool is_lower,
               const substitution* opposite = nullptr) {
    const strict_triangle<V> T{used_arrays("", A), is_lower};
    if (opposite != nullptr && opposite->is_symmetric_) {
      levels_ = opposite->levels_.reversed(context);
    } else {
      plain_csr<int, V, cuda_context> users;
      transpose_sparse(context, A, users);
      levels_ = {context, T, used_arrays("", users)};
      const auto differ = [&](const auto& a, const auto& b) {
        return find_first(context, ::cuda::std::not_equal_to<>{}, a, b);
      };
      is_symmetric_ = !differ(A.row_offsets, users.row_offsets) &&
                      !differ(A.column_indices, users.column_indices);
    }
    rows_ = gather_triangle(context, T, levels_.order.data());
    const auto place = make_scratch<int>(context, A.num_rows);
    for_each_element(context, scatter_step<int*>{place.data()}, reads(levels_.order),
                     reads(positions(A.num_rows)));
    const auto columns = rows_.columns();
    copy_elements(context, gathered(place, columns), columns);
  }

  void update_values(const cuda_context& context, const raw_rows<int, V>& A) {
    rows_.update_values(context, A);
  }

  void solve(const cuda_context& context, const V* reciprocals, const V* b, V* x) const {
    substitute(context, ordered_triangle<V>{rows_.arrays(), levels_.order.data(), reciprocals},
               levels_.count, b, x);
  }

  template <class Work>
  void for_each_row(const cuda_context& context, Work work) const {
    const auto T = rows_.arrays();
    for_each_row_by_levels(context, levels_, smaller(5, bit_width(T.nnz / T.num_rows)), work);
  }

 private:
  bool is_symmetric_ = false;  // Whether the pattern is symmetric.
  row_levels levels_;
  gathered_rows<int, V, cuda_context, false> rows_;
};
#endif

CUSP_NAMESPACE_END
