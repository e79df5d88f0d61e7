// Sums across a warp or a block, always in the same order, and loads that spare the caches.
#pragma once

#include <cusp/detail/backend/bits.h>
#include <cusp/detail/backend/step.h>
#include <cusp/uninitialized.h>

#include <cub/util_ptx.cuh>

#include <cstring>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr unsigned whole_warp = ~0U;

__device__ inline int lane_index() {
  return static_cast<int>(threadIdx.x % warp_size);
}

// The value of another lane in this lane's aligned group of `Lanes`.
template <int Lanes = warp_size, class T>
__device__ T from_lane(const T& value, int lane) {
  return std::is_empty_v<T> ? value : cub::ShuffleIndex<Lanes>(value, lane, whole_warp);
}

// Sums each aligned group of `lanes` lanes, a power of two, into its first lane. cub::WarpReduce
// needs that size at compile time, and with cub::ShuffleDown a triangular solve was 5% slower.
template <class T>
__device__ T group_sum(T value, int lanes = warp_size, unsigned mask = whole_warp) {
  for (int gap = lanes / 2; gap != 0; gap /= 2) {
    bits_of<T> bits(value);
    CUSP_UNROLL
    for (unsigned& word : bits.words) word = __shfl_down_sync(mask, word, gap);
    T other = value;
    memcpy(&other, bits.words, sizeof(T));
    value = value + other;
  }
  return value;
}

// The inclusive prefix sum within aligned groups of `Lanes`. cub::WarpScan gives each group a mask
// of its own, which made SpGEMM's short rows 9% slower.
template <int Lanes = warp_size, class Integer>
__device__ Integer running_sum(Integer value) {
  CUSP_UNROLL
  for (int gap = 1; gap < Lanes; gap *= 2) {
    const Integer earlier = __shfl_up_sync(whole_warp, value, gap, Lanes);
    if (lane_index() % Lanes >= gap) value += earlier;
  }
  return value;
}

// The sum is in thread 0. A barrier must come between two calls.
template <int Threads, class T>
__device__ T block_sum(T value) {
  constexpr int warps = Threads / warp_size;
  __shared__ uninitialized_array<T, warps> warp_sums;
  value = group_sum(value);
  if (lane_index() == 0) warp_sums[threadIdx.x / warp_size] = value;
  __syncthreads();
  if (threadIdx.x >= warp_size) return value;
  return group_sum(threadIdx.x < warps ? warp_sums[threadIdx.x] : T{}, warps);
}

// The bits of a ballot that come from this lane's aligned group of `lanes`.
__device__ inline unsigned group_ballot(bool holds, int lanes) {
  return __ballot_sync(whole_warp, holds) >> (lane_index() & -lanes) &
         whole_warp >> (warp_size - lanes);
}

// Reserves `count` places for each thread in a list of `*size` elements, with one atomic for the
// block, and returns the thread's first. A barrier must come between two calls.
template <int Threads>
__device__ std::size_t reserve_places(unsigned long long* size, int count) {
  constexpr int warps = Threads / warp_size;
  __shared__ unsigned long long places[warps];
  const int end = running_sum(count);
  if (lane_index() == warp_size - 1) places[threadIdx.x / warp_size] = end;
  __syncthreads();
  if (threadIdx.x == 0) {
    unsigned long long total = 0;
    for (const auto place : places) total += place;
    auto next = total == 0 ? 0 : atomicAdd(size, total);
    for (auto& place : places) {
      next += place;
      place = next - place;
    }
  }
  __syncthreads();
  return places[threadIdx.x / warp_size] + end - count;
}

// As many lanes for each segment as lets a block take all its segments at once.
template <int Threads>
__device__ int lanes_per_segment_log2(int segments) {
  return smaller(5, larger(0, __clz(larger(segments, 1) - 1) - __clz(Threads - 1)));
}

// Each group of `lanes` lanes sums terms[first, last) into its first lane. A segment that would
// keep the other groups waiting is summed by the whole warp instead.
template <class Terms, class Index>
__device__ auto segment_sum(Terms terms, Index first, Index last, int lanes) {
  using T = std::decay_t<decltype(terms[first])>;
  constexpr int most_terms_per_lane = 64;
  const int member = lane_index() & (lanes - 1);
  const bool is_long = last - first > most_terms_per_lane * lanes;
  T sum{};
  if (!is_long) {
#pragma unroll 4
    for (Index k = first + member; k < last; k += lanes) sum = sum + terms[k];
  }
  sum = group_sum(sum, lanes);
  for (unsigned waiting = __ballot_sync(whole_warp, is_long && member == 0); waiting != 0;
       waiting &= waiting - 1) {
    const int owner = countr_zero(waiting);
    const Index end = from_lane(last, owner);
    T part{};
#pragma unroll 4
    for (Index k = from_lane(first, owner) + lane_index(); k < end; k += warp_size) {
      part = part + terms[k];
    }
    part = from_lane(group_sum(part), 0);
    if (lane_index() == owner) sum = part;
  }
  return sum;
}

// Hides how a pointer was made, or the compiler works it out again for every load.
template <class Iterator>
__device__ Iterator in_register(Iterator position) {
  if constexpr (std::is_pointer_v<Iterator>) {
    asm("" : "+l"(position));
    __builtin_assume(__isGlobal(position));
  }
  return position;
}

// Prefetching an address that is out of range does no harm.
__device__ inline void prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

template <class Epilogue, class = void>
constexpr bool names_operands = false;
template <class Epilogue>
inline constexpr bool names_operands<Epilogue, std::void_t<decltype(&Epilogue::row_operands)>> =
    true;

// An epilogue's loads would only begin once the row's sum is known.
template <class Epilogue>
__device__ void prefetch_operands([[maybe_unused]] const Epilogue& epilogue,
                                  [[maybe_unused]] std::size_t row) {
  if constexpr (names_operands<Epilogue>) {
    const auto [first, second] = epilogue.row_operands();
    if (first != nullptr) prefetch(first + row);
    if (second != nullptr) prefetch(second + row);
  }
}

// The built-in type that moves a T in one instruction, or void.
template <class T>
using word_t = std::conditional_t<
    alignof(T) != sizeof(T) || !std::is_trivially_copyable_v<T>, void,
    std::conditional_t<
        sizeof(T) == 2, std::uint16_t,
        std::conditional_t<sizeof(T) == 4, unsigned,
                           std::conditional_t<sizeof(T) == 8, unsigned long long,
                                              std::conditional_t<sizeof(T) == 16, uint4, void>>>>>;

template <class Iterator>
constexpr bool can_stream =
    std::is_pointer_v<Iterator> && !std::is_void_v<word_t<iterator_value_t<Iterator>>>;

// For data that is used once, so that it does not push the gathered vector out of the caches.
template <class Iterator>
__device__ iterator_value_t<Iterator> load_once(Iterator position) {
  using T = iterator_value_t<Iterator>;
  if constexpr (can_stream<Iterator>) {
    const auto word = __ldcs(reinterpret_cast<const word_t<T>*>(position));
    T value;
    memcpy(&value, &word, sizeof(T));
    return value;
  } else {
    return *position;
  }
}

CUSP_NAMESPACE_END
