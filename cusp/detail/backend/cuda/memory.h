// GPU memory: the allocator of arrays, and the stream-ordered pool of temporaries.
#pragma once

#include <cusp/detail/backend/cuda/device.h>

#include <thrust/device_malloc_allocator.h>

#include <optional>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Our own pool, so that raising its threshold does not change the program's default pool. It is
// null where the device has none, as a share of a virtual GPU may not.
inline cudaMemPool_t create_pool(int device) {
  if (read_attribute<cudaDevAttrMemoryPoolsSupported>(device) == 0) return nullptr;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device;
  std::uint64_t keep_everything = UINT64_MAX;
  cudaMemPool_t pool = nullptr;
  const cudaError_t status = even_while_capturing([&] {
    const cudaError_t made = cudaMemPoolCreate(&pool, &properties);
    if (made != cudaSuccess) return made;
    return cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_everything);
  });
  if (status == cudaErrorNotSupported) {
    cudaGetLastError();
    return nullptr;
  }
  check_cuda(status, "creating the scratch pool");
  return pool;
}

inline cudaMemPool_t scratch_pool() {
  return once_per_device<create_pool>();
}

inline void trim_pool() {
  check_cuda(cudaDeviceSynchronize(), "waiting for the GPU");
  if (scratch_pool() == nullptr) return;
  check_cuda(cudaMemPoolTrimTo(scratch_pool(), 0), "trimming the scratch pool");
}

inline std::size_t pool_size(cudaMemPoolAttr measure = cudaMemPoolAttrReservedMemCurrent) {
  if (scratch_pool() == nullptr) return 0;
  std::uint64_t bytes = 0;
  check_cuda(cudaMemPoolGetAttribute(scratch_pool(), measure, &bytes),
             "measuring the scratch pool");
  return bytes;
}

// From the pool, or else by cudaMalloc. If memory is short, it trims the pool and tries once more.
[[gnu::noinline]] inline void* allocate_on_gpu(std::size_t bytes, cudaMemPool_t pool,
                                               cudaStream_t stream) {
  void* pointer = nullptr;
  const auto allocate = [&] {
    return pool == nullptr ? cudaMalloc(&pointer, bytes)
                           : cudaMallocFromPoolAsync(&pointer, bytes, pool, stream);
  };
  cudaError_t status = allocate();
  if (status == cudaErrorMemoryAllocation) {
    trim_pool();
    status = allocate();
    cudaGetLastError();
  }
  if (status == cudaErrorMemoryAllocation)
    fail<out_of_memory>("cusp", "the GPU has no room for ", bytes, " more bytes");
  check_cuda(status, "allocating GPU memory");
  return pointer;
}

// While one lives, the thread's new arrays come from the pool in its stream's order; see
// pooled_arrays.h. Such an array begins half way between two of cudaMalloc's alignments, by which
// it is known when it is freed.
class stream_of_arrays {
 public:
  explicit stream_of_arrays(std::optional<cudaStream_t> stream)
      : before_(std::exchange(current_, stream)) {}
  stream_of_arrays(const stream_of_arrays&) = delete;
  stream_of_arrays& operator=(const stream_of_arrays&) = delete;
  ~stream_of_arrays() { current_ = before_; }

  static void* allocate(std::size_t bytes) {
    const cudaMemPool_t pool = current_ ? scratch_pool() : nullptr;
    if (pool == nullptr) return allocate_on_gpu(bytes, nullptr, nullptr);
    return offset + static_cast<char*>(allocate_on_gpu(offset + bytes, pool, *current_));
  }

  // cudaFree waits for the device, but not if the memory came from a pool, which then also goes on
  // counting it as used.
  static cudaError_t free(void* pointer) {
    if (reinterpret_cast<std::uintptr_t>(pointer) % (2 * offset) == 0) return cudaFree(pointer);
    void* const first = static_cast<char*>(pointer) - offset;
    if (current_) return cudaFreeAsync(first, *current_);
    const cudaError_t status = cudaDeviceSynchronize();
    return status == cudaSuccess ? cudaFreeAsync(first, nullptr) : status;
  }

 private:
  static constexpr std::size_t offset = 128;
  static inline thread_local std::optional<cudaStream_t> current_;
  std::optional<cudaStream_t> before_;
};

template <class T>
struct gpu_allocator : thrust::device_malloc_allocator<T> {
  template <class U>
  struct rebind {
    using other = gpu_allocator<U>;
  };

  gpu_allocator() = default;
  template <class U>
  CUSP_HOST_DEVICE gpu_allocator(const gpu_allocator<U>&) {}

  thrust::device_ptr<T> allocate(std::size_t count) {
    const std::size_t bytes = checked_product("cusp::array1d", count, sizeof(T));
    return thrust::device_ptr<T>(static_cast<T*>(stream_of_arrays::allocate(bytes)));
  }

  // A global array is freed after the runtime has shut down, which must not abort the program. A
  // kernel's fault that shows here is sticky, so the next checked call reports it.
  void deallocate(thrust::device_ptr<T> pointer, std::size_t) noexcept {
    if (stream_of_arrays::free(const_cast<std::remove_const_t<T>*>(pointer.get())) != cudaSuccess) {
      cudaGetLastError();
    }
  }
};

CUSP_NAMESPACE_END
