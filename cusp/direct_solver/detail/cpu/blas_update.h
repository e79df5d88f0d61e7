// What packed_update does, by BLAS. A program chooses it with -DCUSP_USE_BLAS.
#pragma once

#include <cusp/blas/detail/vendors.h>
#include <cusp/detail/backend/cpu/tasks.h>
#include <cusp/direct_solver/detail/front.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr int blas_strip_bits = 7;

// A task takes a strip of columns.
template <class T>
void update_with_blas(task_group& tasks, const front<T>& F, int side, const update_block& block) {
  constexpr int width = 1 << blas_strip_bits;
  const int pivots = block.last_pivot - block.first_pivot;
  tasks.for_each((block.last - block.first + width - 1) / width, [&](int task) {
    const int first = block.first + task * width;
    const int columns = smaller(width, block.last - first);
    std::vector<T> multipliers(std::size_t{1} * columns * pivots);
    for (int t = 0; t < pivots; ++t) {
      for (int j = 0; j < columns; ++j)
        multipliers[std::size_t{1} * t * columns + j] =
            F.multiplier(side, first + j, block.first_pivot + t);
    }
    const auto subtract = [&](int first_row, int rows, T* from, int pitch) {
      blas_library<cpu_context, T>({}, 0).gemm(
          transposed_if{false}, transposed_if{true}, rows, columns, pivots, T(-1),
          F.column(side, block.first_pivot) + first_row, F.order, multipliers.data(), columns, T(1),
          from, pitch);
    };
    std::vector<T> square(std::size_t{1} * columns * columns);
    subtract(first, columns, square.data(), columns);
    for (int j = 0; j < columns; ++j) {
      for (int i = j; i < columns; ++i)
        F.diagonal(side, first + j)[i - j] += square[j * columns + i];
    }
    subtract(first + columns, F.order - first - columns, F.diagonal(side, first) + columns,
             F.pitch_at(first));
  });
}

CUSP_NAMESPACE_END
