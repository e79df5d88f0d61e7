// The rows of a triangle in *levels*: a row needs only rows of earlier levels, so the GPU can take
// a level's rows at once.
#pragma once

#include <cusp/detail/backend/lanes.h>
#include <cusp/detail/backend/plan_array.h>
#include <cusp/detail/backend/worklist.h>
#include <cusp/transpose.h>

#include <thrust/iterator/reverse_iterator.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The entries on one side of the diagonal, in sorted rows that have no duplicates.
template <class V>
struct strict_triangle {
  raw_rows<int, V> A;
  bool is_lower;

  CUSP_HOST_DEVICE int middle(int row) const { return diagonal_place(A, row); }
  CUSP_HOST_DEVICE bool has_diagonal_at(int row, int k) const {
    return k < A.rows[row + 1] && A.columns[k] == row;
  }
  CUSP_HOST_DEVICE V diagonal(int row) const {
    const int k = middle(row);
    return has_diagonal_at(row, k) ? A.values[k] : V{};
  }
  CUSP_HOST_DEVICE entry_run<int> run(int row) const {
    const int k = middle(row);
    if (is_lower) return {A.rows[row], k};
    return {has_diagonal_at(row, k) ? k + 1 : k, A.rows[row + 1]};
  }
};

#if CUSP_HAS_KERNELS
template <class V>
struct needs_of_row {
  strict_triangle<V> T;
  CUSP_HOST_DEVICE int operator()(std::ptrdiff_t row) const {
    const auto run = T.run(static_cast<int>(row));
    return run.last - run.first;
  }
};

struct needs_nothing {
  const int* waiting;
  CUSP_HOST_DEVICE bool operator()(std::size_t row) const { return waiting[row] == 0; }
};

// The last row that another waits for is of the level just before it.
struct release_rows {
  bool is_lower;
  int* waiting;
  unsigned* levels;

  CUSP_HOST_DEVICE void vertex(int) const {}
  CUSP_HOST_DEVICE bool edge(int row, int user) const {
    if (user == row || (user > row) != is_lower || shared_integer(waiting[user]).add(-1) != 0)
      return false;
    levels[user] = levels[row] + 1;
    return true;
  }
};

struct row_levels {
  plan_array<int, cuda_context> order;  // The rows, level by level.
  std::size_t count = 0;

  row_levels() = default;

  // `users` is the transpose of the triangle's matrix.
  template <class V>
  row_levels(const cuda_context& context, const strict_triangle<V>& T,
             const raw_rows<int, V>& users)
      : order(persistent(context), T.A.num_rows) {
    const std::size_t rows = order.size();
    const auto waiting = scratch_copy<int>(context, tabulated(rows, needs_of_row<V>{T}));
    const auto ready = select_positions<int>(context, rows, needs_nothing{waiting.data()});
    const auto queue = make_scratch<int>(context, rows + 1);
    const auto levels = make_scratch<unsigned>(context, rows);
    copy_elements(context, ready, queue);
    fill_elements(context, levels, 0);
    run_worklist(context, users, queue.data(), static_cast<int>(ready.size() - 1),
                 release_rows{T.is_lower, waiting.data(), levels.data()});
    const unsigned last = fetch(context, levels.data() + fetch(context, queue.data() + rows - 1));
    count = last + std::size_t{1};
    const auto numbers = scratch_copy<unsigned>(context, positions(rows));
    radix_sort(
        context, levels.data(), numbers.data(), rows, {0, bit_width(last)},
        [&](const auto&, const auto& sorted_rows) { copy_elements(context, sorted_rows, order); });
  }

  // The levels of the other triangle, if the pattern is symmetric.
  row_levels reversed(const cuda_context& context) const {
    row_levels other;
    other.order = {persistent(context), order.size()};
    other.count = count;
    copy_elements(context, range{thrust::make_reverse_iterator(order.end()), order.size()},
                  other.order);
    return other;
  }
};

// Tells the rows that wait for a row when its results can be read.
struct row_flags {
  using flag = ::cuda::atomic_ref<int, ::cuda::thread_scope_device>;
  int* is_done;

  // Only the last poll acquires, because that empties the multiprocessor's cache.
  __device__ bool has_finished(int row) const {
    return flag(is_done[row]).load(::cuda::std::memory_order_relaxed) != 0 &&
           flag(is_done[row]).load(::cuda::std::memory_order_acquire) != 0;
  }
  __device__ void finish(int row, lane_group lanes) const {
    lanes.sync();
    if (lanes.member == 0) flag(is_done[row]).store(1, ::cuda::std::memory_order_release);
  }
};

// All blocks are resident and take their rows in order, so none waits for ever.
template <class Work>
__global__ __launch_bounds__(element_threads) void levels_kernel(range<const int*> order, int shift,
                                                                 row_flags flags, Work work) {
  const lane_group lanes(1 << shift);
  const std::size_t stride = std::size_t{gridDim.x} * element_threads >> shift;
  for (std::size_t p = thread_index() >> shift; p < order.size(); p += stride) {
    work(order.first[p], lanes, flags);
    flags.finish(order.first[p], lanes);
  }
}

// Calls work(row, lane_group, row_flags) for each row, with at least 2^shift lanes. Several levels
// run at once, so the work must wait for each row that it needs.
template <class Work>
void for_each_row_by_levels(const cuda_context& context, const row_levels& levels, int shift,
                            Work work) {
  constexpr std::size_t levels_ahead = 6;
  int per_multiprocessor = 0;
  check_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_multiprocessor, levels_kernel<Work>,
                                                           element_threads, 0),
             "asking about a kernel");
  const std::size_t rows = levels.order.size(),
                    rows_in_flight = levels_ahead * divide_up(rows, levels.count);
  const std::size_t most_blocks = per_multiprocessor * multiprocessors();
  // Rows that share a warp hold each other up, so they get more lanes if those would be idle.
  while (shift < 5 && rows_in_flight << (shift + 1) <= most_blocks * element_threads / 2) ++shift;
  const std::size_t wanted = divide_up(rows_in_flight << shift, element_threads);
  const auto is_done = filled<int>(context, rows, 0);
  launch(context, {smaller(wanted, most_blocks), element_threads, start::together},
         levels_kernel<Work>, {levels.order.data(), rows}, shift, {is_done.data()}, work);
}
#endif

CUSP_NAMESPACE_END
