// What a call on the GPU needs from its policy: a stream and scratch memory.
#pragma once

#include <cusp/detail/backend/cuda/memory.h>
#include <cusp/detail/backend/user_allocator.h>

#include <atomic>

CUSP_NAMESPACE_BEGIN_IN(detail)

inline cudaStream_t default_stream() {
  auto policy = thrust::cuda::par;
  return stream_of(policy);
}

// Whether some device has had no pool. cudaFree takes memory from a pool too, so it then frees all.
inline std::atomic<bool> lacks_pools = false;

// Keeps a thread's small blocks on one stream for use again. It is abstract so that only programs
// that use it compile spare_blocks.h.
class block_cache {
 public:
  // Null if the block must come from the pool itself.
  static block_cache* serving(cudaStream_t stream, std::size_t bytes) {
    const bool serves = outermost_ != nullptr && outermost_->stream_ == stream && bytes <= largest;
    return serves ? outermost_ : nullptr;
  }

  virtual void* take(std::size_t bytes) = 0;
  // Returns false for a block that it did not give out.
  virtual bool keep(void* block) = 0;

  block_cache(const block_cache&) = delete;
  block_cache& operator=(const block_cache&) = delete;

 protected:
  explicit block_cache(cudaStream_t stream) : stream_(stream) {
    if (outermost_ == nullptr) outermost_ = this;
  }
  virtual ~block_cache() {
    if (outermost_ == this) outermost_ = nullptr;
  }

  cudaStream_t stream_;

 private:
  static constexpr std::size_t largest = std::size_t{8} << 20;
  static inline thread_local block_cache* outermost_ = nullptr;
};

struct cuda_context {
  cudaStream_t stream = default_stream();
  user_allocator allocator = {};

  [[gnu::noinline]] void* allocate(std::size_t bytes) const {
    if (allocator) return allocator.allocate(allocator.policy, bytes);
    const cudaMemPool_t pool = scratch_pool();
    if (pool == nullptr) lacks_pools = true;
    block_cache* const cache = lacks_pools ? nullptr : block_cache::serving(stream, bytes);
    return cache != nullptr ? cache->take(bytes) : allocate_on_gpu(bytes, pool, stream);
  }

  // A failure here is a kernel's fault. That is sticky, so the next checked call reports it.
  [[gnu::noinline]] void release(void* pointer, std::size_t bytes) const noexcept {
    if (allocator) {
      // The allocator may hand the memory to another stream.
      if (!allocator.waits_by_itself) cudaStreamSynchronize(stream);
      allocator.release(allocator.policy, pointer, bytes);
    } else if (lacks_pools) {
      cudaStreamSynchronize(stream);
      cudaFree(pointer);
    } else {
      block_cache* const cache = block_cache::serving(stream, bytes);
      if (cache == nullptr || !cache->keep(pointer)) cudaFreeAsync(pointer, stream);
    }
  }

  void wait() const { check_cuda(cudaStreamSynchronize(stream), "waiting for a stream"); }

  // Copies between this context's memory and the host's, in either direction, and waits.
  [[gnu::noinline]] void transfer(void* to, const void* from, std::size_t bytes) const {
    if (bytes == 0) return;
    check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream),
               "copying between host and GPU");
    wait();
  }

  // Runs a user's function that knows nothing of the policy, and so works on the default stream.
  template <class Function>
  void call_out(Function&& function) const {
    const bool other_stream = stream != default_stream();
    if (other_stream) wait();
    function();
    if (other_stream) cuda_context{}.wait();
  }
};

CUSP_NAMESPACE_END
