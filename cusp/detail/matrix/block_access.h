// Checks the arrays of a BSR matrix against its shape, and hands them to the kernels.
#pragma once

#include <cusp/detail/backend/block_arrays.h>
#include <cusp/detail/matrix/sparse_access.h>
#include <cusp/matrix_base.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The elements of a block are counted in an int.
constexpr std::size_t largest_block_size = 1 << 15;

inline void require_block_size(const char* function, std::size_t rows, std::size_t columns,
                               std::size_t block_size) {
  if (block_size == 0 || block_size > largest_block_size)
    fail(function, "the block size is ", block_size, ", and must be from 1 to ",
         largest_block_size);
  if (rows % block_size != 0 || columns % block_size != 0)
    fail(function, "a block size of ", block_size, " does not divide the shape ", rows, " x ",
         columns);
}

template <class Offsets, class Columns>
struct block_pattern_ranges
    : matrix_base<value_t<Columns>, value_t<Columns>, any_memory, csr_format> {
  Offsets row_offsets;
  Columns column_indices, values;
};

// The CSR matrix that has an entry for each block. Its values mean nothing.
template <class Matrix>
auto block_pattern(const char* function, const Matrix& A) {
  const std::size_t size = A.block_size;
  require_block_size(function, A.num_rows, A.num_cols, size);
  if (A.num_entries % (size * size) != 0)
    fail(function, A.num_entries, " entries are no whole number of ", size, " x ", size, " blocks");
  const std::size_t blocks = A.num_entries / (size * size);
  if (A.values.size() < A.num_entries)
    fail(function, "values has ", A.values.size(), " elements, but ", blocks, " blocks need ",
         A.num_entries);
  const auto offsets = prefix(A.row_offsets, A.row_offsets.size());
  const auto columns =
      prefix(A.column_indices, smaller(A.column_indices.size(), A.values.size() / (size * size)));
  return block_pattern_ranges<std::decay_t<decltype(offsets)>, std::decay_t<decltype(columns)>>{
      {A.num_rows / size, A.num_cols / size, blocks}, offsets, columns, columns};
}

template <class Matrix>
auto block_arrays_of(const char* function, const Matrix& A) {
  const auto arrays = kernel_arrays(function, block_pattern(function, A), raw_cbegin(A.values));
  require_index_range<decltype(arrays.nnz)>(function, A.num_rows, A.num_cols, 0);
  const auto size = static_cast<int>(A.block_size);
  const bool by_rows = A.layout == block_layout::by_rows;
  return block_arrays<decltype(arrays.rows), decltype(arrays.columns), decltype(arrays.values)>{
      arrays, size, by_rows ? size : 1, by_rows ? 1 : size};
}

// Calls operation(), after giving an empty BSR result the blocks of a BSR operand if they fit it.
template <class Operand, class Result, class Operation>
void with_blocks_of([[maybe_unused]] const Operand& A, [[maybe_unused]] Result& result,
                    [[maybe_unused]] std::size_t result_cols, Operation operation) {
  if constexpr (has_format<Operand, bsr_format> && has_format<Result, bsr_format>) {
    const std::size_t before = result.block_size;
    if (result.num_rows == 0 && result.num_cols == 0 && before == 1 && A.block_size != 0 &&
        result_cols % A.block_size == 0)
      result.block_size = A.block_size;
    try {
      operation();
    } catch (...) {
      result.block_size = before;
      throw;
    }
  } else {
    operation();
  }
}

CUSP_NAMESPACE_END
