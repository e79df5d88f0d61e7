/// \file
/// The ELLPACK format, for matrices whose rows are of like length.
#pragma once

#include <cusp/array2d.h>
#include <cusp/convert/detail/coo_presentation.h>

CUSP_NAMESPACE_BEGIN

template <class IndexType, class ValueType, class MemorySpace>
class ell_matrix;

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(detail)

/// The arrays and members that ell_matrix and ell_matrix_view share.
template <class Columns, class Values, class IndexType, class ValueType, class MemorySpace>
class ell_base : public matrix_base<IndexType, ValueType, MemorySpace, ell_format> {
 public:
  using column_indices_array_type = Columns;                        ///< The type of column_indices.
  using values_array_type = Values;                                 ///< The type of values.
  using container = ell_matrix<IndexType, ValueType, MemorySpace>;  ///< The owning type.

  /// The column of an unused slot.
  static constexpr IndexType invalid_index = static_cast<IndexType>(-1);

  Columns column_indices;  ///< The column of slot (i, s), or invalid_index.
  Values values;           ///< The value of slot (i, s).

  /// Sets the shape and the arrays' sizes, with a pitch that is a multiple of `alignment`.
  /// \throws not_implemented_exception if a view lacks the capacity.
  /// \throws invalid_input_exception if the index type is too narrow.
  void resize(std::size_t rows, std::size_t columns, std::size_t entries, std::size_t width,
              std::size_t alignment = 1) {
    require_index_range<IndexType>("cusp::ell_matrix", rows, columns, 0);
    const std::size_t pitch = aligned_pitch(rows, alignment);
    const std::size_t slots = checked_product("cusp::ell_matrix", pitch, width);
    resize_together(sized(column_indices.values, slots), sized(values.values, slots));
    column_indices.resize(rows, width, pitch);
    values.resize(rows, width, pitch);
    set_shape(*this, rows, columns, entries);
  }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// An ELL matrix over arrays that live elsewhere.
template <class Columns, class Values, class IndexType = typename Columns::value_type,
          class ValueType = typename Values::value_type,
          class MemorySpace = detail::space_t<Columns, Values>>
class ell_matrix_view
    : public detail::ell_base<Columns, Values, IndexType, ValueType, MemorySpace> {
 public:
  using view = ell_matrix_view;                          ///< A view's view is its own type.
  using const_view = ell_matrix_view;                    ///< A view's view is its own type.
  using coo_view_type = detail::coo_presentation<view>;  ///< A COO view that shares the values.
  /// A read-only COO view of the values.
  using const_coo_view_type = detail::coo_presentation<const_view>;

  /// A view of nothing.
  ell_matrix_view() = default;

  /// A view of two arrays or array views.
  ell_matrix_view(std::size_t rows, std::size_t columns, std::size_t entries,
                  Columns column_indices, Values values)
      : ell_matrix_view::ell_base{{rows, columns, entries}, column_indices, values} {}

  /// A view of a matrix in this format, or of another view.
  template <class Matrix, detail::if_viewable<Matrix, ell_format, ell_matrix_view> = 0>
  ell_matrix_view(Matrix&& A)
      : ell_matrix_view(A.num_rows, A.num_cols, A.num_entries, A.column_indices, A.values) {}
};

/// A sparse matrix with the same number of slots in each row. Unused slots may be anywhere.
/// \snippet formats.cpp formats
template <class IndexType, class ValueType, class MemorySpace>
class ell_matrix
    : public detail::emptied_by_move<detail::ell_base<array2d<IndexType, MemorySpace, column_major>,
                                                      array2d<ValueType, MemorySpace, column_major>,
                                                      IndexType, ValueType, MemorySpace>> {
  using indices = array2d<IndexType, MemorySpace, column_major>;
  using numbers = array2d<ValueType, MemorySpace, column_major>;

 public:
  using view =
      ell_matrix_view<typename indices::view, typename numbers::view>;  ///< A view that can write.
  using const_view = ell_matrix_view<typename indices::const_view,
                                     typename numbers::const_view>;  ///< A read-only view.
  using coo_view_type = detail::coo_presentation<view>;  ///< A COO view that shares the values.
  /// A read-only COO view of the values.
  using const_coo_view_type = detail::coo_presentation<const_view>;

  /// Names this matrix type in another memory space.
  template <class OtherSpace>
  struct rebind {
    using type = ell_matrix<IndexType, ValueType, OtherSpace>;  ///< The matrix in OtherSpace.
  };

  /// 0 x 0.
  ell_matrix() = default;

  /// The given shape, with arrays of zeros and a pitch that is a multiple of `alignment`.
  ell_matrix(std::size_t rows, std::size_t columns, std::size_t entries, std::size_t width,
             std::size_t alignment = detail::default_alignment) {
    this->resize(rows, columns, entries, width, alignment);
  }

  /// A copy of any matrix; see convert.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  ell_matrix(const Matrix& other) {
    cusp::convert(other, *this);
  }

  /// Copies any matrix; see convert.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  ell_matrix& operator=(const Matrix& other) {
    cusp::convert(other, *this);
    return *this;
  }

  /// Exchanges two matrices without copying an entry.
  void swap(ell_matrix& other) { std::swap(*this, other); }
};

/// A view of two arrays or array views.
template <class Columns, class Values>
ell_matrix_view<detail::whole_view_t<Columns>, detail::whole_view_t<Values>> make_ell_matrix_view(
    std::size_t rows, std::size_t columns, std::size_t entries, Columns&& column_indices,
    Values&& values) {
  return {rows, columns, entries, column_indices, values};
}

/// A view of a matrix or view in this format. That of a `const` matrix is read-only.
template <class Matrix>
detail::whole_view_t<Matrix> make_ell_matrix_view(Matrix&& A) {
  return A;
}

CUSP_NAMESPACE_END

#include <cusp/legacy/includes.h>
