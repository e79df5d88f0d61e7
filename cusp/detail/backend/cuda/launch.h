// Launches kernels. One that asks for it overlaps the end of the one before, where the GPU can.
#pragma once

#include <cusp/detail/backend/cuda/context.h>
#include <cusp/detail/backend/kernel_chain.h>
#include <cusp/format.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Whose kernel follows on the stream. Only one of ours may start before this one has ended.
enum class next_kernel : std::uint8_t { unknown, ours };

// What a kernel is told that may be a call's last. `is_followed` says that this time it is not.
inline next_kernel kernel_after(bool is_followed = false) {
  return is_followed || kernel_chain::is_open() ? next_kernel::ours : next_kernel::unknown;
}

// From compute capability 9.0 a kernel may start early. It must call this before it touches memory
// that the kernel before it uses.
__device__ inline void await_previous_kernel(
    [[maybe_unused]] next_kernel next = next_kernel::unknown) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  if (next == next_kernel::ours) asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

template <class = void>
__global__ void empty_kernel() {}

// The code's version counts and not the GPU's: older code has no wait in it, wherever it runs.
template <class Lazy>
bool kernels_await(int) {
  cudaFuncAttributes attributes{};
  check_cuda(cudaFuncGetAttributes(&attributes, empty_kernel<Lazy>), "loading the GPU code");
  return attributes.ptxVersion >= 90;
}

// Clusters of blocks came with the same architecture.
template <class Lazy = void>
bool has_clusters() {
  return once_per_device<kernels_await<Lazy>>();
}

enum class start : std::uint8_t {
  in_order,
  early,  // The kernel must call await_previous_kernel() before it depends on earlier work.
  // In order, and with all blocks resident at once, so that they can wait for each other. The
  // kernel may get fewer blocks than were asked for.
  together
};

struct grid {
  std::size_t blocks;
  int threads;
  start when = start::in_order;
  std::size_t shared_bytes = 0;
  // The blocks in a cluster, which divides `blocks`. Only where has_clusters(), and the kernel may
  // get clusters of 1 even there.
  unsigned cluster = 1;
};

// One copy serves every kernel, which shortens compilation.
template <class Lazy = void>
[[gnu::noinline]] void launch_untyped(const cuda_context& context, const grid& shape,
                                      const void* kernel, void** arguments) {
  if (!fits<int>(shape.blocks)) fail("cusp", shape.blocks, " blocks are more than a GPU launches");
  cudaLaunchAttribute attributes[2] = {};
  cudaLaunchAttribute& attribute = attributes[0];
  if (shape.when == start::together) {
    attribute.id = cudaLaunchAttributeCooperative;
    attribute.val.cooperative = 1;
  } else if (shape.when == start::early && once_per_device<kernels_await<Lazy>>()) {
    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = 1;
  }
  cudaLaunchConfig_t configuration{};
  configuration.gridDim = dim3(static_cast<unsigned>(shape.blocks));
  configuration.blockDim = dim3(static_cast<unsigned>(shape.threads));
  configuration.stream = context.stream;
  configuration.dynamicSmemBytes = shape.shared_bytes;
  configuration.attrs = attributes;
  configuration.numAttrs = attribute.id == cudaLaunchAttributeIgnore ? 0 : 1;
  if (shape.cluster != 1) {
    cudaLaunchAttribute& cluster = attributes[configuration.numAttrs++];
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {shape.cluster, 1, 1};
  }
  cudaError_t status = cudaLaunchKernelExC(&configuration, kernel, arguments);
  if (status != cudaSuccess && shape.cluster != 1) {  // A small share of a GPU has no room for one.
    cudaGetLastError();
    --configuration.numAttrs;
    status = cudaLaunchKernelExC(&configuration, kernel, arguments);
  }
  // A green context has only some of the device's multiprocessors. One block needs no promise.
  while (shape.when == start::together && configuration.numAttrs != 0 &&
         (status == cudaErrorCooperativeLaunchTooLarge || status == cudaErrorNotSupported)) {
    cudaGetLastError();
    configuration.gridDim.x = (configuration.gridDim.x + 1) / 2;
    configuration.numAttrs = configuration.gridDim.x == 1 ? 0 : 1;
    status = cudaLaunchKernelExC(&configuration, kernel, arguments);
  }
  check_cuda(status, "launching a kernel");
}

template <class... Parameters>
void launch(const cuda_context& context, const grid& shape, void (*kernel)(Parameters...),
            typename exactly<Parameters>::type... arguments) {
  void* addresses[] = {const_cast<void*>(static_cast<const void*>(&arguments))...};
  launch_untyped(context, shape, reinterpret_cast<const void*>(kernel), addresses);
}

// Lets a kernel be launched with more than 48 KB of shared memory.
template <class Kernel>
void allow_shared_bytes(Kernel kernel, std::size_t bytes) {
  check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  static_cast<int>(bytes)),
             "reserving shared memory");
}

// The blocks a multiprocessor must hold to run `threads` at once, which caps a kernel's registers.
CUSP_HOST_DEVICE constexpr int resident_blocks(int threads, int threads_per_block) {
#if __CUDA_ARCH__ == 750
  if (threads > 1024) threads = 1024;
#endif
  return threads / threads_per_block;
}

// The blocks of this one's cluster, which can write to each other's shared memory. The whole
// cluster calls gather, whose first block gets each block's thread 0's value in `all`.
struct cluster_blocks {
#if __CUDA_ARCH__ >= 900
  __device__ static unsigned size() { return __clusterSizeInBlocks(); }
  template <class T>
  __device__ static void gather(const T& value, T* all) {
    __cluster_barrier_arrive();
    __cluster_barrier_wait();
    if (threadIdx.x == 0) static_cast<T*>(__cluster_map_shared_rank(all, 0))[rank()] = value;
    __cluster_barrier_arrive();
    __cluster_barrier_wait();
  }
#else
  __device__ static unsigned size() { return 1; }
  template <class T>
  __device__ static void gather(const T& value, T* all) {
    if (threadIdx.x == 0) *all = value;
  }
#endif
  __device__ static unsigned rank() { return blockIdx.x & (size() - 1); }
};

__device__ inline std::size_t thread_index() {
  return static_cast<std::size_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

CUSP_NAMESPACE_END
