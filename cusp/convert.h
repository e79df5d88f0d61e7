/// \file
/// Conversion between formats, memory spaces and element types.
#pragma once

#include <cusp/copy.h>
#include <cusp/detail/matrix_base.h>
#include <cusp/detail/row_offsets.h>
#include <cusp/detail/sparse_access.h>
#include <cusp/sort.h>

CUSP_NAMESPACE_BEGIN
CUSP_DECLARE_HOOK(convert)

namespace detail {

constexpr const char* convert_name = "cusp::convert";

// A COO or CSR target whose arrays are ready to be written.
template <class Matrix>
struct pending_sparse {
  static constexpr bool is_csr = has_format<Matrix, csr_format>;

  pending_sparse(Matrix& target, std::size_t num_rows, std::size_t num_cols, std::size_t entries)
      : shape(checked(num_rows, num_cols, entries)),
        target(target),
        rows(row_array(target), is_csr ? num_rows + 1 : entries),
        columns(target.column_indices, entries),
        values(target.values, entries) {}

  void commit() {
    rows.commit();
    columns.commit();
    values.commit();
    set_shape(target, shape.num_rows, shape.num_cols, shape.num_entries);
  }

  static matrix_base<int, int, any_memory, known_format> checked(std::size_t rows,
                                                                 std::size_t columns,
                                                                 std::size_t entries) {
    require_index_range<typename Matrix::index_type, format_conversion_exception>(
        convert_name, rows, columns, is_csr ? entries : 0);
    return {rows, columns, entries};
  }

  matrix_base<int, int, any_memory, known_format> shape;
  Matrix& target;
  pending_array<std::remove_reference_t<decltype(row_array(std::declval<Matrix&>()))>> rows;
  pending_array<decltype(Matrix::column_indices)> columns;
  pending_array<decltype(Matrix::values)> values;
};

// Checks the offsets too, because a conversion writes where they say.
template <class Context, class Matrix>
auto checked_offsets(const char* function, const Context& context, const Matrix& A) {
  require_arrays(function, A);
  const auto offsets = prefix(A.row_offsets, A.num_rows == 0 ? 0 : A.num_rows + 1);
  const std::size_t last = last_offset(context, offsets);
  if (last != A.num_entries) {
    fail<format_exception>(function, "row_offsets ends at ", last, " but num_entries is ",
                           A.num_entries);
  }
  if (offsets.size() != 0 && fetch_element(context, offsets, 0) != 0) {
    fail<format_exception>(function, "row_offsets does not start at 0");
  }
  if (const auto descent = first_descent(context, offsets)) {
    fail<format_exception>(function, "row_offsets falls after row ", descent.position);
  }
  return offsets;
}

template <class Context, class Source, class Target>
void convert_in(const Context& context, const Source& source, Target& target, csr_format,
                coo_format) {
  const auto offsets = checked_offsets(convert_name, context, source);
  pending_sparse result(target, source.num_rows, source.num_cols, source.num_entries);
  expand_offsets(context, offsets, result.rows.elements());
  copy_elements(context, prefix(source.column_indices, source.num_entries),
                result.columns.elements());
  copy_elements(context, prefix(source.values, source.num_entries), result.values.elements());
  result.commit();
}

template <class Context, class Source, class Target>
void convert_in(const Context& context, const Source& source, Target& target, coo_format,
                csr_format) {
  require_arrays(convert_name, source);
  const auto rows = prefix(source.row_indices, source.num_entries);
  const auto columns = prefix(source.column_indices, source.num_entries);
  const auto values = prefix(source.values, source.num_entries);
  require_indices_below<format_exception>(convert_name, context, "row_indices", rows,
                                          source.num_rows);
  require_indices_below<format_exception>(convert_name, context, "column_indices", columns,
                                          source.num_cols);

  pending_sparse result(target, source.num_rows, source.num_cols, source.num_entries);
  const auto store = [&](const auto& sorted_rows, const auto& its_columns, const auto& its_values) {
    compress_indices(context, sorted_rows, result.rows.elements());
    copy_elements(context, its_columns, result.columns.elements());
    copy_elements(context, its_values, result.values.elements());
  };
  if (first_descent(context, rows)) {
    const auto own_rows = scratch_copy<value_t<decltype(rows)>>(context, rows);
    const auto own_columns = scratch_copy<value_t<decltype(columns)>>(context, columns);
    const auto own_values = scratch_copy<value_t<Source>>(context, values);
    sort_entries(convert_name, context, false, own_rows, own_columns, own_values);
    store(own_rows, own_columns, own_values);
  } else {
    store(rows, columns, values);
  }
  result.commit();
}

}  // namespace detail

/// Converts a matrix to any format, memory space, index type and value type. Constructors and
/// assignment call this. Entries keep their order within a row; duplicates and stored zeros stay.
///
/// The work is done in the source's memory space, and waits for its stream to check the source.
/// \throws format_exception if the source's arrays do not describe a matrix.
/// \throws format_conversion_exception if the target's index type is too narrow.
/// \code
/// cusp::coo_matrix<int, float, cusp::host_memory> A = ...;
/// cusp::csr_matrix<long, double, cusp::device_memory> B;
/// cusp::convert(A, B);
/// \endcode
template <class Policy, class Source, class Target>
void convert(const any_policy<Policy>& exec, const Source& source, Target&& target) {
  CUSP_UNLESS_REPLACED(convert, exec, source, target) {
    using namespace detail;
    if constexpr (std::is_same_v<format_t<Source>, format_t<Target>>) {
      cusp::copy(exec, source, target);
    } else if constexpr ((is_on_gpu<Source> && is_on_host<Target>) ||
                         (is_on_host<Source> && is_on_gpu<Target>)) {
      typename std::decay_t<Target>::container::template rebind<space_t<Source>>::type nearby;
      convert_in(context_beside<Source>(exec), source, nearby, format_t<Source>{},
                 format_t<Target>{});
      cusp::copy(exec, nearby, target);
    } else {
      convert_in(context_for<Source, Target>(convert_name, exec), source, target,
                 format_t<Source>{}, format_t<Target>{});
    }
  }
}

/// Converts a matrix to any format, memory space and types, on the default stream.
template <class Source, class Target>
void convert(const Source& source, Target&& target) {
  cusp::convert(detail::default_policy<Source, Target>{}, source, target);
}

CUSP_NAMESPACE_END
