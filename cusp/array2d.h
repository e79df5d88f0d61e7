/// \file
/// The dense matrix type and its view.
#pragma once

#include <cusp/detail/array/dense_access.h>
#include <cusp/iterator/strided_iterator.h>
#include <cusp/matrix_base.h>

CUSP_NAMESPACE_BEGIN

template <class ValueType, class MemorySpace, class Orientation = row_major>
class array2d;
template <class ArrayView, class Orientation = row_major>
class array2d_view;

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(detail)

/// The members that array2d and array2d_view share.
template <class Values, class Orientation>
class array2d_base : public matrix_base<int, value_t<Values>, space_t<Values>, array2d_format> {
  static constexpr bool by_rows = std::is_same_v<Orientation, row_major>;

  template <class View, bool IsAdjacent>
  using line = std::conditional_t<
      IsAdjacent, View, array1d_view<typename strided_iterator<typename View::iterator>::iterator>>;
  using writable = typename Values::view;
  using readable = typename Values::const_view;

 public:
  using orientation = Orientation;   ///< row_major or column_major.
  using values_array_type = Values;  ///< The type of values.
  using container = array2d<value_t<Values>, space_t<Values>, Orientation>;  ///< The owning type.
  using view = array2d_view<writable, Orientation>;        ///< A view that can write.
  using const_view = array2d_view<readable, Orientation>;  ///< A read-only view.
  using row_view = line<writable, by_rows>;                ///< The type of row().
  using column_view = line<writable, !by_rows>;            ///< The type of column().
  using const_row_view = line<readable, by_rows>;          ///< The type of a const row().
  using const_column_view = line<readable, !by_rows>;      ///< The type of a const column().
  /// The type of T().
  using transpose_const_view_type =
      array2d_view<readable, std::conditional_t<by_rows, column_major, row_major>>;

  std::size_t pitch = 0;  ///< The distance from one row to the next, or column if column-major.
  Values values;          ///< The elements, with any padding.

  /// \name Element (i, j), and a row or column without its padding
  /// \{
  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE decltype(auto) operator()(std::size_t i, std::size_t j) {
    return values[by_rows ? i * pitch + j : j * pitch + i];
  }
  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE decltype(auto) operator()(std::size_t i, std::size_t j) const {
    return values[by_rows ? i * pitch + j : j * pitch + i];
  }
  row_view row(std::size_t i) {
    return cut<by_rows>(writable(values), i, this->num_rows, this->num_cols);
  }
  const_row_view row(std::size_t i) const {
    return cut<by_rows>(readable(values), i, this->num_rows, this->num_cols);
  }
  column_view column(std::size_t j) {
    return cut<!by_rows>(writable(values), j, this->num_cols, this->num_rows);
  }
  const_column_view column(std::size_t j) const {
    return cut<!by_rows>(readable(values), j, this->num_cols, this->num_rows);
  }
  /// \}

  /// The transpose, as a view of the same storage.
  transpose_const_view_type T() const { return {this->num_cols, this->num_rows, pitch, values}; }

  /// Sets the shape, with no padding unless the shape is unchanged. No element moves.
  void resize(std::size_t rows, std::size_t columns) {
    if (rows != this->num_rows || columns != this->num_cols)
      resize(rows, columns, by_rows ? columns : rows);
  }

  /// Sets the shape and the pitch. No element moves.
  /// \throws invalid_input_exception if the pitch is shorter than a row, or column if column-major.
  /// \throws not_implemented_exception if a view lacks the capacity.
  void resize(std::size_t rows, std::size_t columns, std::size_t new_pitch) {
    if (new_pitch < (by_rows ? columns : rows)) {
      fail("cusp::array2d", "pitch ", new_pitch, " is too short for ", rows, " x ", columns);
    }
    values.resize(checked_product("cusp::array2d", new_pitch, by_rows ? rows : columns));
    array2d_base::matrix_base::resize(rows, columns, rows * columns);
    pitch = new_pitch;
  }

 private:
  template <bool IsAdjacent, class View>
  line<View, IsAdjacent> cut(View all, std::size_t index, std::size_t lines,
                             std::size_t length) const {
    if (index >= lines)
      fail("cusp::array2d", "there is no row or column ", index, " among ", lines);
    if constexpr (IsAdjacent) {
      return all.subarray(length == 0 ? 0 : index * pitch, length);
    } else {
      const auto first =
          strided_iterator(all.begin() + (length == 0 ? 0 : index), all.end(), pitch).begin();
      return {first, first + length};
    }
  }
};

template <class A, class B>
struct elements_differ {
  A a;
  B b;
  CUSP_HOST_DEVICE bool operator()(std::size_t k) const {
    return a(k / a.columns, k % a.columns) != b(k / a.columns, k % a.columns);
  }
};

template <class A, class B>
using if_both_dense =
    std::enable_if_t<has_format<A, array2d_format> && has_format<B, array2d_format>, int>;

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// A dense matrix over an array that lives elsewhere.
template <class ArrayView, class Orientation>
class array2d_view : public detail::array2d_base<ArrayView, Orientation> {
 public:
  /// A view of nothing.
  array2d_view() = default;

  /// A view of an array or array view.
  array2d_view(std::size_t rows, std::size_t columns, std::size_t pitch, ArrayView values)
      : array2d_view::array2d_base{{rows, columns, rows * columns}, pitch, values} {}

  /// A view of a dense matrix, or of another view, with the same orientation.
  template <class Matrix, detail::if_viewable<Matrix, array2d_format, array2d_view> = 0>
  array2d_view(Matrix&& A) : array2d_view(A.num_rows, A.num_cols, A.pitch, A.values) {
    static_assert(std::is_same_v<typename std::decay_t<Matrix>::orientation, Orientation>,
                  "a view keeps its matrix's orientation");
  }
};

/// A dense matrix that owns its elements.
/// \snippet tour_of_data.cpp array2d
template <class ValueType, class MemorySpace, class Orientation>
class array2d : public detail::emptied_by_move<
                    detail::array2d_base<array1d<ValueType, MemorySpace>, Orientation>> {
 public:
  /// Names this matrix type in another memory space.
  template <class OtherSpace>
  struct rebind {
    using type = array2d<ValueType, OtherSpace, Orientation>;  ///< The matrix in OtherSpace.
  };

  /// 0 x 0.
  array2d() = default;
  /// A matrix of zeros.
  array2d(std::size_t rows, std::size_t columns) { this->resize(rows, columns); }
  /// A matrix of one value.
  array2d(std::size_t rows, std::size_t columns, const ValueType& value)
      : array2d(rows, columns, value, std::is_same_v<Orientation, row_major> ? columns : rows) {}
  /// A matrix of one value, with the given pitch.
  array2d(std::size_t rows, std::size_t columns, const ValueType& value, std::size_t pitch) {
    this->resize(rows, columns, pitch);
    this->values.assign(this->values.size(), value);
  }

  /// A copy, with the same pitch.
  array2d(const array2d&) = default;

  /// Takes the elements and the pitch, and leaves a 0 x 0 matrix.
  array2d(array2d&&) noexcept = default;

  /// Takes the elements and the pitch, and leaves a 0 x 0 matrix.
  array2d& operator=(array2d&&) noexcept = default;

  /// Copies the elements. The pitch stays if the shape does, and is otherwise the source's.
  array2d& operator=(const array2d& other) {
    if (this->num_rows == other.num_rows && this->num_cols == other.num_cols &&
        this->num_entries != 0 && this->pitch != other.pitch) {
      detail::copy_dense(MemorySpace{}, other, *this);
    } else {
      array2d::emptied_by_move::operator=(other);
    }
    return *this;
  }

  /// A copy of any matrix, or of a vector as one column.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  array2d(const Matrix& other) {
    *this = other;
  }

  /// Copies any matrix, or a vector as one column.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  array2d& operator=(const Matrix& other) {
    if constexpr (detail::has_format<Matrix, dense_format>) {
      detail::copy_dense(detail::default_policy<array2d>{}, other, *this);
    } else {
      convert(other, *this);  // The other matrix's header declares this convert.
    }
    return *this;
  }

  /// Exchanges two matrices without copying an element.
  void swap(array2d& other) { std::swap(*this, other); }
};

/// A dense view of an array or array view.
template <class Array, class Orientation>
auto make_array2d_view(std::size_t rows, std::size_t columns, std::size_t pitch, Array&& values,
                       Orientation) {
  return array2d_view<array1d_view<decltype(values.begin())>, Orientation>(rows, columns, pitch,
                                                                           values);
}

/// A view of a dense matrix or view. That of a `const` matrix is read-only.
template <class Matrix>
detail::whole_view_t<Matrix> make_array2d_view(Matrix&& A) {
  return A;
}

/// Whether two dense matrices have the same shape and elements, whatever their layouts and spaces.
template <class A, class B, detail::if_both_dense<A, B> = 0>
bool operator==(const A& a, const B& b) {
  if (a.num_rows != b.num_rows || a.num_cols != b.num_cols) return false;
  if constexpr (detail::crosses_spaces<A, B>) {
    return a == array2d<detail::value_t<B>, detail::space_t<A>>(b);
  } else {
    const auto left = detail::elements_of("cusp::array2d", a);
    const auto right = detail::elements_of("cusp::array2d", b);
    return !detail::find_first(
        detail::context_beside<A, B>(detail::default_policy<A, B>{}),
        detail::elements_differ<decltype(left), decltype(right)>{left, right},
        detail::positions(a.num_rows * a.num_cols));
  }
}

/// Whether two dense matrices differ in shape or in an element.
template <class A, class B, detail::if_both_dense<A, B> = 0>
bool operator!=(const A& a, const B& b) {
  return !(a == b);
}

CUSP_NAMESPACE_END

#include <cusp/legacy/includes.h>
