// Substitution with a large front, by many blocks. A block has 32 unknowns. It subtracts the terms
// of each earlier tile as soon as that is solved, and then solves its own.
#pragma once

#include <cusp/detail/backend/cuda/collectives.h>
#include <cusp/direct_solver/detail/substitution.h>

#include <cuda/atomic>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr int sweep_warps = 8;

using tile_counter = ::cuda::atomic_ref<int, ::cuda::thread_scope_device>;

template <class T>
struct sweep_job {
  front_substitution<T> steps;
  int first_front, fronts;
  int columns;
  bool is_forward;
  int* solved;  // For each front and group of right-hand sides, its tiles that are done.
};

// The pivots are in tiles of their own, before those of the other rows.
struct front_tiles {
  int eliminated, order;

  CUSP_HOST_DEVICE int of_pivots() const { return (eliminated + warp_size - 1) / warp_size; }
  CUSP_HOST_DEVICE int all() const {
    return of_pivots() + (order - eliminated + warp_size - 1) / warp_size;
  }
  __device__ int first(int tile) const {
    return tile < of_pivots() ? tile * warp_size : eliminated + (tile - of_pivots()) * warp_size;
  }
  __device__ int size(int tile) const {
    return smaller(int{warp_size}, (tile < of_pivots() ? eliminated : order) - first(tile));
  }
};

// A block waits only for blocks with lower numbers, which have started before it.
template <class T, int Columns>
__global__ __launch_bounds__(sweep_warps* warp_size) void sweep_kernel(sweep_job<T> job) {
  static_assert(Columns <= sweep_warps);
  __shared__ uninitialized_array<T, warp_size * warp_size> triangle;
  __shared__ uninitialized_array<T, sweep_warps * warp_size * Columns> of_warps;
  const int groups = (job.columns + Columns - 1) / Columns;
  const auto chains = static_cast<unsigned>(job.fronts * groups);
  const auto turn = static_cast<int>(blockIdx.x / chains);
  const auto chain = static_cast<int>(blockIdx.x % chains);
  const front<T> F = job.steps.all.fronts[job.first_front + chain / groups];
  const front_tiles tiles{F.eliminated, F.order};
  const bool is_forward = job.is_forward;
  if (turn >= (is_forward ? tiles.all() : tiles.of_pivots())) return;

  const int lane = lane_index();
  const int warp = static_cast<int>(threadIdx.x) / warp_size;
  const int first_column = chain % groups * Columns;
  const int columns = smaller(Columns, job.columns - first_column);
  const int own = is_forward ? turn : tiles.of_pivots() - 1 - turn;
  const bool has_row = lane < tiles.size(own);
  const bool has_pivots = own < tiles.of_pivots();
  const int row = tiles.first(own) + lane;
  // This lane's row of L, or of R^T.
  const std::size_t stride = is_forward ? F.order : 1;
  const T* const line = is_forward ? F.column(job.steps.first_side, 0) + row
                                   : F.column(F.other(job.steps.first_side), row);
  for (int k = warp; k < warp_size && has_pivots; k += sweep_warps) {
    const bool is_there = has_row && k < tiles.size(own) && (is_forward ? k < lane : k > lane);
    triangle[k * warp_size + lane] = is_there ? line[(tiles.first(own) + k) * stride] : T{};
  }
  T* const result = job.steps.vector_of(F, first_column + warp) + row;
  T x = warp < columns && has_row ? *result : T{};

  const tile_counter solved(job.solved[chain]);
  T* const known = &of_warps[warp * warp_size * Columns];
  T sums[Columns] = {};
  const int sources = is_forward ? smaller(own, tiles.of_pivots()) : tiles.all() - 1 - own;
  const int unsolved = is_forward ? 0 : tiles.all() - tiles.of_pivots();
  for (int s = warp, done = 0; s < sources; s += sweep_warps) {
    const int source = is_forward ? s : tiles.all() - 1 - s;
    const int count = tiles.size(source);
    const T* const from = line + tiles.first(source) * stride;
    T factors[warp_size];
    CUSP_UNROLL
    for (int k = 0; k < warp_size; ++k) factors[k] = has_row && k < count ? from[k * stride] : T{};
    // A warp that is far ahead sleeps, or its polling would slow the others'.
    while (done <= s - unsolved) {
      done = solved.load(::cuda::std::memory_order_acquire);
      if (done < s - unsolved) __nanosleep(400 * smaller(s - unsolved - done, int{sweep_warps}));
    }
    __syncwarp();
    CUSP_UNROLL
    for (int c = 0; c < Columns; ++c) {
      const T* const vector = job.steps.vector_of(F, first_column + c) + tiles.first(source);
      known[c * warp_size + lane] = c < columns && lane < count ? vector[lane] : T{};
    }
    __syncwarp();
    CUSP_UNROLL
    for (int k = 0; k < warp_size * Columns; ++k)
      sums[k % Columns] += factors[k / Columns] * known[k % Columns * warp_size + k / Columns];
  }
  __syncwarp();
  CUSP_UNROLL
  for (int c = 0; c < Columns; ++c) known[c * warp_size + lane] = sums[c];
  __syncthreads();

  if (warp < columns) {
    CUSP_UNROLL
    for (int other = 0; other < sweep_warps; ++other)
      x -= of_warps[(other * Columns + warp) * warp_size + lane];
    CUSP_UNROLL
    for (int step = 0; step < warp_size - 1 && has_pivots; ++step) {
      const int k = is_forward ? step : warp_size - 1 - step;
      x -= triangle[k * warp_size + lane] * from_lane(x, k);
    }
    if (has_row) *result = x;
  }
  __syncthreads();
  if (threadIdx.x == 0 && has_pivots) solved.store(turn + 1, ::cuda::std::memory_order_release);
}

CUSP_NAMESPACE_END
