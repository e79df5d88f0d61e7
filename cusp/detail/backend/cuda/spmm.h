// CSR SpMM on the GPU: a sparse matrix times a block of columns. The block is row-major, and a lane
// loads 16 bytes of it.
//
// A warp's lanes are split three ways: among the columns, among the entries of a row, and among
// rows. A row much longer than its neighbours gets the whole warp. The entries are also cut into
// equal *chunks*, and a kernel that runs first sums each chunk that lies within one row, so that no
// row keeps a warp for long. If most rows are long, each is cut into *parts*, and all the first
// parts run before all the second. The warps then sweep x together, and find it in the cache.
// With many columns and rows, a row's lanes may instead load its entries once and *broadcast* them.
#pragma once

#include <cusp/detail/backend/bundle.h>
#include <cusp/detail/backend/cuda/csr_spmv.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class T>
constexpr int bundle_width = sizeof(T) < 16 && 16 % sizeof(T) == 0 ? 16 / sizeof(T) : 1;

template <class Matrix, class T, class Sum>
struct block_work {
  static constexpr int width = bundle_width<T>, batch = 2;
  using Index = typename Matrix::index;
  using sums = bundle<Sum, width>;

  Matrix A;
  const bundle<T, width>* x;
  std::size_t pitch;  // The distance between rows of x, in bundles.
  int bundles, column_shift, chunk_shift;
  sums* chunk_sums;
  unsigned parts;
  sums* part_sums;

  __device__ int column() const { return lane_index() & bits_below(column_shift); }

  // This lane's share of the entries [first, last), when 2^shift lanes share the row.
  __device__ sums share_of(Index first, Index last, int shift, sums sum) const {
    const int stride = 1 << (shift - column_shift);
    const auto* own = x + smaller(column(), bundles - 1);
    first += (lane_index() & bits_below(shift)) >> column_shift;
    for (int left = static_cast<int>(last - first); left > 0; left -= batch * stride) {
      Index columns[batch];
      typename Matrix::value_type values[batch];
      bundle<T, width> gathered[batch];
      CUSP_UNROLL
      for (int k = 0; k < batch; ++k) {
        const bool is_entry = k * stride < left;
        columns[k] =
            is_entry ? static_cast<Index>(element(A.columns, last - left + k * stride)) : 0;
        values[k] =
            is_entry ? element(A.values, last - left + k * stride) : typename Matrix::value_type{};
      }
      CUSP_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (k * stride < left) gathered[k] = own[columns[k] * pitch];
      }
      CUSP_UNROLL
      for (int k = 0; k < batch; ++k)
        sum = sum + times_bundle<Sum, width>{}(values[k], gathered[k]);
    }
    return sum;
  }

  // The same where each lane has a column of its own. The whole warp calls it.
  __device__ sums broadcast_row(Index first, Index last) const {
    constexpr int gathers = 4;
    using Value = typename Matrix::value_type;
    const int lanes = 1 << column_shift;
    const int first_lane = lane_index() - column();
    const auto* own = x + smaller(column(), bundles - 1);
    int left = static_cast<int>(last - first);
    const auto load = [&](int ahead, auto array) {
      return column() + ahead < left ? element(array, last - left + ahead + column())
                                     : iterator_value_t<decltype(array)>{};
    };
    Index coming_column = load(0, A.columns);
    Value coming_value = load(0, A.values);
    sums sum;
    for (; __any_sync(whole_warp, left > 0); left -= lanes) {
      const Index columns = coming_column;
      const Value values = coming_value;
      coming_column = load(lanes, A.columns);
      coming_value = load(lanes, A.values);
      for (int j = 0; j < lanes && __any_sync(whole_warp, j < left); j += gathers) {
        bundle<T, width> gathered[gathers];
        CUSP_UNROLL
        for (int k = 0; k < gathers; ++k) {
          const Index row = from_lane(columns, first_lane + j + k);
          if (j + k < left) gathered[k] = own[row * pitch];
        }
        CUSP_UNROLL
        for (int k = 0; k < gathers; ++k)
          sum =
              sum + times_bundle<Sum, width>{}(from_lane(values, first_lane + j + k), gathered[k]);
      }
    }
    return sum;
  }

  // Adds up the lanes that share a row, and gives each its column's sum.
  __device__ sums join(sums sum, int shift) const {
    for (int gap = 1 << column_shift; gap < 1 << shift; gap *= 2)
      sum = sum + from_lane(sum, lane_index() ^ gap);
    return sum;
  }

  __device__ sums long_row(Index first, Index last) const {
    const Index first_chunk = ((first - 1) >> chunk_shift) + 1, last_chunk = last >> chunk_shift;
    const bool has_chunks = first_chunk < last_chunk;
    sums sum;
    CUSP_DO_NOT_UNROLL
    for (int part = 0; part <= has_chunks; ++part) {
      sum = share_of(part == 0 ? first : last_chunk << chunk_shift,
                     part == 0 && has_chunks ? first_chunk << chunk_shift : last, 5, sum);
    }
#pragma unroll 8
    for (Index i = (first_chunk << column_shift) + lane_index(); i < last_chunk << column_shift;
         i += warp_size) {
      sum = sum + chunk_sums[i];
    }
    return join(sum, 5);
  }
};

// Each block examines 32 chunks.
template <class Work>
__global__ __launch_bounds__(element_threads) void sum_chunks(Work work) {
  using Index = typename Work::Index;
  __shared__ unsigned within_rows;
  const Index chunk_entries = Index{1} << work.chunk_shift;
  await_previous_kernel(next_kernel::ours);
  const auto first_chunk = static_cast<Index>(blockIdx.x) * warp_size;
  if (threadIdx.x < warp_size) {
    const bool is_within = is_chunk_within_row(work.A, first_chunk + lane_index(), chunk_entries);
    const unsigned found = __ballot_sync(whole_warp, is_within);
    if (threadIdx.x == 0) within_rows = found;
  }
  __syncthreads();
  for (int c = threadIdx.x / warp_size; c < warp_size; c += element_threads / warp_size) {
    if ((within_rows >> c & 1) == 0) continue;
    const Index first = (first_chunk + c) * chunk_entries;
    const auto sum = work.join(work.share_of(first, first + chunk_entries, 5, {}), 5);
    if (lane_index() == work.column())
      work.chunk_sums[((first_chunk + c) << work.column_shift) + lane_index()] = sum;
  }
}

enum class row_plan : std::uint8_t { whole, in_parts, broadcast };

template <row_plan Plan, class Work, class Store>
__device__ void multiply_rows_by(const Work& work, int shift, const Store& store) {
  using Index = typename Work::Index;
  constexpr bool has_parts = Plan == row_plan::in_parts;
  await_previous_kernel();
  const std::size_t item = thread_index() >> shift, rows = work.A.num_rows;
  const std::size_t parts = work.parts, part = has_parts ? item / rows : 0;
  const std::size_t row = has_parts && part >= parts ? rows : item - part * rows;
  Index first = work.A.row_at(smaller(row, rows)), last = work.A.row_at(smaller(row + 1, rows));
  if constexpr (has_parts) {
    const std::size_t length = last - first;
    last = first + static_cast<Index>(length * (part + 1) / parts);
    first += static_cast<Index>(length * part / parts);
  }
  const bool is_long =
      last - first >
      (Plan == row_plan::broadcast ? 255 : smaller(255, 32 << (shift - work.column_shift)));
  typename Work::sums sum;
  if constexpr (Plan == row_plan::broadcast) {
    sum = work.broadcast_row(first, is_long ? first : last);
  } else {
    sum = work.join(work.share_of(first, is_long ? first : last, shift, {}), shift);
  }
  const int member = lane_index() & bits_below(shift);
  for (unsigned waiting = __ballot_sync(whole_warp, is_long && member == 0); waiting != 0;
       waiting &= waiting - 1) {
    const int owner = countr_zero(waiting);
    const auto whole = work.long_row(from_lane(first, owner), from_lane(last, owner));
    if (lane_index() - member == owner) sum = whole;
  }
  if (row >= rows || member >= work.bundles) return;
  if constexpr (has_parts) {
    work.part_sums[item * work.bundles + member] = sum;
  } else {
    store(row, member, sum);
  }
}

template <row_plan Plan, class Work, class Store>
__global__ __launch_bounds__(element_threads) void multiply_block_rows(Work work, int shift,
                                                                       Store store) {
  multiply_rows_by<Plan>(work, shift, store);
}

template <class Work, class Store>
__global__ __launch_bounds__(
    element_threads,
    resident_blocks(1536, element_threads)) void broadcast_block_rows(Work work, Store store) {
  multiply_rows_by<row_plan::broadcast>(work, work.column_shift, store);
}

template <class Sums, class Store>
struct join_parts {
  const Sums* part_sums;
  std::size_t sums_per_part;
  unsigned parts;
  int bundles;
  Store store;

  __device__ void operator()(std::size_t i) const {
    Sums sum;
    for (unsigned part = 0; part < parts; ++part) sum = sum + part_sums[part * sums_per_part + i];
    store(i / bundles, static_cast<int>(i % bundles), sum);
  }
};

// Calls store(row, bundle, sums) for each of `bundles` bundles, at most 32, of each row of A x.
// Broadcasting gains a fifth to two fifths on meshes, and costs one more kernel to compile.
template <class Sum, bool MayBroadcast = false, class Matrix, class T, int Width, class Store>
void csr_spmm(const cuda_context& context, const Matrix& A, const bundle<T, Width>* x,
              std::size_t pitch, int bundles, Store store) {
  using Work = block_work<Matrix, T, Sum>;
  using Sums = typename Work::sums;
  const int column_shift = bit_width(bundles - 1);
  const int shift =
      smaller(5, column_shift + bit_width(A.nnz / A.num_rows / (4 << larger(column_shift, 1))));
  // Long rows need no chunks if there are enough of them.
  const int chunk_shift = larger(8, bit_width(A.nnz / larger<std::size_t>(A.num_rows, 4096)));
  const std::size_t chunks = A.nnz >> chunk_shift;
  const auto chunk_sums = make_scratch<Sums>(context, chunks << column_shift);
  constexpr std::size_t fewest_parts = 4;
  const std::size_t entries_per_part = std::size_t{96} << larger(0, 3 - column_shift);
  const std::size_t mean_length = A.nnz / A.num_rows;
  const bool has_parts =
      mean_length >= fewest_parts * entries_per_part && mean_length >> chunk_shift == 0;
  const auto parts = static_cast<unsigned>(has_parts ? mean_length / entries_per_part : 1);
  const std::size_t sums_per_part = has_parts ? static_cast<std::size_t>(A.num_rows) * bundles : 0;
  const auto part_sums = make_scratch<Sums>(context, parts * sums_per_part);
  const Work work{
      A, x, pitch, bundles, column_shift, chunk_shift, chunk_sums.data(), parts, part_sums.data()};
  if (chunks != 0)
    launch(context, {divide_up(chunks, warp_size), element_threads, start::early}, sum_chunks<Work>,
           work);
  if constexpr (MayBroadcast) {
    const std::size_t threads = static_cast<std::size_t>(A.num_rows) << column_shift;
    if (column_shift >= 2 && mean_length >= 10 && mean_length < 200 &&
        threads >= 1000 * mean_length)
      return launch(context, {divide_up(threads, element_threads), element_threads, start::early},
                    broadcast_block_rows<Work, Store>, work, store);
  }
  launch(context,
         {divide_up(std::size_t{parts} * A.num_rows, element_threads >> shift), element_threads,
          start::early},
         has_parts ? multiply_block_rows<row_plan::in_parts, Work, Store>
                   : multiply_block_rows<row_plan::whole, Work, Store>,
         work, shift, store);
  for_each_index(context, sums_per_part,
                 join_parts<Sums, Store>{part_sums.data(), sums_per_part, parts, bundles, store});
}

CUSP_NAMESPACE_END
