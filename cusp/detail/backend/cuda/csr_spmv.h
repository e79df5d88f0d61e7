// CSR SpMV on the GPU.
//
// The entries are cut into equal tiles, one for each block, so the time does not depend on how
// they are shared among the rows. A tile *finishes* the rows that end in it. Three kernels run:
//  1. find_tile_rows finds the first row that each tile finishes.
//  2. multiply_tiles loads a tile, gathers x and sums each row from shared memory. It leaves the
//     first row's sum (the head) and that of the row that runs on (the tail) in scratch memory.
//  3. join_tiles adds to each head the tails before it, in order.
#pragma once

#include <cusp/detail/backend/cuda/tile_entries.h>
#include <cusp/detail/backend/cuda/tuning.h>
#include <cusp/detail/backend/empty_spmv.h>
#include <cusp/detail/backend/sparse_arrays.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Index, class Sum>
struct csr_tiles {
  Index count;
  Index most_rows;         // The most rows that a block finishes; helper blocks take the others.
  const Index* first_row;  // The first row that each tile finishes, and then num_rows.
  Sum* heads;
  Sum* tails;
  const Index* order;  // The tile of each block, or null if that is its number.
};

// The row that holds an entry. Each round probes both sides of an interpolated guess, which ends
// the search of an even matrix in a few trips to memory, and the middle, which bounds the others.
template <class Matrix, class Index>
__device__ Index row_of_entry(const Matrix& A, Index entry) {
  Index low = 0, high = A.num_rows;
  Index low_offset = A.row_at(low), high_offset = A.row_at(high);
  if (entry < low_offset) return low;
  if (entry >= high_offset) return high;
  while (high - low > 1) {
    const Index width = high - low;
    const float share = static_cast<float>(entry - low_offset) / (high_offset - low_offset);
    const Index guess = smaller(static_cast<Index>(share * width), width - 1);
    const Index margin = width / 64;
    const Index probes[] = {low + guess - smaller(margin, guess),
                            low + guess + smaller(margin + 1, width - guess), low + width / 2};
    const Index offsets[] = {A.row_at(probes[0]), A.row_at(probes[1]), A.row_at(probes[2])};
    CUSP_UNROLL
    for (int p = 0; p < 3; ++p) {
      if (probes[p] <= low || probes[p] >= high) continue;
      if (offsets[p] <= entry) {
        low = probes[p];
        low_offset = offsets[p];
      } else {
        high = probes[p];
        high_offset = offsets[p];
      }
    }
  }
  return low;
}

// Whether the entries [chunk * size, (chunk + 1) * size) exist and are all in one row.
template <class Matrix, class Index>
__device__ bool is_chunk_within_row(const Matrix& A, Index chunk, Index size) {
  if (chunk >= A.row_at(A.num_rows) / size) return false;
  const Index first = chunk * size, row = row_of_entry(A, first);
  return A.row_at(row) <= first && A.row_at(row + 1) >= first + size;
}

template <class Matrix, class Index>
__global__ void find_tile_rows(Matrix A, int tile_size, Index tiles, Index* first_row) {
  await_previous_kernel(next_kernel::ours);
  const auto tile = static_cast<Index>(thread_index());
  if (tile > tiles) return;
  first_row[tile] = tile == 0 ? 0 : tile == tiles ? A.num_rows : row_of_entry(A, tile * tile_size);
}

// The rows [first, last) that one block finishes, and the tile that holds their entries.
template <class Index>
struct block_rows {
  Index tile, first, last;
};

// A long run of empty rows would fall to one block. Helper h examines the h-th stretch of
// most_rows rows, and takes those that lie too far into their tile for its own block.
template <int TileSize, class Matrix, class Index, class Sum>
__device__ block_rows<Index> rows_to_help(const Matrix& A, const csr_tiles<Index, Sum>& tiles,
                                          Index helper) {
  const Index stretch = (helper + 1) * tiles.most_rows;
  const Index tile =
      smaller(larger<Index>(A.row_at(stretch + 1) - 1, 0) / TileSize, tiles.count - 1);
  await_previous_kernel(next_kernel::ours);
  const Index tile_first = tiles.first_row[tile], tile_last = tiles.first_row[tile + 1];
  if (tile_last - tile_first <= tiles.most_rows) return {tile, 0, 0};
  return {tile, larger(stretch, tile_first + tiles.most_rows),
          stretch + smaller(tiles.most_rows, tile_last - stretch)};
}

template <class Tuning, class Matrix, class X, class Term, class Epilogue, class Index, class Sum,
          class Total>
__global__ __launch_bounds__(Tuning::threads,
                             resident_blocks(Tuning::resident, Tuning::threads))  //
    void multiply_tiles(Matrix A, X x, Term term, Epilogue epilogue, csr_tiles<Index, Sum> tiles,
                        Total* totals) {
  constexpr int threads = Tuning::threads, batch = Tuning::batch, tile_size = threads * batch;
  __shared__ uninitialized_array<Sum, tile_size> terms;
  if (!begin_step(epilogue)) return;
  const int thread = static_cast<int>(threadIdx.x);

  block_rows<Index> mine{static_cast<Index>(blockIdx.x), 0, 0};
  const bool is_helper = mine.tile >= tiles.count;
  if (is_helper) {
    mine = rows_to_help<tile_size>(A, tiles, mine.tile - tiles.count);
    if (mine.first >= mine.last) {
      if (is_summed<Total> && thread == 0) totals[blockIdx.x] = Total{};
      return;
    }
  } else if (tiles.order != nullptr) {
    mine.tile = tiles.order[blockIdx.x];
  }

  // Every load is issued before any is used, and these before the first kernel has ended.
  const Index base = mine.tile * tile_size;
  const int entries = static_cast<int>(smaller<Index>(tile_size, A.nnz - base));
  tile_entries<Matrix, threads, batch> held;
  held.load(A, base, entries);
  const Index used = A.row_at(A.num_rows) - base;

  await_previous_kernel(next_kernel::ours);
  const Index head_row = tiles.first_row[mine.tile], tail_row = tiles.first_row[mine.tile + 1];
  held.decode();
  if (used < entries) held.discard_from(used);
  iterator_value_t<X> gathered[batch];
  held.gather(x, gathered);
  if (!is_helper) {
    mine.first = head_row;
    mine.last = head_row + smaller(tiles.most_rows, tail_row - head_row);
  }
  const int finished = static_cast<int>(mine.last - mine.first);
  const int segments = finished + (!is_helper && tail_row < A.num_rows ? 1 : 0);

  const int shift = lanes_per_segment_log2<threads>(segments);
  const int lanes = 1 << shift, per_round = threads >> shift;
  const auto bounds_of = [&](int segment, Index& first, Index& last) {
    first = last = 0;
    if (segment >= segments) return;
    const Index row = segment < finished ? mine.first + segment : tail_row;
    first = A.row_at(row);
    last = A.row_at(row + 1);
  };
  const auto within_tile = [&](Index offset) {
    return static_cast<int>(larger<Index>(0, smaller<Index>(offset - base, entries)));
  };
  int segment = thread >> shift;
  Index first, last;
  bounds_of(segment, first, last);

  held.store_terms(term, gathered, terms.data());
  __syncthreads();

  Total total{};
  for (int warp_first = (thread & -warp_size) >> shift; warp_first < segments;
       warp_first += per_round, segment += per_round) {
    const int from = within_tile(first), to = within_tile(last);
    bounds_of(segment + per_round, first, last);
    const Sum sum = segment_sum(terms.data(), from, to, lanes);
    if (segment >= segments || (thread & (lanes - 1)) != 0) continue;
    if (segment == finished) {
      tiles.tails[mine.tile] = sum;
    } else if (mine.first + segment == head_row) {
      tiles.heads[mine.tile] = sum;
    } else {
      total = total + call_step(epilogue, mine.first + segment, sum);
    }
  }
  if constexpr (is_summed<Total>) {
    total = block_sum<threads>(total);
    if (thread == 0) totals[blockIdx.x] = total;
  }
}

// Completes the rows that span tiles. Its blocks also add up the `tile_totals` totals of
// multiply_tiles, and append their own.
template <class Matrix, class Epilogue, class Index, class Sum, class Total>
__global__ __launch_bounds__(element_threads) void join_tiles(next_kernel next, Matrix A,
                                                              int tile_size, Epilogue epilogue,
                                                              csr_tiles<Index, Sum> tiles,
                                                              Total* totals, Index tile_totals) {
  // The search ended before multiply_tiles let this kernel start.
  const auto tile = static_cast<Index>(thread_index());
  const Index row = tile < tiles.count ? tiles.first_row[tile] : 0;
  const bool has_head = tile < tiles.count && row < tiles.first_row[tile + 1];
  const Index first_tile = has_head ? A.row_at(row) / tile_size : tile;
  await_previous_kernel(next);
  if (!begin_step(epilogue)) return;
  const Sum head = has_head ? tiles.heads[tile] : Sum{};
  const Sum tails = segment_sum(tiles.tails, first_tile, tile, 1);
  [[maybe_unused]] Total total = has_head ? call_step(epilogue, row, tails + head) : Total{};
  if constexpr (is_summed<Total>) {
    total = block_sum<element_threads>(tile < tile_totals ? total + totals[tile] : total);
    if (threadIdx.x == 0) totals[tile_totals + blockIdx.x] = total;
  }
}

template <class Tuning, class Matrix>
std::size_t count_tiles(const Matrix& A) {
  return larger<std::size_t>(1, divide_up(A.nnz, Tuning::threads * Tuning::batch));
}

// `first_row` has one more element than there are tiles.
template <class Tuning, class Matrix, class Index>
void search_tiles(const cuda_context& context, const Matrix& A, Index* first_row) {
  const std::size_t count = count_tiles<Tuning>(A);
  launch(context, {count / Tuning::search_threads + 1, Tuning::search_threads, start::early},
         find_tile_rows<Matrix, Index>, A, Tuning::threads * Tuning::batch,
         static_cast<Index>(count), first_row);
}

// A matrix whose tiles' first rows have been found. multiply_tiles reads the matrix before it
// awaits the kernel before it, so it may start early only straight after search_tiles.
template <class Matrix>
struct searched_csr {
  Matrix A;
  const typename Matrix::index* first_row;
  start when;
  const typename Matrix::index* order = nullptr;  // See csr_tiles.
};

template <class Matrix, class Sum, bool IsSummed>
struct tuning_of : csr_tuning<typename Matrix::index, typename Matrix::value_type, Sum> {};

template <class Matrix, class X, class Term, class Epilogue>
void csr_spmv(const cuda_context& context, const searched_csr<Matrix>& searched, X x, Term term,
              Epilogue epilogue) {
  const auto& [A, first_row, when, order] = searched;
  using Index = typename Matrix::index;
  using Sum = typename Term::sum_type;
  using Total = total_t<Epilogue, Index, Sum>;
  using Tuning = tuning_of<Matrix, Sum, is_summed<Total>>;
  const std::size_t count = count_tiles<Tuning>(A);
  const auto most_rows = larger<Index>(Tuning::fewest_rows, A.num_rows / Tuning::helpers + 1);
  const std::size_t blocks = count + (A.num_rows - 1) / most_rows;
  const std::size_t joining = divide_up(is_summed<Total> ? blocks : count, element_threads);
  const auto partial_sums = make_scratch<Sum>(context, 2 * count);
  const auto totals = make_scratch<Total>(context, is_summed<Total> ? blocks + joining : 0);
  const csr_tiles<Index, Sum> tiles{
      static_cast<Index>(count),   most_rows, first_row, partial_sums.data(),
      partial_sums.data() + count, order};
  launch(context, {blocks, Tuning::threads, when},
         multiply_tiles<Tuning, Matrix, X, Term, Epilogue, Index, Sum, Total>, A, x, term, epilogue,
         tiles, totals.data());
  launch(context, {joining, element_threads, start::early},
         join_tiles<Matrix, Epilogue, Index, Sum, Total>, kernel_after(is_summed<Total>), A,
         Tuning::threads * Tuning::batch, epilogue, tiles, totals.data(),
         static_cast<Index>(blocks));
  if constexpr (is_summed<Total>) finish_step(context, epilogue, totals.data() + blocks, joining);
}

template <class Matrix, class X, class Term, class Epilogue>
void csr_spmv(const cuda_context& context, const Matrix& A, X x, Term term, Epilogue epilogue) {
  using Sum = typename Term::sum_type;
  using Tuning = tuning_of<Matrix, Sum, false>;
  if (A.num_rows == 0 || A.nnz == 0) return empty_spmv<Sum>(context, A.num_rows, epilogue);
  const auto first_row = make_scratch<typename Matrix::index>(context, count_tiles<Tuning>(A) + 1);
  search_tiles<Tuning>(context, A, first_row.data());
  csr_spmv(context, searched_csr<Matrix>{A, first_row.data(), start::early}, x, term, epilogue);
}

CUSP_NAMESPACE_END
