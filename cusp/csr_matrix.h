/// \file
/// The compressed sparse row format, which is the fastest for most matrices.
#pragma once

#include <cusp/convert/detail/coo_presentation.h>

CUSP_NAMESPACE_BEGIN

template <class IndexType, class ValueType, class MemorySpace>
class csr_matrix;

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(detail)

/// The arrays and members that csr_matrix and csr_matrix_view share.
template <class Offsets, class Columns, class Values, class IndexType, class ValueType,
          class MemorySpace>
class csr_base : public matrix_base<IndexType, ValueType, MemorySpace, csr_format> {
 public:
  using row_offsets_array_type = Offsets;                           ///< The type of row_offsets.
  using column_indices_array_type = Columns;                        ///< The type of column_indices.
  using values_array_type = Values;                                 ///< The type of values.
  using container = csr_matrix<IndexType, ValueType, MemorySpace>;  ///< The owning type.

  Offsets row_offsets;     ///< Row i has entries row_offsets[i] to row_offsets[i + 1] - 1.
  Columns column_indices;  ///< The column of each entry, from 0, in any order within a row.
  Values values;           ///< The value of each entry.

  /// Sets the shape and the arrays' sizes. A container fills new elements with zeros.
  /// \throws not_implemented_exception if a view lacks the capacity.
  /// \throws invalid_input_exception if the index type is too narrow.
  void resize(std::size_t rows, std::size_t columns, std::size_t entries) {
    resize_sparse(*this, rows, columns, entries);
  }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// A CSR matrix over arrays that live elsewhere. A kernel may take it by value.
template <class Offsets, class Columns, class Values,
          class IndexType = typename Offsets::value_type,
          class ValueType = typename Values::value_type,
          class MemorySpace = detail::space_t<Offsets, Columns, Values>>
class csr_matrix_view
    : public detail::csr_base<Offsets, Columns, Values, IndexType, ValueType, MemorySpace> {
 public:
  using view = csr_matrix_view;                          ///< A view's view is its own type.
  using const_view = csr_matrix_view;                    ///< A view's view is its own type.
  using coo_view_type = detail::coo_presentation<view>;  ///< A COO view that shares the values.
  /// A read-only COO view of the values.
  using const_coo_view_type = detail::coo_presentation<const_view>;

  /// A view of nothing.
  csr_matrix_view() = default;

  /// A view of three arrays or array views.
  csr_matrix_view(std::size_t rows, std::size_t columns, std::size_t entries, Offsets row_offsets,
                  Columns column_indices, Values values)
      : csr_matrix_view::csr_base{{rows, columns, entries}, row_offsets, column_indices, values} {}

  /// A view of a CSR matrix or of another view.
  template <class Matrix, detail::if_viewable<Matrix, csr_format, csr_matrix_view> = 0>
  csr_matrix_view(Matrix&& A)
      : csr_matrix_view(A.num_rows, A.num_cols, A.num_entries, A.row_offsets, A.column_indices,
                        A.values) {}
};

/// A sparse matrix in compressed sparse row form. Entries may repeat, and then add up.
/// \snippet tour_of_data.cpp csr_matrix
template <class IndexType, class ValueType, class MemorySpace>
class csr_matrix
    : public detail::emptied_by_move<
          detail::csr_base<array1d<IndexType, MemorySpace>, array1d<IndexType, MemorySpace>,
                           array1d<ValueType, MemorySpace>, IndexType, ValueType, MemorySpace>> {
  using indices = array1d<IndexType, MemorySpace>;
  using numbers = array1d<ValueType, MemorySpace>;

 public:
  /// A view that can write.
  using view =
      csr_matrix_view<typename indices::view, typename indices::view, typename numbers::view>;
  /// A read-only view.
  using const_view = csr_matrix_view<typename indices::const_view, typename indices::const_view,
                                     typename numbers::const_view>;
  using coo_view_type = detail::coo_presentation<view>;  ///< A COO view that shares the values.
  /// A read-only COO view of the values.
  using const_coo_view_type = detail::coo_presentation<const_view>;

  /// Names this matrix type in another memory space.
  template <class OtherSpace>
  struct rebind {
    using type = csr_matrix<IndexType, ValueType, OtherSpace>;  ///< The matrix in OtherSpace.
  };

  /// 0 x 0, with no offsets.
  csr_matrix() = default;

  /// The given shape, with arrays of zeros.
  csr_matrix(std::size_t rows, std::size_t columns, std::size_t entries) {
    this->resize(rows, columns, entries);
  }

  /// A copy of any matrix; see convert.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  csr_matrix(const Matrix& other) {
    cusp::convert(other, *this);
  }

  /// Copies any matrix; see convert.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  csr_matrix& operator=(const Matrix& other) {
    cusp::convert(other, *this);
    return *this;
  }

  /// Exchanges two matrices without copying an entry.
  void swap(csr_matrix& other) { std::swap(*this, other); }
};

/// A CSR view of three arrays or array views.
template <class Offsets, class Columns, class Values>
csr_matrix_view<detail::view_t<Offsets>, detail::view_t<Columns>, detail::view_t<Values>>
make_csr_matrix_view(std::size_t rows, std::size_t columns, std::size_t entries,
                     Offsets&& row_offsets, Columns&& column_indices, Values&& values) {
  return {rows, columns, entries, row_offsets, column_indices, values};
}

/// A view of a CSR matrix or view. That of a `const` matrix is read-only.
template <class Matrix>
detail::whole_view_t<Matrix> make_csr_matrix_view(Matrix&& A) {
  return A;
}

CUSP_NAMESPACE_END

#include <cusp/legacy/includes.h>
