// Prefix sums of integers.
#pragma once

#include <cusp/detail/backend/elements.h>

#include <numeric>

#if CUSP_HAS_KERNELS
#  include <cusp/detail/backend/cuda/cub.h>

#  include <cub/device/device_scan.cuh>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

// Replaces each count by the sum of those before it.
template <class Index>
void exclusive_sum(const cpu_context& context, Index* counts, std::size_t size) {
  const std::size_t chunks = divide_up(size, elements_per_chunk);
  const auto edge = [=](std::size_t c) { return counts + smaller(size, c * elements_per_chunk); };
  const auto sums = make_scratch<Index>(context, chunks);
  const auto scan = [](Index* first, Index* last, Index sum) {
    for (; first != last; ++first) sum += std::exchange(*first, sum);
  };
  context.for_each_chunk(chunks, [&](std::size_t c) {
    sums.data()[c] = std::accumulate(edge(c), edge(c + 1), Index{});
  });
  scan(sums.begin(), sums.end(), Index{});
  context.for_each_chunk(chunks,
                         [&](std::size_t c) { scan(edge(c), edge(c + 1), sums.data()[c]); });
}

#if CUSP_HAS_KERNELS
constexpr int short_scan_threads = warp_size * warp_size;

// One block takes all, and each warp a stretch. CUB's two launches cost more than that.
template <class Index>
__global__ __launch_bounds__(short_scan_threads) void short_scan(next_kernel next, Index* counts,
                                                                 int size) {
  using Sum = std::common_type_t<Index, int>;
  __shared__ Sum warp_sums[warp_size];
  await_previous_kernel(next);
  const int warp = static_cast<int>(threadIdx.x) / warp_size;
  const int stretch = (size + short_scan_threads - 1) / short_scan_threads * warp_size;
  const int first = warp * stretch + lane_index();
  Sum sum = 0;
#  pragma unroll 8
  for (int i = first; i < smaller(size, (warp + 1) * stretch); i += warp_size) sum += counts[i];
  sum = group_sum(sum);
  if (lane_index() == 0) warp_sums[warp] = sum;
  __syncthreads();
  Sum before = from_lane(group_sum(lane_index() < warp ? warp_sums[lane_index()] : 0), 0);
  for (int i = first; i < first + stretch; i += warp_size) {
    const Sum own = i < size ? counts[i] : 0;
    const Sum end = running_sum(own);
    if (i < size) counts[i] = static_cast<Index>(before + end - own);
    before += from_lane(end, warp_size - 1);
  }
}

template <class Index>
[[gnu::noinline]] void exclusive_sum(const cuda_context& context, Index* counts, std::size_t size) {
  if (size <= 16 * short_scan_threads) {
    return launch(context, {1, short_scan_threads, start::early}, short_scan<Index>, kernel_after(),
                  counts, static_cast<int>(size));
  }
#  if CUB_VERSION < 200800
  if (!fits<int>(size)) fail("cusp", "CUDA 12.8 and older cannot scan ", size, " elements");
#  endif
  call_cub(context, "scanning", [&](void* storage, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(storage, bytes, counts, counts, size, context.stream);
  });
}
#endif

CUSP_NAMESPACE_END
