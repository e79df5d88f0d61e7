// BSR SpMV on the GPU, for blocks that have no more elements than a thread block has threads.
//
// A *team* has a thread for each element of a block, so its loads are adjacent and each thread
// needs only one sum. A few teams share a block row, and add up their sums in shared memory. A row
// that is much longer than the mean gets all the teams. As in spmm.h, a kernel that runs first sums
// each *chunk* of blocks that lies within one row, so that no row keeps a thread block for long.
#pragma once

#include <cusp/detail/backend/block_arrays.h>
#include <cusp/detail/backend/cuda/csr_spmv.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Divides numbers up to 1,024 by one up to 256, in two instructions where `/` takes twenty.
struct small_divisor {
  int divisor, reciprocal;

  explicit small_divisor(int value) : divisor(value), reciprocal((1 << 20) / value + 1) {}
  __device__ int quotient(int number) const { return number * reciprocal >> 20; }
  __device__ int remainder(int number) const { return number - quotient(number) * divisor; }
};

template <class Matrix, class X, class Term>
struct bsr_work {
  using Index = typename Matrix::index;
  using Sum = typename Term::sum_type;
  static constexpr int batch = bsr_tuning::batch<typename Matrix::value_type, iterator_value_t<X>>;

  Matrix A;
  X x;
  Term term;
  small_divisor by_size, by_area;
  int teams;        // In a thread block. The threads past the last team are idle.
  int chunk_size;   // In blocks.
  Sum* chunk_sums;  // A sum for each row of a block, for each chunk. Null if there are no chunks.

  __device__ int team() const { return by_area.quotient(threadIdx.x); }
  __device__ int own_element() const { return by_area.remainder(threadIdx.x); }
  __device__ int own_row() const {
    return A.column_stride == 1 ? by_size.quotient(own_element())
                                : by_size.remainder(own_element());
  }
  __device__ int own_column() const {
    return A.column_stride == 1 ? by_size.remainder(own_element())
                                : by_size.quotient(own_element());
  }

  // Adds to `sum` this thread's element of the blocks first, first + stride, ... below last.
  __device__ Sum share_of(Index first, Index last, int stride, Sum sum) const {
    const X own_x = in_register(x + own_column());
    auto values = A.values + (static_cast<std::size_t>(first) * A.area() + own_element());
    auto columns = A.columns + first;
    const int value_stride = stride * A.area();
    CUSP_DO_NOT_UNROLL
    for (Index left = last - first; left > 0; left -= batch * stride) {
      Index block_columns[batch];
      typename Matrix::value_type held[batch];
      iterator_value_t<X> gathered[batch];
      CUSP_UNROLL
      for (int k = 0; k < batch; ++k) {
        const bool is_block = k * stride < left;
        block_columns[k] = is_block ? static_cast<Index>(element(columns, k * stride)) : 0;
        held[k] = is_block ? element(values, k * value_stride) : typename Matrix::value_type{};
      }
      CUSP_UNROLL
      for (int k = 0; k < batch; ++k) gathered[k] = element(own_x, block_columns[k] * A.size);
      CUSP_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (k * stride < left) sum = sum + term(held[k], gathered[k]);
      }
      values += batch * value_stride;
      columns += batch * stride;
    }
    return sum;
  }

  // Row i's sum, from the threads' sums of `count` teams.
  __device__ Sum join(const Sum* sums, int count, int i) const {
    Sum sum{};
    CUSP_DO_NOT_UNROLL
    for (int t = 0; t < count; ++t) {
      CUSP_DO_NOT_UNROLL
      for (int j = 0; j < A.size; ++j)
        sum = sum + sums[t * A.area() + i * A.row_stride + j * A.column_stride];
    }
    return sum;
  }

  // The whole thread block sums the blocks [first, last), and thread i gets row i's sum.
  __device__ Sum sum_together(Index first, Index last, bool uses_chunks, Sum* sums) const {
    const Index first_chunk = divide_up(first, chunk_size), last_chunk = last / chunk_size;
    uses_chunks = uses_chunks && first_chunk < last_chunk;
    Sum sum{};
    CUSP_DO_NOT_UNROLL
    for (int part = 0; part <= uses_chunks && team() < teams; ++part) {
      sum = share_of((part == 0 ? first : last_chunk * chunk_size) + team(),
                     part == 0 && uses_chunks ? first_chunk * chunk_size : last, teams, sum);
    }
    if (uses_chunks) await_previous_kernel();
    if (uses_chunks && team() < teams) {
      for (Index c = first_chunk + team() * A.size + own_column(); c < last_chunk;
           c += teams * A.size)
        sum = sum + chunk_sums[static_cast<std::size_t>(c) * A.size + own_row()];
    }
    __syncthreads();
    sums[threadIdx.x] = sum;
    __syncthreads();
    return threadIdx.x < A.size ? join(sums, teams, threadIdx.x) : Sum{};
  }
};

// Each thread block examines 32 chunks, which lie far apart so that a long row is shared out.
template <class Work>
__global__ __launch_bounds__(bsr_tuning::threads) void sum_bsr_chunks(Work work) {
  using Index = typename Work::Index;
  __shared__ uninitialized_array<typename Work::Sum, bsr_tuning::threads> sums;
  __shared__ unsigned within_rows;
  await_previous_kernel(next_kernel::ours);
  const auto chunk_of = [](int lane) { return static_cast<Index>(blockIdx.x + gridDim.x * lane); };
  if (threadIdx.x < warp_size) {
    const unsigned found = __ballot_sync(
        whole_warp, is_chunk_within_row(work.A, chunk_of(lane_index()), Index{work.chunk_size}));
    if (threadIdx.x == 0) within_rows = found;
  }
  __syncthreads();
  for (unsigned left = within_rows; left != 0; left &= left - 1) {
    const Index chunk = chunk_of(countr_zero(left)), first = chunk * work.chunk_size;
    const auto sum = work.sum_together(first, first + work.chunk_size, false, sums.data());
    if (threadIdx.x < work.A.size)
      work.chunk_sums[static_cast<std::size_t>(chunk) * work.A.size + threadIdx.x] = sum;
  }
}

// A thread block takes `rows_per_turn` block rows at a time, `turns` times.
struct bsr_shape {
  small_divisor teams_per_row;
  int rows_per_turn, turns;
  int longest_short;  // Longer rows get all the teams.
};

template <class Work, class Epilogue>
__global__ __launch_bounds__(bsr_tuning::threads,
                             resident_blocks(bsr_tuning::resident<typename Work::Sum>,
                                             bsr_tuning::threads))  //
    void multiply_bsr_rows(Work work, bsr_shape shape, Epilogue epilogue) {
  using Index = typename Work::Index;
  constexpr int threads = bsr_tuning::threads;
  __shared__ uninitialized_array<typename Work::Sum, threads * bsr_tuning::most_turns> sums;
  __shared__ Index offsets[threads * bsr_tuning::most_turns + 1];
  // The chunks' kernel has awaited the earlier ones, so only its own results may be late. This
  // kernel must not end before it, though.
  if (work.chunk_sums == nullptr || blockIdx.x == 0) await_previous_kernel();
  const auto& A = work.A;
  const int thread = static_cast<int>(threadIdx.x), teams_per_row = shape.teams_per_row.divisor;
  const auto first_row = static_cast<Index>(blockIdx.x) * shape.rows_per_turn * shape.turns;
  const auto rows =
      static_cast<int>(smaller<Index>(shape.rows_per_turn * shape.turns, A.num_rows - first_row));
  CUSP_DO_NOT_UNROLL
  for (int r = thread; r <= rows; r += threads) offsets[r] = A.row_at(first_row + r);
  __syncthreads();
  const auto is_long = [&](int r) { return offsets[r + 1] - offsets[r] > shape.longest_short; };
  const auto finish = [&](int r, int i, const auto& sum) {
    epilogue(static_cast<std::size_t>(first_row + r) * A.size + i, sum);
  };

  const int per_row = teams_per_row * A.area(),
            first_own = shape.teams_per_row.quotient(work.team());
  bool has_long_rows = false;
  CUSP_DO_NOT_UNROLL
  for (int r = first_own < shape.rows_per_turn ? first_own : rows; r < rows;
       r += shape.rows_per_turn) {
    if (is_long(r)) {
      has_long_rows = true;
      continue;
    }
    sums[(r - first_own) * per_row + thread] = work.share_of(
        offsets[r] + shape.teams_per_row.remainder(work.team()), offsets[r + 1], teams_per_row, {});
  }
  has_long_rows = __syncthreads_or(has_long_rows);
  CUSP_DO_NOT_UNROLL
  for (int row = thread; row < rows * A.size; row += threads) {
    const int r = work.by_size.quotient(row), i = work.by_size.remainder(row);
    if (!is_long(r)) finish(r, i, work.join(sums.data() + r * per_row, teams_per_row, i));
  }
  for (int r = 0; has_long_rows && r < rows; ++r) {
    if (!is_long(r)) continue;
    const auto sum =
        work.sum_together(offsets[r], offsets[r + 1], work.chunk_sums != nullptr, sums.data());
    if (thread < A.size) finish(r, thread, sum);
  }
}

// A thread does best with a few batches to take, unless that leaves the GPU short of threads.
template <class Work>
bsr_shape choose_bsr_shape(const Work& work) {
  constexpr std::size_t enough_thread_blocks = 4096;
  // A team of the smallest blocks reads only a part of a cache line, so more of them share a row.
  const std::size_t blocks_per_thread = work.A.size <= 2 ? 18 : 28;
  const std::size_t rows = work.A.num_rows, mean_length = divide_up(work.A.nnz, rows),
                    teams = work.teams;
  const std::size_t wanted = std::clamp<std::size_t>(work.A.nnz / (teams * enough_thread_blocks),
                                                     Work::batch, blocks_per_thread);
  const std::size_t rows_per_turn =
      teams / smaller<std::size_t>(teams, divide_up(mean_length, wanted));
  const std::size_t per_row = teams / rows_per_turn;
  const std::size_t turns =
      std::clamp<std::size_t>(wanted * per_row / mean_length, 1, bsr_tuning::most_turns);
  const std::size_t longest_short =
      smaller<std::size_t>(4 * larger(mean_length, per_row * Work::batch), 2 * work.chunk_size);
  return {small_divisor(static_cast<int>(per_row)), static_cast<int>(rows_per_turn),
          static_cast<int>(turns), static_cast<int>(longest_short)};
}

// A has rows and blocks.
template <class Matrix, class X, class Term, class Epilogue>
void small_blocks_spmv(const cuda_context& context, const Matrix& A, X x, Term term,
                       Epilogue epilogue) {
  using Work = bsr_work<Matrix, X, Term>;
  constexpr int threads = bsr_tuning::threads, fewest_chunks = 32;
  const int teams = threads / A.area(),
            chunk_size = teams * Work::batch * bsr_tuning::batches_per_chunk;
  const std::size_t chunks = A.nnz / chunk_size < fewest_chunks ? 0 : A.nnz / chunk_size;
  const auto chunk_sums = make_scratch<typename Work::Sum>(context, chunks * A.size);
  const Work work{A,
                  x,
                  term,
                  small_divisor(A.size),
                  small_divisor(A.area()),
                  teams,
                  chunk_size,
                  chunk_sums.data()};
  const bsr_shape shape = choose_bsr_shape(work);
  if (chunks != 0)
    launch(context, {divide_up(chunks, warp_size), threads, start::early}, sum_bsr_chunks<Work>,
           work);
  launch(context, {divide_up(A.num_rows, shape.rows_per_turn * shape.turns), threads, start::early},
         multiply_bsr_rows<Work, Epilogue>, work, shape, epilogue);
}

CUSP_NAMESPACE_END
