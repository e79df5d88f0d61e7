// What a call on the GPU needs from its policy: a stream and scratch memory.
#pragma once

#include <cusp/detail/backend/cuda/memory.h>
#include <cusp/detail/backend/cuda/spare_blocks.h>
#include <cusp/detail/backend/user_allocator.h>

#include <atomic>

CUSP_NAMESPACE_BEGIN_IN(detail)

inline cudaStream_t default_stream() {
  auto policy = thrust::cuda::par;
  return stream_of(policy);
}

// Whether some device has had no pool. cudaFree takes memory from a pool too, so it then frees all.
inline std::atomic<bool> lacks_pools = false;

struct cuda_context {
  cudaStream_t stream = default_stream();
  user_allocator allocator = {};

  [[gnu::noinline]] void* allocate(std::size_t bytes) const {
    if (allocator) return allocator.allocate(allocator.policy, bytes);
    const cudaMemPool_t pool = scratch_pool();
    if (pool == nullptr) lacks_pools = true;
    const auto afresh = [&] {
      return allocate_on_gpu(bytes, [&](void** pointer) {
        return pool == nullptr ? cudaMalloc(pointer, bytes)
                               : cudaMallocFromPoolAsync(pointer, bytes, pool, stream);
      });
    };
    spare_blocks* const spare = lacks_pools ? nullptr : spare_blocks::serving(stream, bytes);
    return spare != nullptr ? spare->take(bytes, afresh) : afresh();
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
      spare_blocks* const spare = spare_blocks::serving(stream, bytes);
      if (spare == nullptr || !spare->keep(pointer)) cudaFreeAsync(pointer, stream);
    }
  }

  void wait() const { check_cuda(cudaStreamSynchronize(stream), "waiting for a stream"); }

  // Copies between this context's memory and the host's, in either direction, and waits.
  void transfer(void* to, const void* from, std::size_t bytes) const {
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
