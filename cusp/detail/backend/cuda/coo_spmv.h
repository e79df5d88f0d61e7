// COO SpMV on the GPU.
//
// The entries are cut into equal tiles, one for each block. Three kernels run:
//  1. clear_gaps zeroes y where the entries are so far apart that one block would take too long.
//  2. multiply_coo_tiles zeroes the rest of its tile's rows, sums them with a segmented scan, and
//     leaves the sum of the row that runs on in scratch memory. It also checks the row order.
//  3. add_carries adds those sums in order. If the rows were out of order it starts again, slowly.
#pragma once

#include <cusp/detail/backend/cuda/elements.h>
#include <cusp/detail/backend/cuda/tile_entries.h>
#include <cusp/detail/backend/cuda/tuning.h>
#include <cusp/detail/backend/sparse_arrays.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Index, class Sum>
struct coo_tiles {
  Index count;
  Index most_rows;  // The most rows that a block zeroes itself.
  Index* carry_rows;
  Sum* carries;
  Index* out_of_order;
};

constexpr int gap_samples = 128;

// A tile's rows start at its first entry's row; those before the first entry go with tile 0.
template <class Matrix>
__device__ auto row_boundary(const Matrix& A, std::int64_t entry) {
  using Index = typename Matrix::index;
  return entry == 0 ? 0 : entry >= A.nnz ? A.num_rows : A.row_at(static_cast<Index>(entry));
}

// Every block samples the same tile boundaries. A tile that spans too many rows lies between two
// samples that do, and all the blocks share the rows between those.
template <class Matrix, class Y, class Index, class Sum>
__global__ void clear_gaps(Matrix A, Y y, int tile_size, coo_tiles<Index, Sum> tiles) {
  __shared__ Index boundaries[gap_samples + 1];
  await_previous_kernel(next_kernel::ours);
  if (thread_index() == 0) *tiles.out_of_order = 0;
  const auto gap = static_cast<std::int64_t>(divide_up(tiles.count, gap_samples)) * tile_size;
  if (threadIdx.x <= gap_samples) boundaries[threadIdx.x] = row_boundary(A, threadIdx.x * gap);
  __syncthreads();
  const auto is_wide = [&](int s) { return boundaries[s + 1] - boundaries[s] > tiles.most_rows; };
  if (!__syncthreads_or(threadIdx.x < gap_samples && is_wide(threadIdx.x))) return;
  for (int s = 0; s < gap_samples; ++s) {
    if (!is_wide(s)) continue;
    for (std::int64_t row = boundaries[s] + thread_index(); row < boundaries[s + 1];
         row += gridDim.x * blockDim.x) {
      y[row] = iterator_value_t<Y>{};
    }
  }
}

// What the threads before this one hold of its first row. `open` is a thread's sum since the last
// row that ended in it, and `closes` says whether one did.
template <int Threads, class Sum>
__device__ Sum sum_carried_in(Sum open, bool closes) {
  __shared__ uninitialized_array<Sum, Threads / warp_size> warp_open;
  __shared__ bool warp_closes[Threads / warp_size];
  const int lane = lane_index(), warp = static_cast<int>(threadIdx.x / warp_size);
  const unsigned closing = __ballot_sync(whole_warp, closes);
  const int reach = lane - (31 - __clz(static_cast<int>((closing | 1) & (~0U >> (31 - lane)))));
  CUSP_UNROLL
  for (int gap = 1; gap < warp_size; gap *= 2) {
    const Sum earlier = from_lane(open, lane - gap);
    if (gap <= reach) open = earlier + open;
  }
  if (lane == warp_size - 1) {
    warp_open[warp] = open;
    warp_closes[warp] = closing != 0;
  }
  const Sum before = from_lane(open, lane - 1);
  Sum carried = lane == 0 ? Sum{} : before;
  __syncthreads();
  bool is_closed = (closing & ((1U << lane) - 1)) != 0;
  for (int w = warp - 1; w >= 0 && !is_closed; --w) {
    carried = warp_open[w] + carried;
    is_closed = warp_closes[w];
  }
  return carried;
}

template <class Tuning, class Matrix, class X, class Y, class Index, class Sum>
__global__ __launch_bounds__(Tuning::threads,
                             resident_blocks(Tuning::resident, Tuning::threads))  //
    void multiply_coo_tiles(Matrix A, X x, Y y, coo_tiles<Index, Sum> tiles) {
  constexpr int threads = Tuning::threads, batch = Tuning::batch, tile_size = threads * batch;
  // The rows and then the terms pass through here, which leaves more cache for x.
  __shared__ union {
    Index rows[tile_size];
    uninitialized_array<Sum, tile_size> terms;
  } shared;
  const int thread = static_cast<int>(threadIdx.x);
  const Index base = static_cast<Index>(blockIdx.x) * tile_size;
  const int entries = static_cast<int>(smaller<Index>(tile_size, A.nnz - base));

  tile_entries<Matrix, threads, batch> held;
  Index rows[batch];
  held.load(A, base, entries);
  held.load_array(A.rows + base, entries, A.num_rows, rows);
  const Index first_row = row_boundary(A, base);
  const Index next_tile_row = row_boundary(A, std::int64_t{base} + tile_size);
  iterator_value_t<X> gathered[batch];
  held.gather(x, gathered);

  // From here on a thread has `batch` consecutive entries.
  CUSP_UNROLL
  for (int k = 0; k < batch; ++k) shared.rows[held.slot(k)] = rows[k];
  __syncthreads();
  CUSP_UNROLL
  for (int k = 0; k < batch; ++k) rows[k] = shared.rows[thread * batch + k];
  const Index next_row = thread == threads - 1 ? next_tile_row : shared.rows[(thread + 1) * batch];
  const auto row_after = [&](int k) { return k + 1 < batch ? rows[(k + 1) % batch] : next_row; };
  bool descends = false;
  CUSP_UNROLL
  for (int k = 0; k < batch; ++k) descends |= rows[k] > row_after(k);
  await_previous_kernel(next_kernel::ours);
  if (__syncthreads_or(descends)) {
    if (thread == 0) *tiles.out_of_order = 1;
    return;
  }

  if (next_tile_row - first_row <= tiles.most_rows) {
    for (Index r = thread; r < next_tile_row - first_row; r += threads) {
      y[first_row + r] = iterator_value_t<Y>{};
    }
  }
  held.store_terms(times<Sum>{}, gathered, shared.terms.data());
  __syncthreads();
  Sum terms[batch], sum{};
  CUSP_UNROLL
  for (int k = 0; k < batch; ++k) {
    terms[k] = shared.terms[thread * batch + k];
    sum = rows[k] == row_after(k) ? sum + terms[k] : Sum{};
  }
  sum = sum_carried_in<threads>(sum, rows[0] != next_row);
  CUSP_UNROLL
  for (int k = 0; k < batch; ++k) {
    sum = sum + terms[k];
    if (rows[k] != row_after(k)) {
      store_row<Y>{y}(rows[k], sum);
      sum = Sum{};
    }
  }
  if (thread == threads - 1) {
    tiles.carry_rows[blockIdx.x] = next_tile_row;
    tiles.carries[blockIdx.x] = sum;
  }
}

template <class Y, class Index, class Sum>
__device__ void add_to_row(Y y, Index row, const Sum& sum) {
  store_row<Y>{y}(row, static_cast<Sum>(element(y, row)) + sum);
}

// Each warp owns some rows and reads every row index to find their entries. That needs neither a
// sort nor atomic sums, so the result is still the same on every run.
template <class Sum, class Matrix, class X, class Y>
__device__ void multiply_in_any_order(const Matrix& A, X x, Y y) {
  constexpr int most_warps = 2048, batch = 4;
  const auto warps = smaller<std::size_t>(most_warps, gridDim.x * (blockDim.x / warp_size));
  const auto share = static_cast<std::int64_t>(divide_up(A.num_rows, warps));
  const std::int64_t first = share * static_cast<std::int64_t>(thread_index() / warp_size);
  const auto last = smaller<std::int64_t>(first + share, A.num_rows);
  if (first >= last) return;
  const int lane = lane_index();
  for (std::int64_t row = first + lane; row < last; row += warp_size)
    y[row] = iterator_value_t<Y>{};

  for (std::int64_t base = lane; base - lane < A.nnz; base += batch * warp_size) {
    typename Matrix::index rows[batch];
    CUSP_UNROLL
    for (int k = 0; k < batch; ++k) {
      rows[k] = base + k * warp_size < A.nnz ? A.row_at(base + k * warp_size) : -1;
    }
    CUSP_UNROLL
    for (int k = 0; k < batch; ++k) {
      const bool is_mine = rows[k] >= first && rows[k] < last;
      unsigned owners = __ballot_sync(whole_warp, is_mine);
      if (owners == 0) continue;
      const std::int64_t entry = base + k * warp_size;
      const Sum term =
          is_mine ? times<Sum>{}(element(A.values, entry), element(x, element(A.columns, entry)))
                  : Sum{};
      const unsigned same_row = __match_any_sync(whole_warp, rows[k]);
      Sum sum{};
      for (; owners != 0; owners &= owners - 1) {
        const int owner = countr_zero(owners);
        const Sum other = from_lane(term, owner);
        if (same_row >> owner & 1) sum = sum + other;
      }
      __syncwarp();
      if (is_mine && lane == countr_zero(same_row)) add_to_row(y, rows[k], sum);
    }
  }
}

template <class Matrix, class X, class Y, class Index, class Sum>
__global__ __launch_bounds__(element_threads) void add_carries(next_kernel next, Matrix A, X x, Y y,
                                                               coo_tiles<Index, Sum> tiles) {
  await_previous_kernel(next);
  if (*tiles.out_of_order) return multiply_in_any_order<Sum>(A, x, y);
  // The first of the tiles that carry into a row adds them all. The last tile carries nothing.
  const auto tile = static_cast<Index>(thread_index());
  const Index row = tile < tiles.count - 1 ? tiles.carry_rows[tile] : -1;
  const bool is_first = row >= 0 && (tile == 0 || tiles.carry_rows[tile - 1] != row);
  Index last = tile;
  if (is_first) {
    const auto is_same = [&](Index t) { return tiles.carry_rows[t] == row; };
    Index reach = 1;
    while (tile + reach < tiles.count && is_same(tile + reach)) reach *= 2;
    last = bisect(tile + reach / 2 + 1, smaller(tile + reach, tiles.count), is_same);
  }
  const Sum sum = segment_sum(tiles.carries, tile, last, 1);
  if (is_first) add_to_row(y, row, sum);
}

// A has at least one entry.
template <class Sum, class Matrix, class X, class Y>
void coo_spmv(const cuda_context& context, const Matrix& A, X x, Y y) {
  using Index = typename Matrix::index;
  using tuning = coo_tuning<Index, typename Matrix::value_type, Sum>;
  constexpr int tile_size = tuning::threads * tuning::batch;
  const std::size_t count = divide_up(A.nnz, tile_size);
  const auto carry_rows = make_scratch<Index>(context, count + 1);
  const auto carries = make_scratch<Sum>(context, count);
  // Twice the rows between the samples of an even matrix.
  const auto most_rows = larger<Index>(2 * tile_size, A.num_rows / (gap_samples / 2));
  const coo_tiles<Index, Sum> tiles{static_cast<Index>(count), most_rows, carry_rows.data(),
                                    carries.data(), carry_rows.data() + count};

  launch(context, {gap_samples, element_threads, start::early}, clear_gaps<Matrix, Y, Index, Sum>,
         A, y, tile_size, tiles);
  launch(context, {count, tuning::threads, start::early},
         multiply_coo_tiles<tuning, Matrix, X, Y, Index, Sum>, A, x, y, tiles);
  launch(context, {divide_up(count, element_threads), element_threads, start::early},
         add_carries<Matrix, X, Y, Index, Sum>, kernel_after(), A, x, y, tiles);
}

CUSP_NAMESPACE_END
