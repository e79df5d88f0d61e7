// Rows in slices of 32 that store no index for each entry.
//
// A slice is a list of *pieces*. A piece is the part of one diagonal that crosses the slice, with a
// mask of the rows that have an entry there. Its values follow those of the piece before, with no
// padding; if they are all the same, only one is stored.
//
// In a symmetric or Hermitian matrix, a piece below the diagonal is *mirrored*: it stores nothing,
// and reads the values of the pieces that face it across the diagonal. Those lie in at most two
// slices.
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

// Where a piece's values are, counting from its own slice's first. The rows before split(piece)
// count on from `head`, and the others from tail(), as if those before were there too.
struct alignas(8) piece_source {
  static constexpr int furthest = 1 << 29;

  int head;
  int tail_and_flag;  // Twice the tail, plus 1 if the values are to be conjugated.

  CUSP_HOST_DEVICE static piece_source own(int position) { return {position, 2 * position}; }
  CUSP_HOST_DEVICE static int split(slice_piece piece) {
    return -piece.offset() & (slice_rows - 1);
  }
  CUSP_HOST_DEVICE int tail() const { return tail_and_flag >> 1; }

  CUSP_HOST_DEVICE int position(slice_piece piece, int lane) const {
    const int rank = piece.shares_value() ? 0 : popcount(piece.rows & bits_below(lane));
    return (lane < split(piece) ? head : tail()) + rank;
  }
  template <class Value>
  CUSP_HOST_DEVICE Value adjusted(const Value& stored) const {
    if constexpr (is_complex<Value>) {
      if ((tail_and_flag & 1) != 0) return cusp::conj(stored);
    }
    return stored;
  }
  template <class Value>
  CUSP_HOST_DEVICE Value value(const Value* values, slice_piece piece, int lane) const {
    return adjusted(values[position(piece, lane)]);
  }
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
  const piece_source* sources;  // One for each piece, or null if none is mirrored.
  const Value* values;
  Index num_rows;

  CUSP_HOST_DEVICE std::size_t count() const { return divide_up(num_rows, slice_rows); }
};

CUSP_NAMESPACE_END
