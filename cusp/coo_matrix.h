/// \file
/// The coordinate format: a row, a column and a value for each entry.
#pragma once

#include <cusp/detail/matrix/row_arrays.h>

CUSP_NAMESPACE_BEGIN

template <class IndexType, class ValueType, class MemorySpace>
class coo_matrix;

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(detail)

struct entries_descend {
  template <class Row, class Column>
  CUSP_HOST_DEVICE bool operator()(Row row, Row next_row, Column column, Column next_column) const {
    return row > next_row || (row == next_row && column > next_column);
  }
};

/// The arrays and members that coo_matrix and coo_matrix_view share.
template <class Rows, class Columns, class Values, class IndexType, class ValueType,
          class MemorySpace>
class coo_base : public matrix_base<IndexType, ValueType, MemorySpace, coo_format> {
 public:
  using row_indices_array_type = Rows;                              ///< The type of row_indices.
  using column_indices_array_type = Columns;                        ///< The type of column_indices.
  using values_array_type = Values;                                 ///< The type of values.
  using container = coo_matrix<IndexType, ValueType, MemorySpace>;  ///< The owning type.

  Rows row_indices;        ///< The row of each entry, from 0.
  Columns column_indices;  ///< The column of each entry, from 0.
  Values values;           ///< The value of each entry.

  /// Sets the shape and the arrays' sizes. A container fills new elements with zeros.
  /// \throws not_implemented_exception if a view lacks the capacity.
  /// \throws invalid_input_exception if the index type is too narrow.
  void resize(std::size_t rows, std::size_t columns, std::size_t entries) {
    resize_sparse(*this, rows, columns, entries);
  }

  /// Sorts the entries by row, keeping their order within each.
  void sort_by_row() { cusp::sort_by_row(used(row_indices), used(column_indices), used(values)); }

  /// Sorts the entries by row and then by column. Duplicates stay, in their order.
  void sort_by_row_and_column() {
    cusp::sort_by_row_and_column(used(row_indices), used(column_indices), used(values));
  }

  /// Whether the row indices never fall.
  bool is_sorted_by_row() const { return !first_descent(context(), used(row_indices)); }

  /// Whether the row indices never fall, nor the column indices within a row.
  bool is_sorted_by_row_and_column() const {
    const auto rows = used(row_indices);
    const auto columns = used(column_indices);
    return rows.size() < 2 ||
           !find_first(context(), entries_descend{}, all_but_last(rows), all_but_first(rows),
                       all_but_last(columns), all_but_first(columns));
  }

 private:
  static auto context() { return context_beside<coo_base>(default_policy<coo_base>{}); }

  template <class Array>
  auto used(Array& array) const {
    require_arrays("cusp::coo_matrix", *this);
    return array.subarray(0, this->num_entries);
  }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// A COO matrix over arrays that live elsewhere.
template <class Rows, class Columns, class Values, class IndexType = typename Rows::value_type,
          class ValueType = typename Values::value_type,
          class MemorySpace = detail::space_t<Rows, Columns, Values>>
class coo_matrix_view
    : public detail::coo_base<Rows, Columns, Values, IndexType, ValueType, MemorySpace> {
 public:
  using view = coo_matrix_view;                 ///< A view's view is its own type.
  using const_view = coo_matrix_view;           ///< A view's view is its own type.
  using coo_view_type = coo_matrix_view;        ///< A view's view is its own type.
  using const_coo_view_type = coo_matrix_view;  ///< A view's view is its own type.

  /// A view of nothing.
  coo_matrix_view() = default;

  /// A view of three arrays or array views.
  coo_matrix_view(std::size_t rows, std::size_t columns, std::size_t entries, Rows row_indices,
                  Columns column_indices, Values values)
      : coo_matrix_view::coo_base{{rows, columns, entries}, row_indices, column_indices, values} {}

  /// A view of a COO matrix or of another view.
  template <class Matrix, detail::if_viewable<Matrix, coo_format, coo_matrix_view> = 0>
  coo_matrix_view(Matrix&& A)
      : coo_matrix_view(A.num_rows, A.num_cols, A.num_entries, A.row_indices, A.column_indices,
                        A.values) {}
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class IndexArray, class ValueArray>
using coo_view_of = coo_matrix_view<IndexArray, IndexArray, ValueArray>;

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// A sparse matrix in coordinate form. Entries may repeat, and then add up.
///
/// Keep the entries sorted by row. Any order gives right results, but a product then takes a far
/// slower path.
/// \snippet tour_of_data.cpp coo_matrix
template <class IndexType, class ValueType, class MemorySpace>
class coo_matrix
    : public detail::emptied_by_move<
          detail::coo_base<array1d<IndexType, MemorySpace>, array1d<IndexType, MemorySpace>,
                           array1d<ValueType, MemorySpace>, IndexType, ValueType, MemorySpace>> {
  using indices = array1d<IndexType, MemorySpace>;
  using numbers = array1d<ValueType, MemorySpace>;

 public:
  /// A view that can write.
  using view = detail::coo_view_of<typename indices::view, typename numbers::view>;
  /// A read-only view.
  using const_view =
      detail::coo_view_of<typename indices::const_view, typename numbers::const_view>;
  using coo_view_type = view;              ///< A COO view that can write.
  using const_coo_view_type = const_view;  ///< A read-only COO view.

  /// Names this matrix type in another memory space.
  template <class OtherSpace>
  struct rebind {
    using type = coo_matrix<IndexType, ValueType, OtherSpace>;  ///< The matrix in OtherSpace.
  };

  /// 0 x 0.
  coo_matrix() = default;

  /// The given shape, with arrays of zeros.
  coo_matrix(std::size_t rows, std::size_t columns, std::size_t entries) {
    this->resize(rows, columns, entries);
  }

  /// A copy of any matrix; see convert.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  coo_matrix(const Matrix& other) {
    cusp::convert(other, *this);
  }

  /// Copies any matrix; see convert.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  coo_matrix& operator=(const Matrix& other) {
    cusp::convert(other, *this);
    return *this;
  }

  /// Exchanges two matrices without copying an entry.
  void swap(coo_matrix& other) { std::swap(*this, other); }
};

/// A COO view of three arrays or array views.
template <class Rows, class Columns, class Values>
coo_matrix_view<detail::view_t<Rows>, detail::view_t<Columns>, detail::view_t<Values>>
make_coo_matrix_view(std::size_t rows, std::size_t columns, std::size_t entries, Rows&& row_indices,
                     Columns&& column_indices, Values&& values) {
  return {rows, columns, entries, row_indices, column_indices, values};
}

/// A COO view of a matrix or view. That of a `const` matrix is read-only.
template <class Matrix>
auto make_coo_matrix_view(Matrix&& A) {
  using plain = std::decay_t<Matrix>;
  return std::conditional_t<std::is_const_v<std::remove_reference_t<Matrix>>,
                            typename plain::const_coo_view_type, typename plain::coo_view_type>(A);
}

CUSP_NAMESPACE_END

#include <cusp/legacy/includes.h>
