// Sums and barriers across the blocks of a kernel that was launched with start::together.
//
// Each block posts its part in a mailbox of its own, and reads everyone's. A word holds 32 bits of
// the part and the number of the round, so one trip to memory both waits and delivers. Rounds
// alternate between two sets of mailboxes: no block can be two rounds ahead of another.
#pragma once

#include <cusp/detail/backend/cuda/elements.h>

#include <cuda/atomic>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr int words_per_mailbox = 8;
using shared_word = ::cuda::atomic_ref<std::uint64_t, ::cuda::thread_scope_device>;

inline scratch<std::uint64_t, cuda_context> make_mailboxes(const cuda_context& context,
                                                           std::size_t blocks) {
  auto words = make_scratch<std::uint64_t>(context, 2 * blocks * words_per_mailbox);
  clear_bytes(context, words);
  return words;
}

// The grid has no more blocks than a block has threads.
template <int Threads>
struct grid_sums {
  std::uint64_t* mailboxes;
  unsigned round = 0;

  // Posts thread 0's value, and gives thread t that of block t.
  template <::cuda::std::memory_order Order = ::cuda::std::memory_order_relaxed, class T>
  __device__ T exchange(T value) {
    bits_of<T> part(value);
    constexpr int words = sizeof(part.words) / sizeof(unsigned);
    static_assert(words <= words_per_mailbox);
    std::uint64_t* boxes = mailboxes + ++round % 2 * gridDim.x * words_per_mailbox;
    if (threadIdx.x == 0) {
      CUSP_UNROLL
      for (int w = 0; w < words; ++w) {
        shared_word(boxes[w * gridDim.x + blockIdx.x])
            .store(std::uint64_t{round} << 32 | part.words[w],
                   Order == ::cuda::std::memory_order_relaxed ? Order
                                                              : ::cuda::std::memory_order_release);
      }
    }
    __syncwarp();
    if (threadIdx.x >= gridDim.x) return T{};
    for (bool is_whole = false; !is_whole;) {
      is_whole = true;
      CUSP_UNROLL
      for (int w = 0; w < words; ++w) {
        const std::uint64_t word = shared_word(boxes[w * gridDim.x + threadIdx.x]).load(Order);
        part.words[w] = static_cast<unsigned>(word);
        is_whole &= word >> 32 == round;
      }
    }
    memcpy(&value, part.words, sizeof(T));
    return value;
  }

  // The sum is in thread 0 of every block. It does not make other stores visible.
  template <class T>
  __device__ T sum(T value) {
    value = block_sum<Threads>(value);
    if (gridDim.x == 1) return value;
    value = exchange(value);
    __syncthreads();
    return block_sum<Threads>(value);
  }

  // Every block's stores before it are visible to all after it.
  __device__ void barrier() {
    __syncthreads();
    if (gridDim.x == 1) return;
    exchange<::cuda::std::memory_order_acquire>(0);
    __syncthreads();
  }
};

CUSP_NAMESPACE_END
