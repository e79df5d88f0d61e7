/// \file
/// Pieces of format conversions that programs use by themselves.
#pragma once

#include <cusp/convert.h>
#include <cusp/detail/matrix/optimized_access.h>
#include <cusp/detail/matrix/safe_indices.h>

CUSP_DECLARE_HOOK(offsets_to_indices)
CUSP_DECLARE_HOOK(indices_to_offsets)
CUSP_DECLARE_HOOK(extract_diagonal)
CUSP_DECLARE_HOOK(count_diagonals)
CUSP_DECLARE_HOOK(compute_max_entries_per_row)
CUSP_DECLARE_HOOK(compute_optimal_entries_per_row)

CUSP_NAMESPACE_BEGIN_IN(detail)

// Entry k's value if it is on the diagonal, and zero if not. In CSR that needs no search: the entry
// must lie in the row that has its column's number.
template <class Arrays, bool IsCsr>
struct diagonal_value {
  Arrays A;

  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE typename Arrays::value_type operator()(std::ptrdiff_t position) const {
    const auto k = static_cast<typename Arrays::index>(position);
    const auto column = static_cast<typename Arrays::index>(element(A.columns, k));
    const bool is_diagonal =
        IsCsr ? column < A.num_rows && A.row_at(column) <= k && k < A.row_at(column + 1)
              : A.row_at(k) == column;
    return is_diagonal ? element(A.values, k) : typename Arrays::value_type{};
  }
};

// Row sums of the masked matrix, so it is as balanced and repeatable as a product.
template <class Context, class Matrix, class Diagonal>
void sum_diagonal(const Context& context, const Matrix& A, Diagonal diagonal) {
  const char* const function = "cusp::extract_diagonal";
  constexpr bool is_csr = has_format<Matrix, csr_format>;
  using V = value_t<Matrix>;
  const auto plain = kernel_arrays(function, A);
  using mask = diagonal_value<std::decay_t<decltype(plain)>, is_csr>;
  const auto masked = kernel_arrays(function, A, tabulated(plain.nnz, mask{plain}).begin());
  const auto sums = make_scratch<V>(context, A.num_rows);
  if (diagonal.size() == 0) return;
  sum_rows<is_csr>(context, masked, repeating_iterator<V>(V(1)), sums);
  require_values_fit<value_t<Diagonal>>(function, context, sums);
  copy_elements(context, prefix(sums, diagonal.size()), diagonal);
}

template <class Rows, class Visit>
struct visit_with_row {
  Rows rows;
  Visit visit;
  CUSP_HOST_DEVICE void operator()(std::size_t k) const {
    visit(static_cast<std::size_t>(element(rows, k)), k);
  }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// Expands row offsets to one row index for each entry. `indices` already has that size.
/// \throws invalid_input_exception if the last offset differs from it.
template <class Policy, class Offsets, class Indices>
void offsets_to_indices(const any_policy<Policy>& exec, const Offsets& offsets, Indices&& indices) {
  CUSP_UNLESS_REPLACED(offsets_to_indices, exec, offsets, indices) {
    const char* const function = "cusp::offsets_to_indices";
    const auto context = detail::context_for<Offsets, Indices>(function, exec);
    const std::size_t entries = detail::last_offset(context, offsets);
    if (entries != indices.size()) {
      detail::fail(function, "the offsets end at ", entries, " but there are ", indices.size(),
                   " indices");
    }
    detail::expand_offsets(context, offsets, indices);
  }
}

/// Compresses sorted row indices to offsets. `offsets` already has one element more than there are
/// rows. The check of the indices waits for the stream.
/// \throws invalid_input_exception if they are unsorted or name a row past the offsets.
template <class Policy, class Indices, class Offsets>
void indices_to_offsets(const any_policy<Policy>& exec, const Indices& indices, Offsets&& offsets) {
  CUSP_UNLESS_REPLACED(indices_to_offsets, exec, indices, offsets) {
    const char* const function = "cusp::indices_to_offsets";
    const auto context = detail::context_for<Indices, Offsets>(function, exec);
    const std::size_t rows = detail::larger<std::size_t>(offsets.size(), 1) - 1;
    detail::require_index_range<detail::value_t<Offsets>>(function, 0, 0, indices.size());
    detail::require_indices_below(function, context, "indices", indices, rows);
    if (const auto descent = detail::first_descent(context, indices)) {
      detail::fail(function, "the indices must be sorted, but fall after position ",
                   descent.position);
    }
    detail::compress_indices(context, indices, offsets);
  }
}

/// Copies the diagonal of a sparse matrix to `diagonal`, which is resized to the smaller dimension.
/// Duplicates add up, and a missing entry gives 0. It waits for the stream.
/// \throws format_exception if an index is out of range.
template <class Policy, class Matrix, class Diagonal>
void extract_diagonal(const any_policy<Policy>& exec, const Matrix& A, Diagonal&& diagonal) {
  CUSP_UNLESS_REPLACED(extract_diagonal, exec, A, diagonal) {
    static_assert(
        detail::has_format<Matrix, sparse_format> || detail::has_format<Matrix, optimized_format>,
        "cusp::extract_diagonal needs a sparse matrix");
    const char* const function = "cusp::extract_diagonal";
    const auto context = detail::context_for<Matrix, Diagonal>(function, exec);
    detail::pending_array result(diagonal, detail::smaller(A.num_rows, A.num_cols));
    if constexpr (detail::has_format<Matrix, coo_format> ||
                  detail::has_format<Matrix, csr_format>) {
      detail::require_safe_indices(function, context, A);
      detail::sum_diagonal(context, A, result.elements());
    } else if constexpr (detail::has_format<Matrix, optimized_format>) {
      const auto& kept = detail::optimized_access::diagonal(A);
      detail::require_values_fit<detail::value_t<Diagonal>>(function, context, kept);
      detail::copy_elements(context, kept, result.elements());
    } else {
      detail::sum_diagonal(context, detail::as_csr(function, context, A), result.elements());
    }
    result.commit();
  }
}

/// The number of diagonals that hold an entry.
/// \throws invalid_input_exception if the sizes differ or an index is out of range.
template <class Policy, class Rows, class Columns>
std::size_t count_diagonals(const any_policy<Policy>& exec, std::size_t num_rows,
                            std::size_t num_cols, const Rows& rows, const Columns& columns) {
  CUSP_UNLESS_REPLACED(count_diagonals, exec, num_rows, num_cols, rows, columns) {
    using namespace detail;
    const char* const function = "cusp::count_diagonals";
    const auto context = context_for<Rows, Columns>(function, exec);
    require_same_size(function, rows, columns);
    require_indices_below(function, context, "rows", rows, num_rows);
    require_indices_below(function, context, "columns", columns, num_cols);
    const auto visit_all = [&](auto mark) {
      for_each_index(
          context, rows.size(),
          visit_with_row<decltype(raw_cbegin(rows)), decltype(mark)>{raw_cbegin(rows), mark});
    };
    return occupied_diagonals(context, num_rows, num_cols, columns, visit_all).size() - 1;
  }
}

/// The length of the longest row.
template <class Policy, class Offsets>
std::size_t compute_max_entries_per_row(const any_policy<Policy>& exec, const Offsets& offsets) {
  CUSP_UNLESS_REPLACED(compute_max_entries_per_row, exec, offsets) {
    return detail::longest_row(
        detail::context_for<Offsets>("cusp::compute_max_entries_per_row", exec), offsets);
  }
}

/// The width of HYB's ELL part: the least for which m, the number of longer rows, is below
/// `breakeven_threshold`, or `relative_speed` times m is below the number of rows.
template <class Policy, class Offsets>
std::size_t compute_optimal_entries_per_row(const any_policy<Policy>& exec, const Offsets& offsets,
                                            float relative_speed = 3,
                                            std::size_t breakeven_threshold = 4096) {
  CUSP_UNLESS_REPLACED(compute_optimal_entries_per_row, exec, offsets, relative_speed,
                       breakeven_threshold) {
    return detail::best_ell_width(
        detail::context_for<Offsets>("cusp::compute_optimal_entries_per_row", exec), offsets,
        relative_speed, breakeven_threshold);
  }
}

/// The number of diagonals that hold an entry, counted where the arrays are.
template <class Rows, class Columns>
std::size_t count_diagonals(std::size_t num_rows, std::size_t num_cols, const Rows& rows,
                            const Columns& columns) {
  return cusp::count_diagonals(detail::default_policy<Rows, Columns>{}, num_rows, num_cols, rows,
                               columns);
}

/// The length of the longest row, found where the offsets are.
template <class Offsets>
std::size_t compute_max_entries_per_row(const Offsets& offsets) {
  return cusp::compute_max_entries_per_row(detail::default_policy<Offsets>{}, offsets);
}

/// The width of HYB's ELL part, found where the offsets are.
template <class Offsets, std::enable_if_t<!detail::is_policy<Offsets>, int> = 0>
std::size_t compute_optimal_entries_per_row(const Offsets& offsets, float relative_speed = 3,
                                            std::size_t breakeven_threshold = 4096) {
  return cusp::compute_optimal_entries_per_row(detail::default_policy<Offsets>{}, offsets,
                                               relative_speed, breakeven_threshold);
}

/// Expands row offsets to row indices, where the arrays are.
template <class Offsets, class Indices>
void offsets_to_indices(const Offsets& offsets, Indices&& indices) {
  cusp::offsets_to_indices(detail::default_policy<Offsets, Indices>{}, offsets, indices);
}

/// Compresses sorted row indices to offsets, where the arrays are.
template <class Indices, class Offsets>
void indices_to_offsets(const Indices& indices, Offsets&& offsets) {
  cusp::indices_to_offsets(detail::default_policy<Indices, Offsets>{}, indices, offsets);
}

/// Copies the diagonal of a sparse matrix, where it is.
template <class Matrix, class Diagonal>
void extract_diagonal(const Matrix& A, Diagonal&& diagonal) {
  cusp::extract_diagonal(detail::default_policy<Matrix, Diagonal>{}, A, diagonal);
}

CUSP_NAMESPACE_END
