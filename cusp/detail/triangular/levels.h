// The rows of a triangle in *levels*: a row needs only rows of earlier levels, so the GPU can take
// a level's rows at once.
#pragma once

#include <cusp/detail/backend/lanes.h>
#include <cusp/detail/backend/plan_array.h>
#include <cusp/detail/backend/worklist.h>
#include <cusp/transpose.h>

#include <thrust/iterator/reverse_iterator.h>

#include <vector>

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
  plan_array<int, cuda_context> order,
      starts;  // Level l is order[starts[l]] to order[starts[l + 1] - 1].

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
    starts = {persistent(context), last + std::size_t{2}};
    const auto numbers = scratch_copy<unsigned>(context, positions(rows));
    radix_sort(context, levels.data(), numbers.data(), rows, {0, bit_width(last)},
               [&](const auto& sorted_levels, const auto& sorted_rows) {
                 copy_elements(context, sorted_rows, order);
                 compress_indices(context, sorted_levels, starts);
               });
  }

  // The levels of the other triangle, if the pattern is symmetric. Only `order` is turned round.
  row_levels reversed(const cuda_context& context) const {
    row_levels other;
    other.order = {persistent(context), order.size()};
    other.starts = {persistent(context), starts.size()};
    copy_elements(context, range{thrust::make_reverse_iterator(order.end()), order.size()},
                  other.order);
    fill_elements(context, other.starts, 0);
    return other;
  }

  std::size_t count() const { return starts.size() - 1; }
};

// One block may take several levels.
template <class Work>
__global__ __launch_bounds__(solo_threads) void levels_kernel(next_kernel next, const int* order,
                                                              const int* starts, int first,
                                                              int last, int lanes, Work work) {
  await_previous_kernel(next);
  for (int level = first; level < last; ++level) {
    const std::size_t p = starts[level] + thread_index() / lanes;
    if (p < starts[level + 1]) work(order[p], lane_group(lanes));
    __syncthreads();
  }
}

// Calls work(row, lane_group) for each row, after the rows that it needs.
template <class Work>
void for_each_row_by_levels(const cuda_context& context, const row_levels& levels, int lanes,
                            Work work) {
  std::vector<int> starts(levels.starts.size());
  context.transfer(starts.data(), levels.starts.data(), starts.size() * sizeof(int));
  const auto threads_of = [&](int level) {
    return static_cast<std::size_t>(starts[level + 1] - starts[level]) * lanes;
  };
  for (int first = 0, count = static_cast<int>(levels.count()); first < count;) {
    int last = first;
    while (last < count && threads_of(last) <= solo_threads) ++last;
    const grid shape = last != first
                           ? grid{1, solo_threads}
                           : grid{divide_up(threads_of(last++), element_threads), element_threads};
    launch(context, shape, levels_kernel<Work>, kernel_after(last < count), levels.order.data(),
           levels.starts.data(), first, last, lanes, work);
    first = last;
  }
}
#endif

CUSP_NAMESPACE_END
