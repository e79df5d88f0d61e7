// Checks in one pass that a product may follow a matrix's indices. It asks less than check_indices
// does: a CSR view of some of a matrix's rows has offsets that do not start at 0.
#pragma once

#include <cusp/convert/detail/plain_matrices.h>
#include <cusp/convert/detail/slots.h>
#include <cusp/detail/matrix/block_access.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct index_survey {
  first_found bad_row;  // A row offset of CSR, or a row index of COO.
  first_found bad_column;
  std::size_t longest_row = 0;

  CUSP_HOST_DEVICE index_survey operator+(const index_survey& other) const {
    return {bad_row + other.bad_row, bad_column + other.bad_column,
            larger(longest_row, other.longest_row)};
  }
};

template <class Arrays, bool IsCsr>
struct find_bad_indices_step {
  Arrays A;
  std::size_t num_cols;

  CUSP_HOST_DEVICE index_survey operator()(std::size_t i) const {
    const auto at = [](auto array, std::size_t k) {
      return static_cast<std::size_t>(element(array, k));  // A negative index becomes huge.
    };
    const auto rows = static_cast<std::size_t>(A.num_rows);
    const auto nnz = static_cast<std::size_t>(A.nnz);
    index_survey found;
    bool is_entry = i < nnz;
    if constexpr (IsCsr) {
      if (i < rows) found.longest_row = at(A.rows, i + 1) - at(A.rows, i);
      if (i < rows && (found.longest_row > nnz || at(A.rows, i + 1) > nnz || at(A.rows, i) > nnz))
        found.bad_row = {i};
      is_entry = is_entry && i >= at(A.rows, 0) && i < at(A.rows, rows);
    } else if (is_entry && at(A.rows, i) >= rows) {
      found.bad_row = {i};
    }
    if (is_entry && at(A.columns, i) >= num_cols) found.bad_column = {i};
    return found;
  }
};

template <class Slots>
struct is_bad_slot {
  Slots slots;

  CUSP_HOST_DEVICE bool operator()(std::size_t k) const {
    const std::int64_t column = slots.column(k % slots.values.rows, k / slots.values.rows);
    return column != -1 && static_cast<std::size_t>(column) >= slots.num_cols;
  }
};

// It waits for the stream. Operators, and formats whose indices cannot be wrong, pass at once.
// For CSR it returns the length of the longest row, which the same pass finds.
template <class Context, class Matrix>
std::size_t require_safe_indices([[maybe_unused]] const char* function,
                                 [[maybe_unused]] const Context& context,
                                 [[maybe_unused]] const Matrix& A) {
  std::size_t longest_row = 0;
  if constexpr (has_format<Matrix, csr_format> || has_format<Matrix, coo_format>) {
    constexpr bool is_csr = has_format<Matrix, csr_format>;
    if (A.num_rows == 0 || A.num_cols == 0) return 0;
    auto arrays = kernel_arrays(function, A);
    const auto [row, entry, longest] =
        sum_elements(context, find_bad_indices_step<decltype(arrays), is_csr>{arrays, A.num_cols},
                     reads(positions(larger(arrays.num_rows, arrays.nnz))));
    if (row && is_csr) {
      fail<format_exception>(function, "row_offsets falls, or leaves the arrays, at row ",
                             row.position);
    }
    if (row)
      fail_outside<format_exception>(function, context, "row_indices", row_array(A), row.position,
                                     A.num_rows);
    if (entry)
      fail_outside<format_exception>(function, context, "column_indices", A.column_indices,
                                     entry.position, A.num_cols);
    longest_row = longest;
  } else if constexpr (has_format<Matrix, bsr_format>) {
    require_safe_indices(function, context, block_pattern(function, A));
  } else if constexpr (has_format<Matrix, hyb_format>) {
    require_safe_indices(function, context, A.ell);
    require_safe_indices(function, context, A.coo);
  } else if constexpr (has_format<Matrix, ell_format>) {
    auto slots = slots_of(function, A);
    if (const auto bad = find_first(context, is_bad_slot<decltype(slots)>{slots},
                                    positions(A.num_rows * slots.width()))) {
      fail<format_exception>(function, "column_indices(", bad.position % A.num_rows, ", ",
                             bad.position / A.num_rows, ") is outside [0, ", A.num_cols, ")");
    }
  } else if constexpr (has_format<Matrix, permutation_format>) {
    require_indices_below<format_exception>(function, context, "permutation", A.permutation,
                                            A.num_cols);
  }
  return longest_row;
}

CUSP_NAMESPACE_END
