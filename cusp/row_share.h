/// \file
/// One process's rows of a matrix that is too large for any to hold. It needs no MPI.
#pragma once

#include <cusp/detail/backend/range.h>
#include <cusp/detail/fail.h>
#include <cusp/format.h>

CUSP_NAMESPACE_BEGIN

/// Stands in for a matrix or an array in the Matrix Market readers and in the gallery's stencils,
/// which then give it only one of several nearly equal runs of rows. Memory grows with that run; a
/// file is still read from end to end.
/// \snippet distributed_poisson.cpp rows
template <class Matrix>
struct row_share {
  using value_type = typename Matrix::value_type;  ///< The type of the entries.

  std::size_t part = 0;        ///< Which run, from 0: usually the MPI rank.
  std::size_t parts = 1;       ///< The number of runs.
  std::size_t block_size = 1;  ///< Runs begin at multiples of this, so that nodes stay whole.

  Matrix local = {};           ///< Receives the rows, with all their columns.
  std::size_t first_row = 0;   ///< Receives the number of the first of those rows.
  std::size_t total_rows = 0;  ///< Receives the rows of the whole matrix.
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(detail)

struct row_span {
  std::size_t first, count;
  bool holds(std::size_t row) const { return row - first < count; }
};

// All of a matrix's rows. It is a type of its own so that reading a whole matrix compiles no code
// for shares.
struct all_rows : row_span {
  static bool holds(std::size_t) { return true; }
};

template <class Matrix>
struct format_of<row_share<Matrix>> : format_of<Matrix> {};

// Calls fill(target, the rows that it wants).
template <class Matrix, class Fill>
void with_wanted_rows(Matrix& A, std::size_t rows, Fill fill) {
  fill(A, all_rows{{0, rows}});
}

template <class Matrix, class Fill>
void with_wanted_rows(row_share<Matrix>& share, std::size_t rows, Fill fill) {
  if (share.part >= share.parts || share.block_size == 0) {
    fail("cusp::row_share", "there is no part ", share.part, " of ", share.parts,
         " with blocks of ", share.block_size);
  }
  const std::size_t blocks = divide_up(rows, share.block_size);
  const auto start = [&](std::size_t part) {
    const std::size_t before = blocks / share.parts * part + smaller(part, blocks % share.parts);
    return before == blocks ? rows : before * share.block_size;
  };
  fill(share.local, row_span{start(share.part), start(share.part + 1) - start(share.part)});
  share.first_row = start(share.part);
  share.total_rows = rows;
}

CUSP_NAMESPACE_END
