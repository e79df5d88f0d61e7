/// \file
/// Copying between arrays or matrices of one format.
#pragma once

#include <cusp/detail/array/dense_access.h>
#include <cusp/detail/backend/hooks.h>

CUSP_DECLARE_HOOK(copy)

CUSP_NAMESPACE_BEGIN_IN(detail)

// COO's row indices, or the row offsets of CSR and BSR.
template <class Matrix>
auto& row_array(Matrix& A) {
  if constexpr (has_format<Matrix, csr_format> || has_format<Matrix, bsr_format>) {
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

template <class From, class To>
void take_block_shape(const From& from, To& to) {
  to.block_size = from.block_size;
  to.layout = from.layout;
}

// An array2d inside a sparse matrix, with its pitch and padding.
template <class From, class To>
struct pending_slots {
  pending_slots(const From& source, To& target)
      : from(source), to(target), values(source.values, target.values) {
    static_assert(is_row_major<From> == is_row_major<To>, "the slots must have one orientation");
  }

  template <class Policy>
  void commit(const any_policy<Policy>& exec) {
    values.commit(exec);
    set_shape(to, from.num_rows, from.num_cols, from.num_entries);
    to.pitch = from.pitch;
  }

  const From& from;
  To& to;
  pending_copy<decltype(From::values), decltype(To::values)> values;
};

// Calls next(copies...) with the pending copies of a matrix's arrays, and then sets its shape.
template <class Source, class Target, class Next>
void copy_arrays(const Source& from, Target& to, Next next) {
  using I = typename Target::index_type;
  // Only CSR and BSR store a count of entries or blocks in an index.
  require_index_range<I, format_conversion_exception>(
      "cusp::copy", from.num_rows, from.num_cols,
      has_format<Source, csr_format> ? from.num_entries : 0);
  if constexpr (has_format<Source, bsr_format>)
    require_index_range<I, format_conversion_exception>("cusp::copy", 0, 0,
                                                        from.column_indices.size());
  // Padding and offsets below the diagonal are negative, which a wider type must keep.
  if constexpr (has_format<Source, dia_format> || has_format<Source, ell_format>) {
    using Old = typename Source::index_type;
    static_assert(std::is_signed_v<Old> || sizeof(Old) >= sizeof(I),
                  "use cusp::convert to widen an unsigned index");
  }
  if constexpr (has_format<Source, hyb_format>) {
    copy_arrays(from.ell, to.ell, [&](auto&&... ell) {
      copy_arrays(from.coo, to.coo, [&](auto&&... coo) { next(ell..., coo...); });
    });
  } else if constexpr (has_format<Source, ell_format>) {
    next(pending_slots(from.column_indices, to.column_indices),
         pending_slots(from.values, to.values));
  } else if constexpr (has_format<Source, dia_format>) {
    next(pending_copy(from.diagonal_offsets, to.diagonal_offsets),
         pending_slots(from.values, to.values));
  } else if constexpr (has_format<Source, permutation_format>) {
    next(pending_copy(from.permutation, to.permutation));
  } else {
    next(pending_copy(row_array(from), row_array(to)),
         pending_copy(from.column_indices, to.column_indices),
         pending_copy(from.values, to.values));
  }
  if constexpr (has_format<Source, bsr_format>) take_block_shape(from, to);
  set_shape(to, from.num_rows, from.num_cols, from.num_entries);
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// Copies an array or matrix to one of the same format, across memory spaces and element types.
/// The target is resized, so a view must have the capacity. A copy between host and GPU waits.
/// Dense matrices may differ in orientation, and the target keeps its pitch if its shape stays.
/// \throws not_implemented_exception if a view is too small.
/// \throws format_conversion_exception if the target's index type is too narrow, or a value is too
///         large for its value type. That check waits for the stream.
/// \snippet tour_of_data.cpp copy
template <class Policy, class Source, class Target>
void copy(const any_policy<Policy>& exec, const Source& source, Target&& target) {
  CUSP_UNLESS_REPLACED(copy, exec, source, target) {
    static_assert(std::is_same_v<detail::format_t<Source>, detail::format_t<Target>>,
                  "cusp::copy needs one format on both sides; cusp::convert takes any two");
    if constexpr (detail::has_format<Source, array1d_format>) {
      detail::require_elements_fit<Target>("cusp::copy", exec, source);
      detail::pending_copy(source, target).commit(exec);
    } else if constexpr (detail::has_format<Source, array2d_format>) {
      detail::copy_dense(exec, source, target);
    } else {
      detail::require_copy_fits<Target>("cusp::copy", exec, source);
      detail::copy_arrays(source, target, [&](auto&&... copies) { (copies.commit(exec), ...); });
    }
  }
}

/// Copies an array or matrix to one of the same format, on the default stream.
template <class Source, class Target>
void copy(const Source& source, Target&& target) {
  cusp::copy(detail::default_policy<Source, Target>{}, source, target);
}

CUSP_NAMESPACE_END
