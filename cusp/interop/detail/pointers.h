// Views over other libraries' pointers.
#pragma once

#include <cusp/array2d.h>
#include <cusp/complex.h>

#include <complex>

/// Views of other libraries' data, and their views of ours. Nothing is copied, so the data must
/// outlive the view.
namespace cusp::interop {}

CUSP_NAMESPACE_BEGIN_IN(detail)

// T with another element type, and const if T is.
template <class T, class Other>
using const_as = std::conditional_t<std::is_const_v<T>, const Other, Other>;

template <class T>
struct as_own_value : exactly<T> {};
template <class T>
struct as_own_value<std::complex<T>> : exactly<complex<T>> {};

template <class Space, class T>
auto view_over(const char* function, T* given, std::size_t size) {
  using Own = const_as<T, typename as_own_value<std::remove_const_t<T>>::type>;
  if (reinterpret_cast<std::uintptr_t>(given) % alignof(Own) != 0)
    fail(function, "the elements must be aligned to ", alignof(Own), " bytes");
  auto* const first = reinterpret_cast<Own*>(given);
  if constexpr (std::is_same_v<Space, device_memory>) {
    return make_array1d_view(thrust::device_pointer_cast(first),
                             thrust::device_pointer_cast(first + size));
  } else {
    return make_array1d_view(first, first + size);
  }
}

// The strides are from one row to the next, and from one column to the next.
template <class Space, class Orientation, class T>
auto view_over(const char* function, T* first, std::size_t rows, std::size_t columns,
               std::ptrdiff_t row_stride, std::ptrdiff_t column_stride) {
  constexpr bool by_rows = std::is_same_v<Orientation, row_major>;
  const std::size_t lines = by_rows ? rows : columns, length = by_rows ? columns : rows;
  const std::ptrdiff_t along = by_rows ? column_stride : row_stride,
                       across = by_rows ? row_stride : column_stride;
  const bool is_empty = lines == 0 || length == 0;
  if (!is_empty &&
      ((length > 1 && along != 1) || (lines > 1 && across < static_cast<std::ptrdiff_t>(length)))) {
    fail(function, "strides of ", row_stride, " between rows and ", column_stride,
         " between columns are not ", by_rows ? "row-major" : "column-major");
  }
  const std::size_t pitch = lines > 1 && !is_empty ? across : length;
  return make_array2d_view(
      rows, columns, pitch,
      view_over<Space>(function, first, is_empty ? 0 : (lines - 1) * pitch + length),
      Orientation{});
}

template <class Array>
auto contiguous_begin(Array& array) {
  static_assert(is_contiguous<Array>, "only a contiguous array can be shared without a copy");
  return raw_begin(array);
}

template <class Matrix>
auto& values_of(Matrix& A) {
  if constexpr (has_format<Matrix, array1d_format>) {
    return A;
  } else {
    return A.values;
  }
}

CUSP_NAMESPACE_END
