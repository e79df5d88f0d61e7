// Turns the back end's types into those of interface.h, and back.
#pragma once

#include <cusp/detail/backend/context_policy.h>
#include <cusp/detail/matrix/csr_view.h>
#include <cusp/solver/detail/interface.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr const char* solver_name = "cusp::solver";

inline engine_context untyped(const cpu_context& context) {
  return {nullptr, context.threaded, context.allocator};
}

#if CUSP_HAS_KERNELS
inline engine_context untyped(const cuda_context& context) {
  return {context.stream, true, context.allocator};
}
#endif

template <class Space>
context_in<Space> typed(const engine_context& given) {
  context_in<Space> context;
  context.allocator = given.allocator;
  if constexpr (std::is_same_v<decltype(context), cpu_context>) {
    context.threaded = given.threaded;
  } else {
    context.stream = static_cast<decltype(context.stream)>(given.stream);
  }
  return context;
}

// It refers to the arrays.
template <class I, class V, class Space>
engine_matrix untyped(const csr_view<I, V, Space>& A) {
  const auto arrays = used_arrays(solver_name, A);
  return {A.num_rows, A.num_cols, A.num_entries, true, arrays.rows, arrays.columns, arrays.values};
}

template <class I, class V, class Space>
csr_view<I, V, Space> entries_of(const engine_matrix& A) {
  const auto indices = [](const void* first, std::size_t count) {
    return view_in<Space>(range{static_cast<const I*>(first), count});
  };
  return {A.rows,
          A.columns,
          A.entries,
          indices(A.row_offsets, A.row_offsets == nullptr ? 0 : A.rows + 1),
          indices(A.column_indices, A.entries),
          view_in<Space>(range{static_cast<const V*>(A.values), A.entries})};
}

template <class T, class Space>
engine_dense untyped(const array2d<T, Space>& A) {
  return {A.num_rows, A.num_cols, A.pitch, raw_cbegin(A.values)};
}

template <class T, class Space>
auto view_of_dense(const engine_dense& A) {
  const range values{static_cast<const T*>(A.values), A.rows * A.pitch};
  return make_array2d_view(A.rows, A.columns, A.pitch, view_in<Space>(values), row_major());
}

CUSP_NAMESPACE_END
