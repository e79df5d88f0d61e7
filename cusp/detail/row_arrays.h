// What the COO and CSR containers and views have in common.
#pragma once

#include <cusp/convert.h>

CUSP_NAMESPACE_BEGIN
namespace detail {

template <class Matrix>
void swap_sparse(Matrix& A, Matrix& B) {
  A.Matrix::matrix_base::swap(B);
  row_array(A).swap(row_array(B));
  A.column_indices.swap(B.column_indices);
  A.values.swap(B.values);
}

// Gives a freshly built matrix to the user's, without a copy if their types agree.
template <class Built, class Target>
void deliver(Built& built, Target& target) {
  if constexpr (std::is_base_of_v<Built, Target>) {
    static_cast<Built&>(target).swap(built);
  } else {
    cusp::convert(built, target);
  }
}

// The plain view type of an array, a view or a computed array.
template <class Array>
using view_t = array1d_view<decltype(std::declval<Array&>().begin())>;

template <class Matrix>
using whole_view_t = std::conditional_t<std::is_const_v<std::remove_reference_t<Matrix>>,
                                        typename std::decay_t<Matrix>::const_view,
                                        typename std::decay_t<Matrix>::view>;

}  // namespace detail
CUSP_NAMESPACE_END
