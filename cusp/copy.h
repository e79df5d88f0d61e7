/// \file
/// Copying between arrays or matrices of one format.
#pragma once

#include <cusp/array1d.h>
#include <cusp/system/hooks.h>

CUSP_NAMESPACE_BEGIN
CUSP_DECLARE_HOOK(copy)

namespace detail {

// COO's row indices or CSR's row offsets.
template <class Matrix>
auto& row_array(Matrix& A) {
  if constexpr (has_format<Matrix, csr_format>) {
    return A.row_offsets;
  } else {
    return A.row_indices;
  }
}

template <class Matrix>
void set_shape(Matrix& A, std::size_t rows, std::size_t columns, std::size_t entries) {
  A.num_rows = rows;
  A.num_cols = columns;
  A.num_entries = entries;
}

template <class Policy, class Source, class Target>
void copy_sparse(const any_policy<Policy>& exec, const Source& source, Target& target) {
  // COO does not store its count of entries in an index.
  require_index_range<typename Target::index_type, format_conversion_exception>(
      "cusp::copy", source.num_rows, source.num_cols,
      has_format<Source, csr_format> ? source.num_entries : 0);
  pending_copy rows(row_array(source), row_array(target));
  pending_copy columns(source.column_indices, target.column_indices);
  pending_copy values(source.values, target.values);
  rows.commit(exec);
  columns.commit(exec);
  values.commit(exec);
  set_shape(target, source.num_rows, source.num_cols, source.num_entries);
}

}  // namespace detail

/// Copies an array or matrix to one of the same format, across memory spaces and element types.
/// The target is resized, so a view must have the capacity. A copy between host and GPU waits.
/// \throws not_implemented_exception if a view is too small.
/// \throws format_conversion_exception if the target's index type is too narrow.
/// \code
/// cusp::array1d<int, cusp::device_memory> x(10);
/// cusp::copy(cusp::counting_array<int>(5), x.subarray(5, 5));
/// \endcode
template <class Policy, class Source, class Target>
void copy(const any_policy<Policy>& exec, const Source& source, Target&& target) {
  CUSP_UNLESS_REPLACED(copy, exec, source, target) {
    static_assert(std::is_same_v<detail::format_t<Source>, detail::format_t<Target>>,
                  "cusp::copy needs one format on both sides; cusp::convert takes any two");
    if constexpr (detail::has_format<Source, array1d_format>) {
      detail::pending_copy(source, target).commit(exec);
    } else {
      detail::copy_sparse(exec, source, target);
    }
  }
}

/// Copies an array or matrix to one of the same format, on the default stream.
template <class Source, class Target>
void copy(const Source& source, Target&& target) {
  cusp::copy(detail::default_policy<Source, Target>{}, source, target);
}

CUSP_NAMESPACE_END
