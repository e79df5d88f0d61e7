// A dense operand as a BLAS library wants it: a pointer to column-major elements of one type.
#pragma once

#include <cusp/detail/array/dense_access.h>

#include <tuple>

CUSP_NAMESPACE_BEGIN_IN(detail)

// `is_flipped` says that the storage holds the transpose, as that of a row-major matrix does.
template <class T>
struct blas_matrix {
  T* data;
  int rows, columns, leading;
  bool is_flipped;

  blas_matrix transposed() const { return {data, columns, rows, leading, !is_flipped}; }
  int stored_rows() const { return is_flipped ? columns : rows; }
  int stored_columns() const { return is_flipped ? rows : columns; }
};

template <class Matrix>
constexpr bool is_stored_by_rows() {
  if constexpr (has_format<Matrix, array2d_format>) {
    return is_row_major<Matrix>;
  } else {
    return false;
  }
}

// The operand itself where it suits, and else a copy. A vector is one column.
template <class T, class Context>
class dense_operand : public blas_matrix<T> {
 public:
  template <class Matrix>
  dense_operand(const char* function, const Context& context, const Matrix& A,
                bool flipped = is_stored_by_rows<Matrix>(), bool must_copy = false)
      : dense_operand(function, context, elements_of(function, A), flipped,
                      must_copy || flipped != is_stored_by_rows<Matrix>(), 0) {}

  template <class Matrix>
  void write_back(const char* function, const Context& context, Matrix& A) const {
    if (copy_.size() != 0) set_elements(context, writable_elements(function, A), copied());
  }

 private:
  template <class Iterator>
  dense_operand(const char* function, const Context& context, const dense_elements<Iterator>& given,
                bool flipped, bool must_copy, int)
      : copy_(context,
              must_copy || !std::is_same_v<Iterator, const T*> ? given.rows * given.columns : 0) {
    const std::size_t leading = copy_.size() != 0 ? (flipped ? given.columns : given.rows)
                                : flipped         ? given.row_stride
                                                  : given.column_stride;
    if (!fits<int>(given.rows) || !fits<int>(given.columns) || !fits<int>(leading)) {
      fail(function, "a dimension of ", given.rows, " x ", given.columns, " with pitch ", leading,
           " does not fit an int");
    }
    static_cast<blas_matrix<T>&>(*this) = {
        copy_.data(), static_cast<int>(given.rows), static_cast<int>(given.columns),
        static_cast<int>(larger<std::size_t>(leading, 1)), flipped};
    this->leading = larger(this->leading, this->stored_rows());
    if (copy_.size() != 0) {
      set_elements(context, copied(), given);
    } else if constexpr (std::is_same_v<Iterator, const T*>) {
      this->data = const_cast<T*>(given.first);
    }
  }

  dense_elements<T*> copied() const {
    return this->is_flipped
               ? lay_out<row_major>(this->data, this->rows, this->columns, this->leading)
               : lay_out<column_major>(this->data, this->rows, this->columns, this->leading);
  }

  scratch<T, Context> copy_;
};

// The one of four routines that is for T.
template <class T, class... Routines>
auto routine_for(Routines... routines) {
  static_assert(is_one_of<real_t<T>, float, double>, "this needs float, double or complex values");
  return std::get<(is_complex<T> ? 2 : 0) + (sizeof(real_t<T>) == 8 ? 1 : 0)>(
      std::tuple(routines...));
}

CUSP_NAMESPACE_END
