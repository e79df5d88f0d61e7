/// \file
/// Arrays as `cuda::std::span` and `cuda::std::mdspan`, and the other way round.
#pragma once

#include <cusp/interop/detail/pointers.h>

#include <cuda/std/array>
#include <cuda/std/mdspan>
#include <cuda/std/span>

CUSP_NAMESPACE_BEGIN_IN(interop)

/// A span over a contiguous array or view, which a kernel may take. That of a `const` array is
/// read-only.
template <class Array>
auto as_span(Array&& array) {
  auto* const first = detail::contiguous_begin(array);
  return ::cuda::std::span<std::remove_pointer_t<decltype(first)>>(first, array.size());
}

/// An `mdspan` with `layout_stride` over an array2d or a view of one.
template <class Matrix>
auto as_mdspan(Matrix&& A) {
  using extents = ::cuda::std::dextents<std::size_t, 2>;
  auto* const first = detail::contiguous_begin(A.values);
  const auto checked = detail::elements_of("cusp::interop::as_mdspan", A);
  const ::cuda::std::array strides{detail::larger<std::size_t>(checked.row_stride, 1),
                                   detail::larger<std::size_t>(checked.column_stride, 1)};
  return ::cuda::std::mdspan<std::remove_pointer_t<decltype(first)>, extents,
                             ::cuda::std::layout_stride>(
      first, {extents(A.num_rows, A.num_cols), strides});
}

/// An array1d_view of a span. A span does not say where its elements are, so name the space.
/// \snippet interop.cpp span
template <class MemorySpace, class T, std::size_t Extent>
auto view_of(::cuda::std::span<T, Extent> span) {
  return detail::view_over<MemorySpace>("cusp::interop::view_of", span.data(), span.size());
}

/// An array2d_view of an `mdspan` of rank 2, whose elements are in MemorySpace.
/// \tparam Orientation By default column_major for `layout_left`, and otherwise row_major.
/// \throws invalid_input_exception if the strides do not fit the orientation.
template <class MemorySpace, class Orientation = void, class T, class Extents, class Layout>
auto view_of(::cuda::std::mdspan<T, Extents, Layout> span) {
  static_assert(Extents::rank() == 2, "an array2d has two extents");
  using Usual =
      std::conditional_t<std::is_same_v<Layout, ::cuda::std::layout_left>, column_major, row_major>;
  return detail::view_over<MemorySpace,
                           std::conditional_t<std::is_void_v<Orientation>, Usual, Orientation>>(
      "cusp::interop::view_of", span.data_handle(), span.extent(0), span.extent(1), span.stride(0),
      span.stride(1));
}

CUSP_NAMESPACE_END
