// Runs many short rounds of work that depend on each other, without a launch for each on the GPU.
// Searches of long, thin graphs are made of these.
#pragma once

#include <cusp/detail/backend/elements.h>

#include <climits>
#include <cuda/atomic>

#if CUSP_HAS_KERNELS
#  include <cusp/detail/backend/cuda/grid_sums.h>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

// For integers whose final value does not depend on the order of the updates.
template <class T>
struct shared_integer {
  ::cuda::atomic_ref<T, ::cuda::thread_scope_device> atomic;
  static constexpr auto order = ::cuda::std::memory_order_relaxed;

  CUSP_HOST_DEVICE explicit shared_integer(T& value) : atomic(value) {}
  CUSP_HOST_DEVICE T get() const { return atomic.load(order); }
  CUSP_HOST_DEVICE void set(T value) const { atomic.store(value, order); }
  CUSP_HOST_DEVICE T add(T amount) const { return atomic.fetch_add(amount, order) + amount; }
  CUSP_HOST_DEVICE bool replace(T expected, T value) const {
    return atomic.compare_exchange_strong(expected, value, order);
  }
  CUSP_HOST_DEVICE void lower_to(T value) const {
    if (value < get()) atomic.fetch_min(value, order);
  }
};

// A worklist calls visit.vertex(v) for each vertex in the queue, and visit.edge(v, u) for each of
// its edges. If that returns true, u joins the queue and is visited in a later round. The queue
// starts with `count` vertices and is long enough for all that may join.
template <class Graph, class Visit>
void run_worklist(const cpu_context&, const Graph& G, int* queue, int count, Visit visit) {
  for (int next = 0; next < count; ++next) {
    const int v = queue[next];
    visit.vertex(v);
    for (auto k = G.row_at(v); k < G.row_at(v + 1); ++k) {
      const auto u = static_cast<int>(element(G.columns, k));
      if (visit.edge(v, u)) queue[count++] = u;
    }
  }
}

// For each round r in [first, last): work.prepare(i, begin, end) for every i in [begin, end), which
// is [starts[r], starts[r + 1]), and then work.complete(i, begin, end). No round is longer than
// short_round(context).
template <class Work>
void run_rounds(const cpu_context&, const int* starts, int first, int last, Work work) {
  for (int r = first; r < last; ++r) {
    for (int i = starts[r]; i < starts[r + 1]; ++i) work.prepare(i, starts[r], starts[r + 1]);
    for (int i = starts[r]; i < starts[r + 1]; ++i) work.complete(i, starts[r], starts[r + 1]);
  }
}

constexpr int short_round(const cpu_context&) {
  return 64;
}

#if CUSP_HAS_KERNELS
constexpr int solo_threads = 1024;
constexpr int short_round(const cuda_context&) {
  return solo_threads;
}

struct queue_state {
  int next, end;
};

// `lanes` threads share a vertex's edges.
template <class Graph, class Visit>
__device__ void visit_round(const Graph& G, int* queue, queue_state round, int* end, int lanes,
                            const Visit& visit) {
  const auto member = static_cast<int>(thread_index() % lanes);
  for (std::size_t i = round.next + thread_index() / lanes; i < round.end;
       i += std::size_t{gridDim.x} * blockDim.x / lanes) {
    const int v = queue[i];
    if (member == 0) visit.vertex(v);
    for (auto k = G.row_at(v) + member, last = G.row_at(v + 1); k < last; k += lanes) {
      const auto u = static_cast<int>(element(G.columns, k));
      if (visit.edge(v, u)) queue[atomicAdd(end, 1)] = u;
    }
  }
}

// One block takes rounds for as long as they are short.
template <class Graph, class Visit>
__global__ __launch_bounds__(solo_threads) void short_rounds_kernel(Graph G, int* queue,
                                                                    queue_state* state, int lanes,
                                                                    Visit visit) {
  __shared__ int end;
  await_previous_kernel();
  queue_state round = *state;
  if (threadIdx.x == 0) end = round.end;
  __syncthreads();
  while (round.end > round.next && round.end - round.next <= 4 * solo_threads / lanes) {
    visit_round(G, queue, round, &end, lanes, visit);
    __syncthreads();
    round = {round.end, end};
    __syncthreads();
  }
  if (threadIdx.x == 0) *state = round;
}

// Resident blocks take rounds for as long as they have from `fewest` to `most` vertices.
template <class Graph, class Visit>
__global__ __launch_bounds__(solo_threads) void long_rounds_kernel(
    Graph G, int* queue, queue_state round, queue_state* state, int lanes, int fewest, int most,
    grid_sums<solo_threads> grid, Visit visit) {
  do {
    visit_round(G, queue, round, &state->end, lanes, visit);
    grid.barrier();
    round = {round.end, shared_integer(state->end).get()};
    grid.barrier();
  } while (round.end - round.next >= fewest && round.end - round.next <= most);
  if (thread_index() == 0) state->next = round.next;
}

template <class Graph, class Visit>
void run_worklist(const cuda_context& context, const Graph& G, int* queue, int count, Visit visit) {
  if (count == 0) return;
  int lanes = 2;
  while (lanes < warp_size && lanes < G.nnz / G.num_rows) lanes *= 2;
  const auto state = make_scratch<queue_state>(context, 1);
  fill_elements(context, state, {0, count});
  const std::size_t per_block = solo_threads / lanes, most_blocks = multiprocessors();
  for (;;) {
    launch(context, {1, solo_threads, start::early}, short_rounds_kernel<Graph, Visit>, G, queue,
           state.data(), lanes, visit);
    const queue_state round = fetch(context, state.data());
    if (round.next == round.end) return;
    // Fewer blocks have a quicker barrier, so they come back for more if the rounds grow.
    constexpr int room_to_grow = 4;
    const std::size_t blocks =
        smaller(most_blocks, room_to_grow * divide_up(round.end - round.next, per_block));
    const auto mailboxes = make_mailboxes(context, blocks);
    launch(context, {blocks, solo_threads, start::together}, long_rounds_kernel<Graph, Visit>, G,
           queue, round, state.data(), lanes, static_cast<int>(per_block),
           blocks == most_blocks ? INT_MAX : static_cast<int>(blocks * per_block),
           {mailboxes.data()}, visit);
  }
}

template <class Work>
__global__ __launch_bounds__(solo_threads) void rounds_kernel(const int* starts, int first,
                                                              int last, Work work) {
  await_previous_kernel();
  for (int r = first; r < last; ++r) {
    const int begin = starts[r], end = starts[r + 1], i = begin + static_cast<int>(threadIdx.x);
    if (i < end) work.prepare(i, begin, end);
    __syncthreads();
    if (i < end) work.complete(i, begin, end);
    __syncthreads();
  }
}

template <class Work>
void run_rounds(const cuda_context& context, const int* starts, int first, int last, Work work) {
  launch(context, {1, solo_threads, start::early}, rounds_kernel<Work>, starts, first, last, work);
}
#endif

CUSP_NAMESPACE_END
