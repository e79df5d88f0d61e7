// The one type of CSR view on which set-ups are compiled, whoever owns the arrays.
#pragma once

#include <cusp/csr_matrix.h>
#include <cusp/detail/array/raw_view.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V, class Space>
using csr_view = csr_matrix_view<array1d_view<pointer_in<Space, const I>>,
                                 array1d_view<pointer_in<Space, const I>>,
                                 array1d_view<pointer_in<Space, const V>>, I, V, Space>;

// Whether a csr_view can refer to the matrix's own arrays.
template <class I, class V, class Space, class Matrix>
constexpr bool has_csr_view() {
  if constexpr (has_format<Matrix, csr_format>) {
    using indices = const I*;
    return std::is_same_v<space_t<Matrix>, Space> &&
           std::is_same_v<decltype(raw_cbegin(std::declval<Matrix&>().row_offsets)), indices> &&
           std::is_same_v<decltype(raw_cbegin(std::declval<Matrix&>().column_indices)), indices> &&
           std::is_same_v<decltype(raw_cbegin(std::declval<Matrix&>().values)), const V*>;
  } else {
    return false;
  }
}

template <class Csr, class Space = space_t<Csr>>
csr_view<typename Csr::index_type, value_t<Csr>, Space> view_of(const Csr& A) {
  const auto whole = [](const auto& array) {
    return view_in<Space>(range{raw_cbegin(array), array.size()});
  };
  return {A.num_rows,     A.num_cols, A.num_entries, whole(A.row_offsets), whole(A.column_indices),
          whole(A.values)};
}

CUSP_NAMESPACE_END
