/// \file
/// Checks that a matrix's arrays follow the rules of its format.
#pragma once

#include <cusp/convert.h>

#include <ostream>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr const char* verify_name = "invalid matrix";

inline void require_count(const char* what, std::size_t found, std::size_t expected) {
  if (found != expected) fail(verify_name, what, " is ", found, " and should be ", expected);
}

template <class Slots>
struct count_slots_step {
  Slots slots;

  // The slots in use, and those of them that are out of range.
  CUSP_HOST_DEVICE two_sums<std::size_t, std::size_t> operator()(std::size_t k) const {
    const std::int64_t column = slots.column(k % slots.values.rows, k / slots.values.rows);
    if (column == -1) return {};
    return {1, static_cast<std::size_t>(column) >= slots.num_cols ? 1U : 0U};
  }
};

template <class Matrix>
void verify(const Matrix& A) {
  [[maybe_unused]] const auto context = context_beside<Matrix>(default_policy<Matrix>{});
  if constexpr (has_format<Matrix, coo_format> || has_format<Matrix, csr_format>) {
    require_count("column_indices.size()", A.column_indices.size(), A.num_entries);
    require_count("values.size()", A.values.size(), A.num_entries);
    check_indices(verify_name, context, A);
    if constexpr (has_format<Matrix, coo_format>) {
      require_count("row_indices.size()", A.row_indices.size(), A.num_entries);
      if (const auto descent = first_descent(context, A.row_indices))
        fail(verify_name, "row_indices falls after entry ", descent.position);
    } else if (A.num_rows != 0 || !A.row_offsets.empty()) {
      require_count("row_offsets.size()", A.row_offsets.size(), A.num_rows + 1);
    }
  } else if constexpr (has_format<Matrix, bsr_format>) {
    const auto pattern = block_pattern(verify_name, A);
    require_count("column_indices.size()", A.column_indices.size(), pattern.num_entries);
    require_count("values.size()", A.values.size(), A.num_entries);
    if (A.num_rows != 0 || !A.row_offsets.empty())
      require_count("row_offsets.size()", A.row_offsets.size(), pattern.num_rows + 1);
    check_indices(verify_name, context, pattern);
  } else if constexpr (has_format<Matrix, hyb_format>) {
    require_count("ell.num_rows", A.ell.num_rows, A.num_rows);
    require_count("ell.num_cols", A.ell.num_cols, A.num_cols);
    require_count("coo.num_rows", A.coo.num_rows, A.num_rows);
    require_count("coo.num_cols", A.coo.num_cols, A.num_cols);
    require_count("num_entries", A.num_entries, A.ell.num_entries + A.coo.num_entries);
    verify(A.ell);
    verify(A.coo);
  } else if constexpr (has_format<Matrix, ell_format>) {
    const auto slots = slots_of(verify_name, A);
    const auto counts = sum_elements(context, count_slots_step<decltype(slots)>{slots},
                                     reads(positions(A.num_rows * slots.width())));
    require_count("the number of column indices out of range", counts.second, 0);
    require_count("num_entries", A.num_entries, counts.first);
  } else if constexpr (has_format<Matrix, array2d_format>) {
    require_count("num_entries", A.num_entries, A.num_rows * A.num_cols);
    require_count("values.size()", A.values.size(), A.num_entries);
  } else if constexpr (has_format<Matrix, permutation_format>) {
    require_count("permutation.size()", A.permutation.size(), A.num_rows);
    const auto sorted = scratch_copy<value_t<Matrix>>(context, A.permutation);
    cusp::sort(default_policy<Matrix>{}, make_array1d_view(sorted.begin(), sorted.end()));
    if (const auto gap = find_first(context, ::cuda::std::not_equal_to<value_t<Matrix>>{}, sorted,
                                    positions(A.num_rows))) {
      fail(verify_name, "the permutation misses or repeats an index near ", gap.position);
    }
  } else {
    slots_of(verify_name, A);
  }
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// Checks array sizes, index ranges, the order of COO's rows and CSR's offsets, and the count of
/// entries. Duplicates are valid; a padded array2d is not.
/// \throws format_exception with the reason.
template <class Matrix>
void assert_is_valid_matrix(const Matrix& A) {
  try {
    detail::verify(A);
  } catch (const invalid_input_exception& error) {
    throw format_exception(error.what());
  }
}

/// Whether assert_is_valid_matrix passes. If not, the reason is written to `out`.
template <class Matrix, class Stream>
bool is_valid_matrix(const Matrix& A, Stream& out) {
  try {
    cusp::assert_is_valid_matrix(A);
    return true;
  } catch (const format_exception& error) {
    out << error.what();
    return false;
  }
}

/// Whether assert_is_valid_matrix passes.
template <class Matrix>
bool is_valid_matrix(const Matrix& A) {
  std::ostringstream unread;
  return cusp::is_valid_matrix(A, unread);
}

/// \throws invalid_input_exception unless all the arrays have one size.
template <class First, class... Others>
void assert_same_dimensions(const First& first, const Others&... others) {
  (detail::require_same_size("cusp::assert_same_dimensions", first, others), ...);
}

CUSP_NAMESPACE_END
