// A BSR matrix as the kernels see it.
#pragma once

#include <cusp/detail/backend/sparse_arrays.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The rows, columns and nnz count blocks, and each block has area() values.
template <class Rows, class Columns, class Values>
struct block_arrays : sparse_arrays<Rows, Columns, Values> {
  int size;
  int row_stride, column_stride;  // Within a block.

  CUSP_HOST_DEVICE int area() const { return size * size; }
  CUSP_HOST_DEVICE std::size_t position(std::size_t block, int i, int j) const {
    return block * area() + (i * row_stride + j * column_stride);
  }
};

CUSP_NAMESPACE_END
