// Subtracts the pivots' terms from a block of a front, a square tile at a time.
#pragma once

#include <cusp/detail/backend/cuda/collectives.h>
#include <cusp/direct_solver/detail/front.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class T>
struct tiled_update {
  static constexpr int tile = 64, threads = 256;

  const front<T>& F;
  update_block block;

  // With those above the diagonal, which are skipped.
  CUSP_HOST_DEVICE std::size_t tiles() const {
    return block.is_empty() ? 0
                            : F.sides() * row_tiles() * divide_up(block.last - block.first, tile);
  }

  __device__ void run(int part, int parts) const {
    for (std::size_t k = part; k < tiles(); k += parts) {
      const auto row = static_cast<int>(k / F.sides() % row_tiles());
      const auto column = static_cast<int>(k / F.sides() / row_tiles());
      if (row < column) continue;
      update(static_cast<int>(k % F.sides()), block.first + row * tile,
             block.first + column * tile);
    }
  }

 private:
  static constexpr int depth = 16;  // The pivots that are staged at once.
  static constexpr int each = 4;    // A thread has this many rows and columns.
  static constexpr int apart = tile / each;

  CUSP_HOST_DEVICE std::size_t row_tiles() const { return divide_up(F.order - block.first, tile); }

  __device__ void update(int side, int first_row, int first_column) const {
    __shared__ uninitialized_array<T, depth * tile> left, right;
    const auto thread = static_cast<int>(threadIdx.x);
    T sums[each][each] = {};
    for (int first = block.first_pivot; first < block.last_pivot; first += depth) {
      __syncthreads();
      CUSP_UNROLL
      for (int pass = 0; pass < depth * tile / threads; ++pass) {
        const int k = pass * threads + thread;
        const int t = first + k / tile;
        const int i = first_row + k % tile;
        const int j = first_column + k % tile;
        left[k] = t < block.last_pivot && i < F.order ? F.column(side, t)[i] : T{};
        right[k] = t < block.last_pivot && j < block.last ? F.multiplier(side, j, t) : T{};
      }
      __syncthreads();
#pragma unroll 4
      for (int t = 0; t < depth; ++t) {
        CUSP_UNROLL
        for (int k = 0; k < each * each; ++k) {
          sums[k / each][k % each] += left[t * tile + thread % apart + k % each * apart] *
                                      right[t * tile + thread / apart * each + k / each];
        }
      }
    }
    CUSP_UNROLL
    for (int c = 0; c < each; ++c) {
      const int j = first_column + thread / apart * each + c;
      if (j >= block.last) continue;
      T* const diagonal = F.diagonal(side, j);
      CUSP_UNROLL
      for (int r = 0; r < each; ++r) {
        const int i = first_row + thread % apart + r * apart;
        if (i >= j && i < F.order) diagonal[i - j] -= sums[c][r];
      }
    }
  }
};

CUSP_NAMESPACE_END
