// Brings a small value to the host through pinned memory that a kernel writes. That saves a copy
// and a wait for the stream, of which a set-up would make hundreds.
#pragma once

#include <cusp/detail/backend/bits.h>
#include <cusp/detail/backend/cuda/launch.h>
#include <cusp/detail/backend/range.h>

#include <chrono>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A word has 32 bits of the value and a bit that says so, and therefore needs no flag after it.
struct pinned_words {
  static constexpr std::size_t capacity = 512;
  static constexpr std::uint64_t has_arrived = std::uint64_t{1} << 32;
  volatile std::uint64_t* words;

  __host__ __device__ void put(std::size_t w, unsigned bits) const {
    words[w] = has_arrived | bits;
  }

  // The host then takes the stream for finished, so this must be the last store of the last kernel.
  template <class T>
  __host__ __device__ void put_last(const T& value) const {
#ifdef __CUDA_ARCH__
    __threadfence_system();
#endif
    const bits_of<T> bits(value);
    for (std::size_t w = 0; w < sizeof(bits) / sizeof(unsigned); ++w) put(w, bits.words[w]);
  }
};

template <class T>
constexpr bool fits_pinned_words = sizeof(T) <= pinned_words::capacity * sizeof(unsigned);

// One read. The pages are never freed, and there are as many as threads have read at once.
class read_back {
 public:
  [[gnu::noinline]] explicit read_back(std::size_t bytes) : bytes_(bytes), page_{take_page()} {
    for (std::size_t w = 0; w < count(); ++w) page_.words[w] = 0;
  }
  read_back(const read_back&) = delete;
  read_back& operator=(const read_back&) = delete;
  [[gnu::noinline]] ~read_back() {
    const std::lock_guard<std::mutex> lock(spares().mutex);
    page_.words[0] = reinterpret_cast<std::uintptr_t>(spares().first);
    spares().first = page_.words;
  }

  pinned_words target() const { return page_; }
  std::size_t count() const { return divide_up(bytes_, sizeof(unsigned)); }

  // A long wait is left to the runtime, which reports a fault and may let the thread sleep.
  [[gnu::noinline]] void receive(const cuda_context& context, void* value) const {
    using clock = std::chrono::steady_clock;
    const auto end_of_spin = clock::now() + std::chrono::microseconds(200);
    for (std::size_t w = 0; w < count(); ++w) {
      while (page_.words[w] == 0) {
        if (clock::now() < end_of_spin) continue;
        context.wait();
        break;
      }
      const auto bits = static_cast<unsigned>(page_.words[w]);
      const std::size_t first = w * sizeof(bits);
      std::memcpy(static_cast<char*>(value) + first, &bits, smaller(sizeof(bits), bytes_ - first));
    }
    std::atomic_thread_fence(std::memory_order_acquire);
  }

 private:
  // Each spare page begins with the address of the next.
  struct spare_pages {
    std::mutex mutex;
    volatile std::uint64_t* first = nullptr;
  };

  static spare_pages& spares() {
    static spare_pages& pages = *new spare_pages;
    return pages;
  }

  static volatile std::uint64_t* take_page() {
    const std::lock_guard<std::mutex> lock(spares().mutex);
    if (volatile std::uint64_t* const page = spares().first) {
      spares().first = reinterpret_cast<volatile std::uint64_t*>(page[0]);
      return page;
    }
    void* page = nullptr;
    check_cuda(even_while_capturing([&] {
                 return cudaHostAlloc(&page, pinned_words::capacity * sizeof(std::uint64_t),
                                      cudaHostAllocPortable | cudaHostAllocMapped);
               }),
               "allocating pinned memory");
    return static_cast<std::uint64_t*>(page);
  }

  std::size_t bytes_;
  pinned_words page_;
};

template <class = void>
__global__ void read_back_kernel(const unsigned char* from, std::size_t bytes, pinned_words to) {
  await_previous_kernel();
  const std::size_t first = threadIdx.x * sizeof(unsigned);
  unsigned bits = 0;
  CUSP_UNROLL
  for (unsigned b = 0; b < sizeof(bits); ++b)
    bits |= first + b < bytes ? unsigned{from[first + b]} << 8 * b : 0;
  to.put(threadIdx.x, bits);
}

template <class Lazy = void>
[[gnu::noinline]] void read_bytes(const cuda_context& context, void* to, const void* from,
                                  std::size_t bytes) {
  const read_back read(bytes);
  launch(context, {1, static_cast<int>(read.count()), start::early}, read_back_kernel<Lazy>,
         static_cast<const unsigned char*>(from), bytes, read.target());
  read.receive(context, to);
}

CUSP_NAMESPACE_END
