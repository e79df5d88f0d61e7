// CSR SpMV in one launch and with no scratch memory, for matrices so small that launches are most
// of their cost.
//
// A row's *work* is its entries plus one. Each block takes the whole rows that begin in an equal
// share of the work, so only its last row can run past its tile. Where the GPU has clusters of
// blocks, they share a last row that is longer than all their shares together.
#pragma once

#include <cusp/detail/backend/cuda/short_rows.h>
#include <cusp/detail/backend/cuda/tile_entries.h>
#include <cusp/detail/backend/cuda/tuning.h>
#include <cusp/detail/backend/sparse_arrays.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Index>
struct alignas(2 * sizeof(Index)) share_start {
  Index row, entry;
};

template <class Matrix>
__host__ __device__ int share_size(const Matrix& A) {
  const bool is_short = A.num_rows + A.nnz <= small_tuning::most_work_in_short_shares;
  return is_short ? small_tuning::short_share : small_tuning::share;
}

template <class Matrix>
std::size_t count_shares(const Matrix& A) {
  constexpr std::size_t cluster = small_tuning::cluster;
  return divide_up(static_cast<std::size_t>(A.num_rows) + A.nnz, cluster * share_size(A)) * cluster;
}

// A plan finds where each share starts beforehand.
template <class Matrix, class Index = typename Matrix::index>
struct find_share_start {
  Matrix A;
  __host__ __device__ share_start<Index> operator()(std::ptrdiff_t share) const {
    const Index row = bisect(Index{}, A.num_rows,
                             [&](Index r) { return r + A.row_at(r) < share * share_size(A); });
    return {row, A.row_at(row)};
  }
};

// Without a plan a warp searches for each start, with two probes for each lane, so that three
// rounds find it among 262,000 rows. The whole block calls it.
template <int Count, class Matrix, class Index>
__device__ void search_shares(const Matrix& A, const unsigned (&shares)[Count],
                              share_start<Index> (&starts)[Count]) {
  constexpr int probes = 2 * warp_size;
  __shared__ uninitialized_array<share_start<Index>, Count> found;
  const int warp = static_cast<int>(threadIdx.x) / warp_size;
  if (warp < Count) {
    unsigned share = 0;
    CUSP_UNROLL
    for (int s = 0; s < Count; ++s) share = s == warp ? shares[s] : share;
    const auto work = static_cast<Index>(share) * share_size(A);
    share_start<Index> start{0, 0};
    for (Index width = A.num_rows; width != 0;) {
      const Index stride = (width + probes - 1) / probes;
      Index offsets[2];
      int before = 0;
      CUSP_UNROLL
      for (int k = 0; k < 2; ++k) {
        const Index row =
            smaller<Index>(start.row + (k * warp_size + lane_index() + 1) * stride - 1, A.num_rows);
        offsets[k] = A.row_at(smaller<Index>(row + 1, A.num_rows));
        before +=
            __popc(__ballot_sync(whole_warp, (row < A.num_rows) & (row + A.row_at(row) < work)));
      }
      const Index entry =
          from_lane(before > warp_size ? offsets[1] : offsets[0], (before - 1) & (warp_size - 1));
      if (before != 0) start = {start.row + before * stride, entry};
      width = stride - 1;
    }
    if (start.row == 0) start.entry = A.row_at(0);
    if (lane_index() == 0) found[warp] = start;
  }
  __syncthreads();
  CUSP_UNROLL
  for (int s = 0; s < Count; ++s) starts[s] = found[s];
}

// The sum of all[k] for k = first, first + stride, ... below last, with Batch of them in flight.
template <int Batch, class Terms, class Index>
__device__ auto sum_strided(const Terms& all, Index first, Index last, int stride) {
  decltype(all[first]) sum{};
  CUSP_DO_NOT_UNROLL
  for (; first < last; first += Batch * stride) {
    decltype(sum) terms[Batch];
    CUSP_UNROLL
    for (int k = 0; k < Batch; ++k) terms[k] = all[smaller<Index>(first + k * stride, last - 1)];
    CUSP_UNROLL
    for (int k = 0; k < Batch; ++k) sum = first + k * stride < last ? sum + terms[k] : sum;
  }
  return sum;
}

// The whole cluster sums all[first, last), into thread 0 of its first block.
template <class Terms, class Index>
__device__ auto sum_in_cluster(const Terms& all, Index first, Index last) {
  using Sum = decltype(all[first]);
  constexpr int threads = small_tuning::threads;
  __shared__ uninitialized_array<Sum, small_tuning::cluster> parts;
  const unsigned blocks = cluster_blocks::size(),
                 own = cluster_blocks::rank() * threads + threadIdx.x;
  const Sum part = sum_strided<8>(all, first + static_cast<Index>(own), last, blocks * threads);
  cluster_blocks::gather(block_sum<threads>(part), parts.data());
  Sum sum{};
  for (unsigned b = 0; b < blocks && own == 0; ++b) sum = sum + parts[b];
  return sum;
}

template <class Matrix, class X, class Term, class Epilogue, class Index, class Total>
__global__ __launch_bounds__(small_tuning::threads)  //
    void small_spmv_kernel(next_kernel next, Matrix A, const share_start<Index>* starts, X x,
                           Term term, Epilogue epilogue, Total* totals) {
  using Sum = typename Term::sum_type;
  constexpr int threads = small_tuning::threads, batch = small_tuning::batch;
  constexpr int tile_size = threads * batch;
  const int share = share_size(A);
  __shared__ uninitialized_array<Sum, tile_size + 1> terms;
  await_previous_kernel(next);
  if (!begin_step(epilogue)) return;
  const int thread = static_cast<int>(threadIdx.x);
  const unsigned cluster = cluster_blocks::size(),
                 first_block = blockIdx.x - cluster_blocks::rank();
  const unsigned shares[] = {blockIdx.x, blockIdx.x + 1, first_block + cluster};
  share_start<Index> ends[3];
  if (starts == nullptr) {
    search_shares(A, shares, ends);
  } else {
    CUSP_UNROLL
    for (int s = 0; s < 3; ++s) ends[s] = starts[shares[s]];
  }
  const terms_of_product<Term, Matrix, X> term_at{A, x, term};
  Total total{};
  const Index last_row = ends[2].row - 1;
  // A cluster takes a row together if that begins within its shares and ends far past them.
  if (cluster != 1 && last_row >= 0 &&
      last_row + ends[2].entry >= static_cast<Index>(shares[2]) * share + tile_size) {
    const Index first = A.row_at(last_row);
    if (last_row + first >= static_cast<Index>(first_block) * share) {
      const Sum sum = sum_in_cluster(term_at, first, ends[2].entry);
      if (blockIdx.x == first_block && thread == 0) total = call_step(epilogue, last_row, sum);
      if (ends[0].row <= last_row && ends[1].row > last_row) ends[1] = {last_row, first};
    }
  }
  const auto [first_row, base] = ends[0];
  const auto rows = static_cast<int>(ends[1].row - first_row);
  const auto entries = static_cast<int>(ends[1].entry - base);
  tile_entries<Matrix, threads, batch> held;
  held.load(A, base, smaller(entries, tile_size));

  const int shift = lanes_per_segment_log2<threads>(rows);
  const int lanes = 1 << shift, per_round = threads >> shift;
  const auto offset_of = [&A, rows, first_row = first_row](int r) {
    return A.row_at(first_row + smaller(r, rows));
  };
  int r = thread >> shift;
  Index first = offset_of(r), last = offset_of(r + 1);
  iterator_value_t<X> gathered[batch];
  held.gather(x, gathered);
  held.store_terms(term, gathered, terms.data());
  if (entries > tile_size) {  // The rest of the last row becomes one more term.
    const Sum rest = block_sum<threads>(
        sum_strided<8>(term_at, base + tile_size + thread, ends[1].entry, threads));
    if (thread == 0) terms[tile_size] = rest;
  }
  __syncthreads();

  for (; r - (lane_index() >> shift) < rows; r += per_round) {
    const int from = smaller<Index>(first - base, tile_size + 1),
              to = smaller<Index>(last - base, tile_size + 1);
    first = offset_of(r + per_round);
    last = offset_of(r + per_round + 1);
    const Sum sum = segment_sum(terms.data(), from, to, lanes);
    if (r < rows && (thread & (lanes - 1)) == 0)
      total = total + call_step(epilogue, first_row + r, sum);
  }
  if constexpr (is_summed<Total>) {
    total = block_sum<threads>(total);
    if (thread == 0) totals[blockIdx.x] = total;
  }
}

template <class Index>
struct small_spmv_plan {
  const share_start<Index>* starts = nullptr;  // count_shares(A) + 1 of them, or null to search.
  bool may_have_long_rows = true;
};

// A has rows and entries.
template <class Matrix, class X, class Term, class Epilogue, class Index = typename Matrix::index>
void small_spmv(const cuda_context& context, const Matrix& A, X x, Term term, Epilogue epilogue,
                small_spmv_plan<Index> plan = {}) {
  using Total = total_t<Epilogue, Index, typename Term::sum_type>;
  grid shape{count_shares(A), small_tuning::threads, start::early};
  if (plan.may_have_long_rows && has_clusters()) shape.cluster = small_tuning::cluster;
  const auto totals = make_scratch<Total>(context, is_summed<Total> ? shape.blocks : 0);
  launch(context, shape, small_spmv_kernel<Matrix, X, Term, Epilogue, Index, Total>,
         kernel_after(is_summed<Total>), A, plan.starts, x, term, epilogue, totals.data());
  if constexpr (is_summed<Total>) finish_step(context, epilogue, totals.data(), shape.blocks);
}

// The longest row that small_spmv takes in a few tens of microseconds.
template <class Lazy = void>
std::size_t longest_small_row() {
  return has_clusters<Lazy>() ? 1 << 18 : 1 << 15;
}

CUSP_NAMESPACE_END
