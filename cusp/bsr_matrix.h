/// \file
/// The block sparse row format, for matrices with several unknowns at each node.
#pragma once

#include <cusp/csr_matrix.h>

CUSP_NAMESPACE_BEGIN

template <class IndexType, class ValueType, class MemorySpace>
class bsr_matrix;

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr const char* bsr_name = "cusp::bsr_matrix";

/// The arrays and members that bsr_matrix and bsr_matrix_view share. As in every format,
/// `num_rows`, `num_cols` and `num_entries` count scalars. The arrays are those of cuSPARSE's BSR.
template <class Offsets, class Columns, class Values, class IndexType, class ValueType,
          class MemorySpace>
class bsr_base : public matrix_base<IndexType, ValueType, MemorySpace, bsr_format> {
 public:
  using row_offsets_array_type = Offsets;                           ///< The type of row_offsets.
  using column_indices_array_type = Columns;                        ///< The type of column_indices.
  using values_array_type = Values;                                 ///< The type of values.
  using container = bsr_matrix<IndexType, ValueType, MemorySpace>;  ///< The owning type.

  Offsets row_offsets;     ///< Block row i has blocks row_offsets[i] to row_offsets[i + 1] - 1.
  Columns column_indices;  ///< The block column of each block, from 0, in any order within a row.
  Values values;           ///< The elements of each block, one block after another.
  std::size_t block_size = 1;                   ///< The rows of a block, and its columns.
  block_layout layout = block_layout::by_rows;  ///< How the elements lie within a block.

  /// The number of stored blocks.
  std::size_t num_blocks() const { return this->num_entries / (block_size * block_size); }

  /// Sets the shape in scalars, and the arrays' sizes. A container fills new elements with zeros.
  /// \throws not_implemented_exception if a view lacks the capacity.
  /// \throws invalid_input_exception if `size` does not divide the shape, or the index type is too
  ///         narrow.
  void resize(std::size_t rows, std::size_t columns, std::size_t blocks, std::size_t size) {
    require_block_size(bsr_name, rows, columns, size);
    require_index_range<IndexType>(bsr_name, rows, columns, blocks);
    const std::size_t entries = checked_product(bsr_name, blocks, size * size);
    resize_together(sized(row_offsets, rows / size + 1), sized(column_indices, blocks),
                    sized(values, entries));
    set_shape(*this, rows, columns, entries);
    block_size = size;
  }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// A BSR matrix over arrays that live elsewhere.
template <class Offsets, class Columns, class Values,
          class IndexType = typename Offsets::value_type,
          class ValueType = typename Values::value_type,
          class MemorySpace = detail::space_t<Offsets, Columns, Values>>
class bsr_matrix_view
    : public detail::bsr_base<Offsets, Columns, Values, IndexType, ValueType, MemorySpace> {
 public:
  using view = bsr_matrix_view;        ///< A view's view is its own type.
  using const_view = bsr_matrix_view;  ///< A view's view is its own type.

  /// A view of nothing.
  bsr_matrix_view() = default;

  /// A view of three arrays or array views. `rows` and `columns` count scalars.
  /// \throws invalid_input_exception if `block_size` does not divide them.
  bsr_matrix_view(std::size_t rows, std::size_t columns, std::size_t blocks, std::size_t block_size,
                  Offsets row_offsets, Columns column_indices, Values values,
                  block_layout layout = block_layout::by_rows)
      : bsr_matrix_view::bsr_base{{rows, columns, blocks * block_size * block_size},
                                  row_offsets,
                                  column_indices,
                                  values,
                                  block_size,
                                  layout} {
    detail::require_block_size(detail::bsr_name, rows, columns, block_size);
  }

  /// A view of a BSR matrix or of another view.
  template <class Matrix, detail::if_viewable<Matrix, bsr_format, bsr_matrix_view> = 0>
  bsr_matrix_view(Matrix&& A)
      : bsr_matrix_view::bsr_base{{A.num_rows, A.num_cols, A.num_entries},
                                  A.row_offsets,
                                  A.column_indices,
                                  A.values,
                                  A.block_size,
                                  A.layout} {}
};

/// A sparse matrix of dense square blocks, whose size is chosen at run time. A product with it
/// reads one index for each block, where CSR reads one for each entry. Blocks may repeat, and then
/// add up.
///
/// Every solver and preconditioner takes it. Operations other than products with vectors and dense
/// matrices go through CSR, where each element of a block is an entry, even a zero. An empty
/// bsr_matrix that receives a sum, product or transpose takes the block size of the first operand.
/// \snippet tour_of_data.cpp bsr_matrix
template <class IndexType, class ValueType, class MemorySpace>
class bsr_matrix
    : public detail::emptied_by_move<
          detail::bsr_base<array1d<IndexType, MemorySpace>, array1d<IndexType, MemorySpace>,
                           array1d<ValueType, MemorySpace>, IndexType, ValueType, MemorySpace>> {
  using indices = array1d<IndexType, MemorySpace>;
  using numbers = array1d<ValueType, MemorySpace>;

 public:
  /// A view that can write.
  using view =
      bsr_matrix_view<typename indices::view, typename indices::view, typename numbers::view>;
  /// A read-only view.
  using const_view = bsr_matrix_view<typename indices::const_view, typename indices::const_view,
                                     typename numbers::const_view>;

  /// Names this matrix type in another memory space.
  template <class OtherSpace>
  struct rebind {
    using type = bsr_matrix<IndexType, ValueType, OtherSpace>;  ///< The matrix in OtherSpace.
  };

  /// 0 x 0, with no offsets and a block size of 1.
  bsr_matrix() = default;

  /// The given shape in scalars, with arrays of zeros; see resize.
  bsr_matrix(std::size_t rows, std::size_t columns, std::size_t blocks, std::size_t block_size) {
    this->resize(rows, columns, blocks, block_size);
  }

  /// Any matrix, cut into blocks. A block is stored if it holds an entry, and rows come out sorted.
  /// \throws invalid_input_exception if `block_size` does not divide the matrix's shape.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  bsr_matrix(const Matrix& other, std::size_t block_size,
             block_layout layout = block_layout::by_rows) {
    this->block_size = block_size;
    this->layout = layout;
    if constexpr (detail::has_format<Matrix, bsr_format>) {
      cusp::convert(csr_matrix<IndexType, ValueType, MemorySpace>(other), *this);
    } else {
      cusp::convert(other, *this);
    }
  }

  /// A copy of a BSR matrix or view, with its blocks. Any other matrix gets blocks of size 1.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  bsr_matrix(const Matrix& other) {
    cusp::convert(other, *this);
  }

  /// Copies any matrix. The block size and layout stay, unless that matrix is BSR; see convert.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  bsr_matrix& operator=(const Matrix& other) {
    cusp::convert(other, *this);
    return *this;
  }

  /// Exchanges two matrices without copying an entry.
  void swap(bsr_matrix& other) { std::swap(*this, other); }
};

/// A BSR view of three arrays or array views. `rows` and `columns` count scalars.
/// \throws invalid_input_exception if `block_size` does not divide them.
template <class Offsets, class Columns, class Values>
bsr_matrix_view<detail::view_t<Offsets>, detail::view_t<Columns>, detail::view_t<Values>>
make_bsr_matrix_view(std::size_t rows, std::size_t columns, std::size_t blocks,
                     std::size_t block_size, Offsets&& row_offsets, Columns&& column_indices,
                     Values&& values, block_layout layout = block_layout::by_rows) {
  return {rows, columns, blocks, block_size, row_offsets, column_indices, values, layout};
}

/// A view of a BSR matrix or view. That of a `const` matrix is read-only.
template <class Matrix>
detail::whole_view_t<Matrix> make_bsr_matrix_view(Matrix&& A) {
  return A;
}

CUSP_NAMESPACE_END
