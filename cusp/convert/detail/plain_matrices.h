// Bare COO and CSR bundles, which conversions and sparse operations pass through.
#pragma once

#include <cusp/detail/backend/row_offsets.h>
#include <cusp/detail/matrix/sparse_access.h>
#include <cusp/matrix_base.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr const char* convert_name = "cusp::convert";

// The memory space of a context's temporaries.
template <class Context>
using space_in =
    std::conditional_t<std::is_same_v<Context, cpu_context>, host_memory, device_memory>;

template <class I, class V, class Context>
struct plain_coo : matrix_base<I, V, space_in<Context>, coo_format> {
  array1d<I, space_in<Context>> row_indices, column_indices;
  array1d<V, space_in<Context>> values;
};

template <class I, class V, class Context>
struct plain_csr : matrix_base<I, V, space_in<Context>, csr_format> {
  array1d<I, space_in<Context>> row_offsets, column_indices;
  array1d<V, space_in<Context>> values;
};

// COO over any three arrays in a context's memory.
template <class Rows, class Columns, class Values>
struct coo_ranges : matrix_base<value_t<Rows>, value_t<Values>, any_memory, coo_format> {
  Rows row_indices;
  Columns column_indices;
  Values values;
};

template <class Rows, class Columns, class Values>
auto coo_over(std::size_t rows, std::size_t columns, const Rows& row_indices,
              const Columns& column_indices, const Values& values) {
  const std::size_t count = values.size();
  const auto all = [=](const auto& array) { return range{raw_cbegin(array), count}; };
  return coo_ranges<decltype(all(row_indices)), decltype(all(column_indices)),
                    decltype(all(values))>{
      {rows, columns, count}, all(row_indices), all(column_indices), all(values)};
}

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

template <class Offsets>
struct is_bad_offset {
  range<Offsets> offsets;
  std::size_t entries;

  CUSP_HOST_DEVICE bool operator()(std::size_t i) const {
    const auto own = element(offsets.first, i);
    if (i == 0 && own != 0) return true;
    return i + 1 == offsets.size() ? static_cast<std::size_t>(own) != entries
                                   : own > element(offsets.first, i + 1);
  }
};

// Checks the offsets too, because a conversion writes where they say.
template <class Context, class Matrix>
auto checked_offsets(const char* function, const Context& context, const Matrix& A) {
  require_arrays(function, A);
  const auto offsets = prefix(A.row_offsets, A.num_rows == 0 ? 0 : A.num_rows + 1);
  if (offsets.size() != 0 &&
      !find_first(context, is_bad_offset<decltype(offsets.first)>{offsets, A.num_entries},
                  positions(offsets.size())))
    return offsets;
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

// Throws unless a COO or CSR matrix is safe to follow.
template <class Context, class Matrix>
void check_indices(const char* function, const Context& context, const Matrix& A) {
  if constexpr (has_format<Matrix, csr_format>) {
    checked_offsets(function, context, A);
  } else {
    require_arrays(function, A);
    require_indices_below<format_exception>(function, context, "row_indices",
                                            prefix(A.row_indices, A.num_entries), A.num_rows);
  }
  require_indices_below<format_exception>(function, context, "column_indices",
                                          prefix(A.column_indices, A.num_entries), A.num_cols);
}

CUSP_NAMESPACE_END
