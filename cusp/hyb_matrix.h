/// \file
/// The hybrid format: ELL for the start of each row, and COO for the rest of the long ones.
#pragma once

#include <cusp/convert/detail/coo_presentation.h>
#include <cusp/ell_matrix.h>

CUSP_NAMESPACE_BEGIN

template <class IndexType, class ValueType, class MemorySpace>
class hyb_matrix;

// ell_matrix.h brings this file before it gets to its own classes.
template <class IndexType, class ValueType, class MemorySpace>
class ell_matrix;

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(detail)

/// The arrays and members that hyb_matrix and hyb_matrix_view share.
template <class Ell, class Coo, class IndexType, class ValueType, class MemorySpace>
class hyb_base : public matrix_base<IndexType, ValueType, MemorySpace, hyb_format> {
 public:
  using ell_matrix_type = Ell;                                      ///< The type of ell.
  using coo_matrix_type = Coo;                                      ///< The type of coo.
  using container = hyb_matrix<IndexType, ValueType, MemorySpace>;  ///< The owning type.

  Ell ell;  ///< The regular part, with the whole matrix's shape.
  Coo coo;  ///< The other entries, with the whole matrix's shape.

  /// Resizes both parts.
  void resize(std::size_t rows, std::size_t columns, std::size_t ell_entries,
              std::size_t coo_entries, std::size_t width,
              std::size_t alignment = detail::default_alignment) {
    ensure_capacity(coo.row_indices, coo_entries);
    ensure_capacity(coo.column_indices, coo_entries);
    ensure_capacity(coo.values, coo_entries);
    ell.resize(rows, columns, ell_entries, width, alignment);
    coo.resize(rows, columns, coo_entries);
    set_shape(*this, rows, columns, ell_entries + coo_entries);
  }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// A HYB matrix over arrays that live elsewhere.
template <class Ell, class Coo, class IndexType = typename Ell::index_type,
          class ValueType = typename Coo::value_type, class MemorySpace = detail::space_t<Ell, Coo>>
class hyb_matrix_view : public detail::hyb_base<Ell, Coo, IndexType, ValueType, MemorySpace> {
 public:
  using view = hyb_matrix_view;                          ///< A view's view is its own type.
  using const_view = hyb_matrix_view;                    ///< A view's view is its own type.
  using coo_view_type = detail::coo_presentation<view>;  ///< A COO view that shares the values.
  /// A read-only COO view of the values.
  using const_coo_view_type = detail::coo_presentation<const_view>;

  /// A view of nothing.
  hyb_matrix_view() = default;

  /// A view of two parts of one shape.
  hyb_matrix_view(Ell ell, Coo coo)
      : hyb_matrix_view::hyb_base{
            {ell.num_rows, ell.num_cols, ell.num_entries + coo.num_entries}, ell, coo} {}

  /// A view of a matrix in this format, or of another view.
  template <class Matrix, detail::if_viewable<Matrix, hyb_format, hyb_matrix_view> = 0>
  hyb_matrix_view(Matrix&& A) : hyb_matrix_view(A.ell, A.coo) {}
};

/// A sparse matrix that is the sum of an ELL and a COO part. Any matrix converts to it.
/// \snippet formats.cpp formats
template <class IndexType, class ValueType, class MemorySpace>
class hyb_matrix
    : public detail::emptied_by_move<detail::hyb_base<ell_matrix<IndexType, ValueType, MemorySpace>,
                                                      coo_matrix<IndexType, ValueType, MemorySpace>,
                                                      IndexType, ValueType, MemorySpace>> {
  using regular = ell_matrix<IndexType, ValueType, MemorySpace>;
  using irregular = coo_matrix<IndexType, ValueType, MemorySpace>;

 public:
  using view = hyb_matrix_view<typename regular::view,
                               typename irregular::view>;  ///< A view that can write.
  using const_view = hyb_matrix_view<typename regular::const_view,
                                     typename irregular::const_view>;  ///< A read-only view.
  using coo_view_type = detail::coo_presentation<view>;  ///< A COO view that shares the values.
  /// A read-only COO view of the values.
  using const_coo_view_type = detail::coo_presentation<const_view>;

  /// Names this matrix type in another memory space.
  template <class OtherSpace>
  struct rebind {
    using type = hyb_matrix<IndexType, ValueType, OtherSpace>;  ///< The matrix in OtherSpace.
  };

  /// 0 x 0.
  hyb_matrix() = default;

  /// The given shape, with arrays of zeros.
  hyb_matrix(std::size_t rows, std::size_t columns, std::size_t ell_entries,
             std::size_t coo_entries, std::size_t width,
             std::size_t alignment = detail::default_alignment) {
    this->resize(rows, columns, ell_entries, coo_entries, width, alignment);
  }

  /// A copy of any matrix; see convert.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  hyb_matrix(const Matrix& other) {
    cusp::convert(other, *this);
  }

  /// Copies any matrix; see convert.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  hyb_matrix& operator=(const Matrix& other) {
    cusp::convert(other, *this);
    return *this;
  }

  /// Exchanges two matrices without copying an entry.
  void swap(hyb_matrix& other) { std::swap(*this, other); }
};

CUSP_NAMESPACE_END

#include <cusp/legacy/includes.h>
