// Launches kernels, overlapping each with the end of the one before where the GPU can.
#pragma once

#include <cusp/detail/format.h>
#include <cusp/system/cuda/context.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// From compute capability 9.0 a kernel may start early. It must call this before it touches memory
// that the kernel before it uses. The call also lets the next kernel start early in its turn.
__device__ inline void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;\n\tgriddepcontrol.launch_dependents;" ::: "memory");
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

enum class start : std::uint8_t {
  early,  // The kernel calls await_previous_kernel() before it depends on earlier work.
  in_order,
  together  // In order, and with all blocks resident at once, so that they can wait for each other.
};

struct grid {
  std::size_t blocks;
  int threads;
  start when = start::early;
  std::size_t shared_bytes = 0;
};

// One copy serves every kernel, which shortens compilation.
template <class Lazy = void>
[[gnu::noinline]] void launch_untyped(const cuda_context& context, const grid& shape,
                                      const void* kernel, void** arguments) {
  if (!fits<int>(shape.blocks)) fail("cusp", shape.blocks, " blocks are more than a GPU launches");
  cudaLaunchAttribute attribute{};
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
  configuration.attrs = &attribute;
  configuration.numAttrs = attribute.id == cudaLaunchAttributeIgnore ? 0 : 1;
  check_cuda(cudaLaunchKernelExC(&configuration, kernel, arguments), "launching a kernel");
}

template <class... Parameters>
void launch(const cuda_context& context, const grid& shape, void (*kernel)(Parameters...),
            typename exactly<Parameters>::type... arguments) {
  void* addresses[] = {const_cast<void*>(static_cast<const void*>(&arguments))...};
  launch_untyped(context, shape, reinterpret_cast<const void*>(kernel), addresses);
}

// The blocks a multiprocessor must hold to run `threads` at once, which caps a kernel's registers.
CUSP_HOST_DEVICE constexpr int resident_blocks(int threads, int threads_per_block) {
#if __CUDA_ARCH__ == 750
  if (threads > 1024) threads = 1024;
#endif
  return threads / threads_per_block;
}

__device__ inline std::size_t thread_index() {
  return static_cast<std::size_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

CUSP_NAMESPACE_END
