/// \file
/// The base of every matrix, matrix view and operator.
#pragma once

#include <cusp/detail/emptied_by_move.h>
#include <cusp/detail/fail.h>
#include <cusp/format.h>
#include <cusp/memory.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

/// A shape and the types that describe a matrix. Programs may change the shape directly.
template <class IndexType, class ValueType, class MemorySpace, class Format>
class matrix_base {
 public:
  using index_type = IndexType;      ///< The type of stored indices.
  using value_type = ValueType;      ///< The type of the entries.
  using memory_space = MemorySpace;  ///< Where the arrays live.
  using format = Format;             ///< The format's tag.

  std::size_t num_rows = 0;     ///< The number of rows.
  std::size_t num_cols = 0;     ///< The number of columns.
  std::size_t num_entries = 0;  ///< The number of stored entries.

  /// 0 x 0.
  matrix_base() = default;

  /// The given shape.
  CUSP_HOST_DEVICE matrix_base(std::size_t rows, std::size_t columns, std::size_t entries = 0)
      : num_rows(rows), num_cols(columns), num_entries(entries) {}

  /// The shape of another matrix.
  template <class Matrix, class = decltype(std::declval<const Matrix&>().num_entries)>
  matrix_base(const Matrix& other)
      : matrix_base(other.num_rows, other.num_cols, other.num_entries) {}

  /// Sets the shape.
  void resize(std::size_t rows, std::size_t columns, std::size_t entries) {
    *this = matrix_base(rows, columns, entries);
  }

  /// Exchanges shapes.
  void swap(matrix_base& other) { std::swap(*this, other); }
};

// A program's own operator may be nothing but a call operator.
template <class Operator, class = void>
constexpr bool has_shape = false;
template <class Operator>
inline constexpr bool
    has_shape<Operator, std::void_t<decltype(std::declval<Operator>().num_rows),
                                    decltype(std::declval<Operator>().num_cols)>> = true;

template <class Matrix>
void require_square(const char* function, const Matrix& A) {
  if (A.num_rows != A.num_cols)
    fail(function, "the matrix must be square, but is ", A.num_rows, " x ", A.num_cols);
}

// Anything that converts to a matrix: the library's matrices, arrays and views.
template <class T, class = void>
constexpr bool is_convertible_matrix = false;
template <class T>
inline constexpr bool is_convertible_matrix<T, std::void_t<typename T::format>> =
    has_format<T, known_format>;

template <class T>
using if_matrix = std::enable_if_t<is_convertible_matrix<T>, int>;

// Enables a view's constructor from a container or view of its own format.
template <class Matrix, class Format, class View>
using if_viewable =
    std::enable_if_t<has_format<Matrix, Format> && !std::is_same_v<std::decay_t<Matrix>, View>,
                     int>;

template <class Matrix>
using whole_view_t = std::conditional_t<std::is_const_v<std::remove_reference_t<Matrix>>,
                                        typename std::decay_t<Matrix>::const_view,
                                        typename std::decay_t<Matrix>::view>;

CUSP_NAMESPACE_END
