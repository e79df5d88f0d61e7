/// \file
/// The diagonal format, which is the fastest for stencils on regular grids.
#pragma once

#include <cusp/array2d.h>
#include <cusp/convert/detail/coo_presentation.h>

CUSP_NAMESPACE_BEGIN

template <class IndexType, class ValueType, class MemorySpace>
class dia_matrix;

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(detail)

/// The arrays and members that dia_matrix and dia_matrix_view share.
template <class Offsets, class Values, class IndexType, class ValueType, class MemorySpace>
class dia_base : public matrix_base<IndexType, ValueType, MemorySpace, dia_format> {
 public:
  using diagonal_offsets_array_type = Offsets;  ///< The type of diagonal_offsets.
  using values_array_type = Values;             ///< The type of values.
  using container = dia_matrix<IndexType, ValueType, MemorySpace>;  ///< The owning type.

  Offsets diagonal_offsets;  ///< Column minus row, for each stored diagonal.
  Values values;             ///< values(i, d) is entry (i, i + diagonal_offsets[d]).

  /// Sets the shape and the arrays' sizes, with a pitch that is a multiple of `alignment`.
  /// \throws not_implemented_exception if a view lacks the capacity.
  /// \throws invalid_input_exception if the index type is too narrow.
  void resize(std::size_t rows, std::size_t columns, std::size_t entries, std::size_t diagonals,
              std::size_t alignment = 1) {
    require_index_range<IndexType>("cusp::dia_matrix", rows, columns, 0);
    const std::size_t pitch = aligned_pitch(rows, alignment);
    const std::size_t slots = checked_product("cusp::dia_matrix", pitch, diagonals);
    resize_together(sized(diagonal_offsets, diagonals), sized(values.values, slots));
    values.resize(rows, diagonals, pitch);
    set_shape(*this, rows, columns, entries);
  }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// A DIA matrix over arrays that live elsewhere.
template <class Offsets, class Values, class IndexType = typename Offsets::value_type,
          class ValueType = typename Values::value_type,
          class MemorySpace = detail::space_t<Offsets, Values>>
class dia_matrix_view
    : public detail::dia_base<Offsets, Values, IndexType, ValueType, MemorySpace> {
 public:
  using view = dia_matrix_view;                          ///< A view's view is its own type.
  using const_view = dia_matrix_view;                    ///< A view's view is its own type.
  using coo_view_type = detail::coo_presentation<view>;  ///< A COO view that shares the values.
  /// A read-only COO view of the values.
  using const_coo_view_type = detail::coo_presentation<const_view>;

  /// A view of nothing.
  dia_matrix_view() = default;

  /// A view of two arrays or array views.
  dia_matrix_view(std::size_t rows, std::size_t columns, std::size_t entries,
                  Offsets diagonal_offsets, Values values)
      : dia_matrix_view::dia_base{{rows, columns, entries}, diagonal_offsets, values} {}

  /// A view of a matrix in this format, or of another view.
  template <class Matrix, detail::if_viewable<Matrix, dia_format, dia_matrix_view> = 0>
  dia_matrix_view(Matrix&& A)
      : dia_matrix_view(A.num_rows, A.num_cols, A.num_entries, A.diagonal_offsets, A.values) {}
};

/// A sparse matrix that stores whole diagonals and no index for an entry. Slots outside the matrix
/// are ignored, and those that hold zero are no entries.
/// \snippet formats.cpp formats
template <class IndexType, class ValueType, class MemorySpace>
class dia_matrix
    : public detail::emptied_by_move<detail::dia_base<array1d<IndexType, MemorySpace>,
                                                      array2d<ValueType, MemorySpace, column_major>,
                                                      IndexType, ValueType, MemorySpace>> {
  using indices = array1d<IndexType, MemorySpace>;
  using numbers = array2d<ValueType, MemorySpace, column_major>;

 public:
  using view =
      dia_matrix_view<typename indices::view, typename numbers::view>;  ///< A view that can write.
  using const_view = dia_matrix_view<typename indices::const_view,
                                     typename numbers::const_view>;  ///< A read-only view.
  using coo_view_type = detail::coo_presentation<view>;  ///< A COO view that shares the values.
  /// A read-only COO view of the values.
  using const_coo_view_type = detail::coo_presentation<const_view>;

  /// Names this matrix type in another memory space.
  template <class OtherSpace>
  struct rebind {
    using type = dia_matrix<IndexType, ValueType, OtherSpace>;  ///< The matrix in OtherSpace.
  };

  /// 0 x 0.
  dia_matrix() = default;

  /// The given shape, with arrays of zeros and a pitch that is a multiple of `alignment`.
  dia_matrix(std::size_t rows, std::size_t columns, std::size_t entries, std::size_t diagonals,
             std::size_t alignment = detail::default_alignment) {
    this->resize(rows, columns, entries, diagonals, alignment);
  }

  /// A copy of any matrix; see convert.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  dia_matrix(const Matrix& other) {
    cusp::convert(other, *this);
  }

  /// Copies any matrix; see convert.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  dia_matrix& operator=(const Matrix& other) {
    cusp::convert(other, *this);
    return *this;
  }

  /// Exchanges two matrices without copying an entry.
  void swap(dia_matrix& other) { std::swap(*this, other); }
};

/// A view of two arrays or array views.
template <class Offsets, class Values>
dia_matrix_view<detail::whole_view_t<Offsets>, detail::whole_view_t<Values>> make_dia_matrix_view(
    std::size_t rows, std::size_t columns, std::size_t entries, Offsets&& diagonal_offsets,
    Values&& values) {
  return {rows, columns, entries, diagonal_offsets, values};
}

/// A view of a matrix or view in this format. That of a `const` matrix is read-only.
template <class Matrix>
detail::whole_view_t<Matrix> make_dia_matrix_view(Matrix&& A) {
  return A;
}

CUSP_NAMESPACE_END

#include <cusp/legacy/includes.h>
