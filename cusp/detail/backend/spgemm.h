// The kernels of SpGEMM's symbolic and numeric phases, for both back ends. A and B are checked
// sparse_arrays with entries, and B's rows are sorted. Rows past facts.limits are left to the
// caller.
//
//   symbolic_phase<...> pattern(context, A, B, facts, offsets);
//       stores each row's count in `offsets`, which the caller turns into their running sums
//   pattern.write_columns(columns, wanted);
//   numeric_phase<...> values(context, A, B, facts);
//       takes all the memory that it needs
//   values(offsets, columns, term, step);
//       calls step(entry, column, sum) for each entry
//
// The numeric phase can find most columns as it goes, which saves a pass. It does so if the step
// stores them in the very array that it is given as `columns`.
#pragma once

#include <cusp/detail/backend/sparse_arrays.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct spgemm_extent {
  std::size_t entries = 0, longest_row = 0;

  CUSP_HOST_DEVICE spgemm_extent operator+(const spgemm_extent& other) const {
    return {entries + other.entries,
            longest_row < other.longest_row ? other.longest_row : longest_row};
  }
  CUSP_HOST_DEVICE spgemm_extent operator()(std::size_t count) const { return {count, count}; }
};

// The most entries of A, and the most terms, in a row that the kernels take.
struct row_limits {
  std::int64_t entries = INT64_MAX, terms = INT64_MAX;

  CUSP_HOST_DEVICE bool admit(std::int64_t row_entries, std::int64_t row_terms) const {
    return row_entries <= entries && row_terms <= terms;
  }
};

// What the numeric phase needs from the symbolic phase, besides the offsets and columns.
struct spgemm_facts {
  std::size_t num_cols = 0;
  spgemm_extent extent = {};
  row_limits limits = {};
  bool leaves_rows_out = false;
  std::size_t hashed_rows = 0;  // The rows that the GPU's kernels take and that are not tiny.
  int even_shift = 0;  // If all rows are even, the GPU gives each 2 to this power of lanes.
};

template <class Left, class Right, class I>
using product_index_t =
    work_index_t<const typename Left::index*, const typename Right::index*, const I*>;

enum class columns_wanted : std::uint8_t { all, for_numeric_phase };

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
