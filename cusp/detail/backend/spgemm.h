// The kernels of SpGEMM's symbolic and numeric phases, for both back ends. A and B are checked
// sparse_arrays with entries, and B's rows are sorted. Rows of A longer than `longest_row` are left
// to the caller.
//
//   symbolic_phase<...> pattern(context, A, B, num_cols, longest_row, offsets);
//       stores each row's count in `offsets`, which the caller turns into their running sums
//   pattern.write_columns(columns);
//   numeric_phase<...> values(context, A, B, extent, longest_row);
//       takes all the memory that it needs
//   values(offsets, columns, term, step);
//       calls step(entry, column, sum) for each entry
#pragma once

#include <cusp/detail/config.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct spgemm_extent {
  std::size_t entries = 0, longest_row = 0;

  CUSP_HOST_DEVICE spgemm_extent operator+(const spgemm_extent& other) const {
    return {entries + other.entries,
            longest_row < other.longest_row ? other.longest_row : longest_row};
  }
  CUSP_HOST_DEVICE spgemm_extent operator()(std::size_t count) const { return {count, count}; }
};

template <class Context, class Left, class Right, class I>
class symbolic_phase;

template <class Context, class Left, class Right, class I, class Term, class Step>
class numeric_phase;

CUSP_NAMESPACE_END

#include <cusp/detail/backend/cpu/spgemm.h>

#if CUSP_HAS_KERNELS
#  include <cusp/detail/backend/cuda/spgemm_numeric.h>
#  include <cusp/detail/backend/cuda/spgemm_symbolic.h>
#endif
