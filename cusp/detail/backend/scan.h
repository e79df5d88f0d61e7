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
template <class Index>
[[gnu::noinline]] void exclusive_sum(const cuda_context& context, Index* counts, std::size_t size) {
#  if CUB_VERSION < 200800
  if (!fits<int>(size)) fail("cusp", "CUDA 12.8 and older cannot scan ", size, " elements");
#  endif
  call_cub(context, "scanning", [&](void* storage, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(storage, bytes, counts, counts, size, context.stream);
  });
}
#endif

CUSP_NAMESPACE_END
