// Rows in slices of 32 that store no index for each entry.
//
// A slice is a list of *pieces*. A piece is the part of one diagonal that crosses the slice, with a
// mask of the rows that have an entry there. Its values follow those of the piece before, with no
// padding; if they are all the same, only one is stored.
#pragma once

#include <cusp/detail/backend/bits.h>
#include <cusp/detail/backend/sparse_arrays.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr int slice_rows = 32;

struct alignas(8) slice_piece {
  static constexpr int widest_offset = (1 << 30) - 1;

  int offset_and_flag;  // Twice (column - row), plus 1 if the value is shared.
  unsigned rows;

  CUSP_HOST_DEVICE int offset() const { return offset_and_flag >> 1; }
  CUSP_HOST_DEVICE bool shares_value() const { return (offset_and_flag & 1) != 0; }
  CUSP_HOST_DEVICE int stored_values() const { return shares_value() ? 1 : popcount(rows); }
};

// Where a slice's arrays begin. A slice with no pieces is left out, and its rows are not visited.
template <class Index>
struct alignas(2 * sizeof(Index)) slice_start {
  Index piece, value;
};

template <class Index, class Value>
struct slice_arrays {
  const slice_start<Index>* starts;  // Where each slice begins, and then where the last one ends.
  const slice_piece* pieces;
  const Value* values;
  Index num_rows;

  CUSP_HOST_DEVICE std::size_t count() const { return divide_up(num_rows, slice_rows); }
};

CUSP_NAMESPACE_END
