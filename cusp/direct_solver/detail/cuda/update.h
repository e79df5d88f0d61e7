// Subtracts the pivots' terms from a block of a front, a square tile at a time.
#pragma once

#include <cusp/detail/backend/cuda/tensor_cores.h>
#include <cusp/direct_solver/detail/cuda/level_view.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class T>
struct tiled_update {
  static constexpr int tile = 64, threads = is_complex<T> ? 256 : 128;

  const front<T>& F;
  update_block block;

  CUSP_HOST_DEVICE std::size_t tiles() const {
    if (block.is_empty()) return 0;
    const std::size_t rows = divide_up(F.order - block.first, tile);
    return F.sides() * (triangle(columns()) + (rows - columns()) * columns());
  }

  // The tiles are numbered by rows, on and below the diagonal.
  __device__ void run(int part, int parts) const {
    for (std::size_t k = part; k < tiles(); k += parts) {
      const std::size_t number = k >> (F.sides() - 1);
      const bool is_below = number >= triangle(columns());
      const std::size_t beyond = number - triangle(columns());
      const auto row = is_below ? columns() + beyond / columns()
                                : static_cast<std::size_t>((::sqrt(8.0 * number + 1) - 1) / 2);
      const std::size_t column = is_below ? beyond % columns() : number - triangle(row);
      update(static_cast<int>(k & (F.sides() - 1)), block.first + static_cast<int>(row) * tile,
             block.first + static_cast<int>(column) * tile);
    }
  }

 private:
  using Real = real_t<T>;
  static constexpr int depth = 16;        // The pivots that are staged at once.
  static constexpr int pitch = tile + 4;  // It spreads a fragment over the banks.
  static constexpr int parts = parts_of<T>;
  // A warp has this many fragments of 16 rows and 8 columns.
  static constexpr int down = 2, across = 4 / parts;
  // A thread stages `each` rows, 16 apart, of this many pivots.
  static constexpr int each = tile / 16, own_pivots = depth * 16 / threads;

  // The real and the imaginary parts of a tile's rows, for `depth` pivots.
  struct alignas(16) staged {
    Real values[parts][depth][pitch];

    __device__ void set(int t, int i, const T& x) {
      values[0][t][i] = real_part(x);
      if constexpr (is_complex<T>) values[1][t][i] = x.imag();
    }
  };

  // What a thread has loaded of the next stage while the warps work on this one.
  struct prefetched {
    T left[own_pivots][each], right[own_pivots][each];
    T pivots[own_pivots];
    int partners[own_pivots];
  };

  CUSP_HOST_DEVICE static std::size_t triangle(std::size_t order) {
    return order * (order + 1) / 2;
  }
  CUSP_HOST_DEVICE std::size_t columns() const { return divide_up(block.last - block.first, tile); }
  __device__ static int staged_pivot(int p) {
    return static_cast<int>(threadIdx.x) / 16 + p * threads / 16;
  }
  __device__ static int staged_row(int r) { return static_cast<int>(threadIdx.x) % 16 + r * 16; }

  __device__ void load(prefetched& next, int side, int first, int row, int column) const {
    CUSP_UNROLL
    for (int p = 0; p < own_pivots; ++p) {
      const int t = first + staged_pivot(p);
      const bool is_there = t < block.last_pivot;
      const T* const left = F.column(side, t) + row;
      const T* const right = F.column(F.other(side), t) + column;
      next.pivots[p] = is_there ? F.pivots()[t].value : T{};
      next.partners[p] = is_there ? F.pivots()[t].partner : 0;
      CUSP_UNROLL
      for (int r = 0; r < each; ++r) {
        const int i = staged_row(r);
        next.left[p][r] = is_there && row + i < F.order ? left[i] : T{};
        next.right[p][r] = is_there && column + i < block.last ? right[i] : T{};
      }
    }
  }

  __device__ void stage(const prefetched& next, staged& left, staged& right, int first,
                        int column) const {
    CUSP_UNROLL
    for (int p = 0; p < own_pivots; ++p) {
      const int t = staged_pivot(p);
      CUSP_UNROLL
      for (int r = 0; r < each; ++r) {
        left.set(t, staged_row(r), next.left[p][r]);
        right.set(t, staged_row(r), -next.pivots[p] * F.mirror(next.right[p][r]));
      }
      if (next.partners[p] == 0) continue;
      CUSP_DO_NOT_UNROLL
      for (int j = staged_row(0); j < smaller(int{tile}, block.last - column); j += 16)
        right.set(t, j, -F.multiplier(0, column + j, first + t));
    }
  }

  using warp_sums = Real[parts][down][across][4];

  __device__ static void multiply(warp_sums& sums, const staged& left, const staged& right, int row,
                                  int column) {
    CUSP_UNROLL
    for (int t = 0; t < depth; t += 4) {
      CUSP_UNROLL
      for (int pair = 0; pair < parts * parts; ++pair) {
        const int of_left = pair % 2;
        const int of_right = pair / 2;
        CUSP_UNROLL
        for (int k = 0; k < down * across; ++k) {
          add_warp_product<pitch>(sums[of_left ^ of_right][k % down][k / down],
                                  Real(pair == 3 ? -1 : 1),
                                  &left.values[of_left][t][row + k % down * 16],
                                  &right.values[of_right][t][column + k / down * 8]);
        }
      }
    }
  }

  // Loads this lane's elements of the front, or stores them. Loading first hides the wait, but
  // rounds each term at the element's size, which single precision cannot afford.
  template <bool Stores>
  __device__ void move(warp_sums& sums, int side, int row, int column) const {
    CUSP_UNROLL
    for (int c = 0; c < 2 * across; ++c) {
      const int j = column + c / 2 * 8 + lane_index() % 4 * 2 + c % 2;
      T* const diagonal = F.diagonal(side, j);
      CUSP_UNROLL
      for (int r = 0; r < 2 * down; ++r) {
        const int i = row + r * 8 + lane_index() / 4;
        const bool is_there = j < block.last && i >= j && i < F.order;
        CUSP_UNROLL
        for (int part = 0; part < parts; ++part) {
          Real& sum = sums[part][r / 2][c / 2][r % 2 * 2 + c % 2];
          Real* const element = reinterpret_cast<Real*>(diagonal + (i - j)) + part;
          if (!Stores) sum = is_there && !is_single<T> ? *element : 0;
          if (Stores && is_there) *element = is_single<T> ? *element + sum : sum;
        }
      }
    }
  }

  __device__ void update(int side, int row, int column) const {
    __shared__ staged left, right;
    const int warp = static_cast<int>(threadIdx.x) / warp_size;
    const int own_row = warp % 2 * 16 * down;
    const int own_column = warp / 2 * 8 * across;
    const bool has_elements = row + own_row < F.order && column + own_column < block.last &&
                              row + own_row + 16 * down > column + own_column;
    prefetched next;
    load(next, side, block.first_pivot, row, column);
    warp_sums sums;
    move<false>(sums, side, row + own_row, column + own_column);
    for (int first = block.first_pivot; first < block.last_pivot; first += depth) {
      __syncthreads();
      stage(next, left, right, first, column);
      __syncthreads();
      if (first + depth < block.last_pivot) load(next, side, first + depth, row, column);
      if (has_elements) multiply(sums, left, right, own_row, own_column);
    }
    if (has_elements) move<true>(sums, side, row + own_row, column + own_column);
  }
};

template <class T>
__global__ __launch_bounds__(tiled_update<T>::threads,
                             is_complex<T> ? 1 : 3) void front_update_kernel(level_view<T> level,
                                                                             level_phase phase) {
  if (level.is_abandoned()) return;
  const auto block = static_cast<int>(blockIdx.x);
  const int f = level.owner_of(block, phase);
  const front<T> F = level.fronts[f];
  const front_progress<T>* const own = level.progress + f;
  const int first = own[0].first_part[phase];
  CUSP_DO_NOT_UNROLL
  for (int k = 0; k < (phase == updating_rest ? 1 : 2); ++k) {
    tiled_update<T>{F, phase == updating_rest ? F.schur_complement() : own->state.updates[k]}.run(
        block - first, own[1].first_part[phase] - first);
  }
}

CUSP_NAMESPACE_END
