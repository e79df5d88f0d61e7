// Many iterations of a small system in one kernel, whose blocks wait for each other.
//
// Each block owns a range of rows, and keeps their entries in shared memory if they fit. It also
// has its own copy of the solver's state: all blocks add the same partial sums in the same order,
// so the copies agree.
#pragma once

#include <cusp/detail/backend/csr_spmv_plan.h>
#include <cusp/detail/backend/cuda/grid_sums.h>
#include <cusp/detail/backend/cuda/short_rows.h>
#include <cusp/krylov/detail/steps.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr int resident_threads = 1024;
constexpr std::size_t work_per_resident_block = 4096;

// Stands in for solver_run inside the kernel.
template <class Matrix, class Weights, class V, class State>
struct resident_run {
  using Index = typename Matrix::index;

  Matrix rows;  // The block's own rows, which begin at first_row.
  Index first_row;
  Weights weights;
  State* state;
  grid_sums<resident_threads> grid;
  std::size_t iteration;

  template <class Step, class... Operands>
  __device__ void apply(const Operands&... operands) {
    fused_step<Step, V, State> step{state, iteration};
    if (!step.begin()) return;
    finish(step, run_strided<2>(step, first_row + threadIdx.x, first_row + rows.num_rows,
                                resident_threads, operands.open()...));
  }

  // The step must have a sum, whose barrier keeps x from changing under other blocks.
  template <class Step, class Vector>
  __device__ void multiply_and_apply(const Vector& x, Vector& y, const Vector& other) {
    fused_epilogue<Step, V, State> step{{state, iteration}, other.begin(), y.begin(), state->gain};
    if (!step.begin()) return;
    const int thread = static_cast<int>(threadIdx.x), count = static_cast<int>(rows.num_rows);
    const int shift = lanes_per_segment_log2<resident_threads>(count);
    grid.barrier();
    total_t<decltype(step), Index, V> total{};
    for (int r = thread >> shift; r - (lane_index() >> shift) < count;
         r += resident_threads >> shift) {
      total = total + multiply_short_row<V>(rows, first_row, Index{r}, shift, x.begin(), step);
    }
    finish(step, total);
  }

  template <class Vector>
  __device__ void precondition([[maybe_unused]] const Vector& r, [[maybe_unused]] Vector& z) const {
    if constexpr (!std::is_null_pointer_v<Weights>) {
      run_strided<2>(xmy_step{}, first_row + threadIdx.x, first_row + rows.num_rows,
                     resident_threads, cursor<access::read, Weights>{weights}, reads(r).open(),
                     writes(z).open());
    }
  }

  template <class Vector>
  __device__ void check_halfway(const Vector&) const {}

  template <class Step, class Total>
  __device__ void finish([[maybe_unused]] const Step& step, [[maybe_unused]] Total total) {
    if constexpr (is_summed<Total>) {
      total = grid.sum(total);
      if (threadIdx.x == 0) step.finish(total);
      __syncthreads();
    }
  }
};

template <class T>
__device__ const T* copy_to_shared(const T* from, std::size_t count, char*& next_free) {
  T* to = reinterpret_cast<T*>(next_free);
  for (std::size_t i = threadIdx.x; i < count; i += resident_threads) to[i] = from[i];
  next_free += count * sizeof(T);
  return to;
}

template <class Iteration, class Matrix, class Weights, class V, class State, class... Ranges>
__global__ __launch_bounds__(resident_threads) void resident_kernel(
    Matrix A, Weights weights, std::size_t shared_bytes, State* state, std::uint64_t* mailboxes,
    std::size_t first, std::size_t last, Ranges... ranges) {
  using Index = typename Matrix::index;
  extern __shared__ uint4 staging_storage[];
  __shared__ uninitialized<State> own_state;
  const auto copy_state = [](const State* from, State* to) {
    for (std::size_t w = threadIdx.x; w < sizeof(State) / sizeof(int); w += resident_threads) {
      reinterpret_cast<int*>(to)[w] = reinterpret_cast<const int*>(from)[w];
    }
  };
  copy_state(state, &own_state.get());

  // A row costs as much as several entries, because of its share of the vectors.
  const auto work_before = [&](Index row) { return A.row_at(row) + std::int64_t{8} * row; };
  const std::int64_t share = work_before(A.num_rows) * (blockIdx.x + lane_index() % 2) / gridDim.x;
  const Index edge =
      bisect<Index>(0, A.num_rows, [&](Index row) { return work_before(row) < share; });
  const Index first_row = from_lane(edge, 0), count = from_lane(edge, 1) - first_row;
  const Index base = A.row_at(first_row), entries = A.row_at(first_row + count) - base;
  Matrix rows{A.rows + first_row, A.columns, A.values, count, A.nnz};
  if (entries * sizeof(*A.values) + (entries + count + 2) * sizeof(*A.rows) <= shared_bytes) {
    char* next_free = reinterpret_cast<char*>(staging_storage);
    rows.values = copy_to_shared(A.values + base, entries, next_free) - base;
    next_free += -reinterpret_cast<std::uintptr_t>(next_free) % sizeof(*A.rows);
    rows.columns = copy_to_shared(A.columns + base, entries, next_free) - base;
    rows.rows = copy_to_shared(rows.rows, count + 1, next_free);
  }
  __syncthreads();

  resident_run<Matrix, Weights, V, State> run{rows,        first_row, weights, &own_state.get(),
                                              {mailboxes}, first};
  for (; run.iteration < smaller(last, run.state->stop_at); ++run.iteration) {
    Iteration::apply(run, ranges...);
  }
  if (blockIdx.x == 0) copy_state(run.state, state);
}

// Runs iterations [first, last), or up to the one that stops the solve.
template <class Iteration, class V, class Matrix, class Weights, class State, class... Ranges>
void run_resident(const cuda_context& context, const Matrix& A, Weights weights, State* state,
                  std::size_t first, std::size_t last, Ranges... ranges) {
  constexpr std::size_t static_bytes = sizeof(State) + 8192;
  const auto kernel = resident_kernel<Iteration, Matrix, Weights, V, State, Ranges...>;
  const std::size_t work = static_cast<std::size_t>(A.num_rows) + A.nnz;
  const std::size_t blocks = std::min(
      {divide_up(work, work_per_resident_block), multiprocessors(), std::size_t{resident_threads}});
  const std::size_t most_bytes =
      once_per_device<read_attribute<cudaDevAttrMaxSharedMemoryPerBlockOptin>>() - static_bytes;
  const std::size_t bytes = smaller(
      most_bytes, (work / blocks + longest_short_row) * (sizeof(*A.values) + sizeof(*A.rows)));
  allow_shared_bytes(kernel, most_bytes);
  const auto mailboxes = make_mailboxes(context, blocks);
  launch(context, {blocks, resident_threads, start::together, bytes}, kernel, A, weights, bytes,
         state, mailboxes.data(), first, last, ranges...);
}

CUSP_NAMESPACE_END
