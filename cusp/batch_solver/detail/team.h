// The threads that work on one small system: a block on the GPU, and one thread on the CPU. All of
// them make each call, which ends with a barrier.
#pragma once

#include <cusp/detail/backend/lanes.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct system_team {
  static constexpr int most_threads = 512;

#ifdef __CUDA_ARCH__
  __device__ static int member() { return static_cast<int>(threadIdx.x); }
  __device__ static int size() { return static_cast<int>(blockDim.x); }
  __device__ static void sync() { __syncthreads(); }

  // All sums share it, since a block may be one warp with little memory of its own.
  __device__ static void* warp_sums() {
    __shared__ uint4 slots[4 * most_threads / warp_size];
    return slots;
  }
#else
  static int member() { return 0; }
  static int size() { return 1; }
  static void sync() {}
#endif

  template <class Work>
  CUSP_HOST_DEVICE static void for_each(int count, Work work) {
    for (int i = member(); i < count; i += size()) work(i);
    sync();
  }

  // Calls work(i, j), where neighbouring threads have neighbouring i.
  template <class Work>
  CUSP_HOST_DEVICE static void for_each(int height, int width, Work work) {
#ifdef __CUDA_ARCH__
    for_each(height * width, [&](int k) { work(k % height, k / height); });
#else
    for (int j = 0; j < width; ++j) {
      for (int i = 0; i < height; ++i) work(i, j);
    }
#endif
  }

  // Every thread gets the total of term(i).
  template <class Term>
  CUSP_HOST_DEVICE static auto sum(int count, Term term) {
    using Total = decltype(term(0));
    static_assert(sizeof(Total) <= 64);
    Total total{};
    for (int i = member(); i < count; i += size()) total = total + term(i);
#ifdef __CUDA_ARCH__
    Total* const slots = static_cast<Total*>(warp_sums());
    total = group_sum(total);
    if (lane_index() == 0) slots[member() / warp_size] = total;
    sync();
    total = slots[0];
    for (int warp = 1; warp < size() / warp_size; ++warp) total = total + slots[warp];
    sync();
#endif
    return total;
  }

  // For each item in [first, last), calls finish(item, total) with the total of term(k) from its
  // offset to the next. Where the items are few, several threads share each.
  template <class Term, class Finish>
  CUSP_HOST_DEVICE static void sum_segments(int first, int last, const int* offsets, Term term,
                                            Finish finish) {
    const int shift =
        CUSP_IN_DEVICE_CODE
            ? smaller(5, larger(0, bit_width(size() - 1) - bit_width(last - first - 1)))
            : 0;
    const int lane = member() & ((1 << shift) - 1);
    for (; first < last; first += size() >> shift) {
      const int item = first + (member() >> shift);
      const int end = item < last ? offsets[item + 1] : 0;
      decltype(term(0)) total{};
      for (int k = item < last ? offsets[item] + lane : 0; k < end; k += 1 << shift)
        total = total + term(k);
#ifdef __CUDA_ARCH__
      total = group_sum(total, 1 << shift);
#endif
      if (item < last && lane == 0) finish(item, total);
    }
    sync();
  }
};

// Calls work(k, memory) for each k below `count`, with a team and so many elements of work space.
template <class T, class Work>
void for_each_system(const cpu_context& context, std::size_t count, std::size_t elements, bool,
                     Work work) {
  const std::size_t each = larger<std::size_t>(1, 30'000 / elements);
  context.for_each_chunk(
      divide_up(count, each),
      [&](std::size_t chunk) {
        const auto memory = make_scratch<T>(cpu_context{}, elements);
        for (std::size_t k = chunk * each; k < smaller(count, (chunk + 1) * each); ++k)
          work(k, memory.data());
      },
      2);
}

#if CUSP_HAS_KERNELS
// The work space is in shared memory, unless there is a `spill`.
template <class T, class Work>
__global__ __launch_bounds__(system_team::most_threads,
                             2) void systems_kernel(std::size_t count, T* spill,
                                                    std::size_t elements, Work work) {
  extern __shared__ uint4 system_memory[];
  if (spill == nullptr) return work(blockIdx.x, reinterpret_cast<T*>(system_memory));
  for (std::size_t k = blockIdx.x; k < count; k += gridDim.x) {
    work(k, spill + blockIdx.x * elements);
    __syncthreads();
  }
}

// A team is as small as still fills a multiprocessor, since its threads wait for each other often.
// Work that `reads_seldom` most of a large work space is quicker with many small teams and none of
// it in shared memory.
template <class T, class Work>
void for_each_system(const cuda_context& context, std::size_t count, std::size_t elements,
                     bool reads_seldom, Work work) {
  constexpr std::size_t static_bytes = 2048;
  constexpr std::size_t most_spilled_bytes = std::size_t{1} << 30;
  const auto kernel = systems_kernel<T, Work>;
  const std::size_t bytes = elements * sizeof(T);
  const std::size_t room =
      once_per_device<read_attribute<cudaDevAttrMaxSharedMemoryPerBlockOptin>>() - static_bytes;
  const bool all_fit = count <= multiprocessors() * (room / bytes);
  if (bytes <= room && (!reads_seldom || bytes <= room / 16 || all_fit)) {
    const int threads =
        std::clamp(1 << bit_width(bytes * 768 / room), warp_size, system_team::most_threads);
    allow_shared_bytes(kernel, room);
    return launch(context, {count, threads, start::in_order, bytes}, kernel, count, nullptr,
                  elements, work);
  }
  const std::size_t resident = 1024 * multiprocessors();
  const std::size_t teams = smaller(count, divide_up(most_spilled_bytes, bytes));
  const int threads = std::clamp(1 << bit_width(resident / teams / 2), bytes < 100'000 ? 32 : 64,
                                 system_team::most_threads);
  const std::size_t blocks = smaller(teams, resident / threads);
  const auto spill = make_scratch<T>(context, blocks * elements);
  launch(context, {blocks, threads}, kernel, count, spill.data(), elements, work);
}
#endif

CUSP_NAMESPACE_END
