// Gives a matrix the entries of a file, with duplicates and zeros kept.
#pragma once

#include <cusp/coo_matrix.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Matrix>
using host_coo = coo_matrix<typename Matrix::index_type, value_t<Matrix>, host_memory>;

template <class Matrix>
void deliver_sorted(host_coo<Matrix>& entries, Matrix& A) {
  if (!entries.is_sorted_by_row_and_column()) entries.sort_by_row_and_column();
  deliver(entries, A);
}

CUSP_NAMESPACE_END
