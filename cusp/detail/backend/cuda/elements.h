// The element-wise primitives on the GPU.
#pragma once

#include <cusp/detail/backend/cuda/collectives.h>
#include <cusp/detail/backend/cuda/launch.h>
#include <cusp/detail/backend/scratch.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr int element_threads = 256;
constexpr int elements_per_batch = 4;
constexpr int finishing_threads = 1024;
// Enough to balance any GPU, and few enough for one block to add their totals in a few loads each.
constexpr std::size_t most_summing_blocks = 8192;

template <class Function>
__global__ void index_kernel(next_kernel next, std::size_t count, Function function) {
  await_previous_kernel(next);
  if (thread_index() < count) function(thread_index());
}

template <class Function>
void for_each_index(const cuda_context& context, std::size_t count, Function function) {
  if (count == 0) return;
  launch(context, {divide_up(count, element_threads), element_threads, start::early},
         index_kernel<Function>, kernel_after(), count, function);
}

template <class T>
void clear_bytes(const cuda_context& context, const scratch<T, cuda_context>& array) {
  check_cuda(cudaMemsetAsync(array.data(), 0, array.size() * sizeof(T), context.stream),
             "clearing memory");
}

// One thread's share of totals[first, last), for a block of `threads`.
template <class Total>
__device__ Total share_of(const Total* totals, std::size_t first, std::size_t last, int threads) {
  return run_strided<8>(pass_through{}, first + threadIdx.x, last, threads,
                        cursor<access::read, const Total*>{totals});
}

// Every sum over a whole vector ends here.
template <class Step, class Total>
__global__ __launch_bounds__(finishing_threads) void finish_kernel(next_kernel next, Step step,
                                                                   const Total* totals,
                                                                   std::size_t count) {
  await_previous_kernel(next);
  if (!begin_step(step)) return;
  const Total total = block_sum<finishing_threads>(share_of(totals, 0, count, finishing_threads));
  if (threadIdx.x == 0) step.finish(total);
}

template <class Step, class Total>
void finish_step(const cuda_context& context, const Step& step, const Total* totals,
                 std::size_t count) {
  launch(context, {1, finishing_threads, start::early}, finish_kernel<Step, Total>, kernel_after(),
         step, totals, count);
}

template <class Step, class Total, class... Cursors>
__global__ __launch_bounds__(element_threads) void step_kernel(next_kernel next, std::size_t count,
                                                               std::size_t per_block, Step step,
                                                               Total* totals, Cursors... cursors) {
  await_previous_kernel(next);
  if (!begin_step(step)) return;
  unsigned block = blockIdx.x;
  if constexpr (has_direction<Step>) block = step.backwards ? gridDim.x - 1 - block : block;
  const std::size_t first = block * per_block;
  [[maybe_unused]] Total total = run_strided<elements_per_batch>(
      step, first + threadIdx.x, smaller(count, first + per_block), element_threads, cursors...);
  if constexpr (is_summed<Total>) {
    total = block_sum<element_threads>(total);
    if (threadIdx.x != 0) return;
    if (gridDim.x == 1) {
      step.finish(total);
    } else {
      totals[block] = total;
    }
  }
}

struct step_shape {
  std::size_t per_block = element_threads * elements_per_batch;
  std::size_t blocks;

  step_shape(std::size_t count, bool sums) {
    if (sums) per_block *= count / (per_block * most_summing_blocks) + 1;
    blocks = larger<std::size_t>(1, divide_up(count, per_block));
  }
};

// It is not inlined, so that a step's launch is compiled once however often it is called.
template <class Step, class... Cursors>
[[gnu::noinline]] void run_step(const cuda_context& context, std::size_t count, Step step,
                                Cursors... cursors) {
  using Total = total_t<Step, typename Cursors::value_type...>;
  if (count == 0 && !is_summed<Total>) return;
  const step_shape shape(count, is_summed<Total>);
  if constexpr (is_summed<Total>) {
    const auto totals = make_scratch<Total>(context, shape.blocks > 1 ? shape.blocks : 0);
    launch(context, {shape.blocks, element_threads, start::early},
           step_kernel<Step, Total, Cursors...>, kernel_after(shape.blocks > 1), count,
           shape.per_block, step, totals.data(), cursors...);
    if (shape.blocks > 1) finish_step(context, step, totals.data(), shape.blocks);
  } else {
    launch(context, {shape.blocks, element_threads, start::early},
           step_kernel<Step, Total, Cursors...>, kernel_after(), count, shape.per_block, step,
           nullptr, cursors...);
  }
}

CUSP_NAMESPACE_END
