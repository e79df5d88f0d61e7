// Checks of the arguments that the multigrid methods share.
#pragma once

#include <cusp/array2d.h>
#include <cusp/convert.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class T>
using if_candidates = std::enable_if_t<is_array<T> || has_format<T, array2d_format>, int>;

// The user's near-nullspace vectors, by rows.
template <class V, class Space, class Policy, class Candidates>
array2d<V, Space> given_candidates(const char* function, const any_policy<Policy>& exec,
                                   std::size_t rows, const Candidates& B) {
  array2d<V, Space> by_rows;
  cusp::convert(exec, B, by_rows);
  if (by_rows.num_rows != rows || by_rows.num_cols == 0)
    fail(function, "the matrix has ", rows, " rows but B is ", by_rows.num_rows, " x ",
         by_rows.num_cols);
  return by_rows;
}

inline void require_block_size(const char* function, std::size_t rows, std::size_t size) {
  if (size == 0 || rows % size != 0)
    fail(function, "the block size ", size, " does not divide ", rows, " rows");
}

inline void require_share(const char* function, const char* what, double share) {
  if (!(share >= 0) || share > 1) fail(function, what, " must be from 0 to 1, but is ", share);
}

[[noreturn]] inline void fail_without_splitting(const char* function) {
  fail(function, "fine-coarse relaxation needs classical coarsening, not aggregation");
}

CUSP_NAMESPACE_END
