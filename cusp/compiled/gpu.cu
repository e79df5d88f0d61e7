// Finds the GPUs, and what memory is theirs.
#include <cusp/compiled/detail/gpu.h>
#include <cusp/compiled/detail/handles.h>
#include <cusp/detail/backend/cuda/error.h>

namespace cusp::compiled::detail::gpu {
namespace {

__global__ void do_nothing() {}

void require(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw not_implemented_exception(status == cudaErrorInsufficientDriver
                                      ? "no NVIDIA driver for this CUDA version was found"
                                      : cudaGetErrorString(status));
}

}  // namespace

int count() {
  int found = 0;
  require(cudaGetDeviceCount(&found));
  return found;
}

int current() {
  int number = 0;
  require(cudaGetDevice(&number));
  return number;
}

std::string name(int number) {
  cudaDeviceProp properties{};
  require(cudaGetDeviceProperties(&properties, number));
  const int before = current();
  require(cudaSetDevice(number));
  cudaFuncAttributes attributes{};
  const cudaError_t has_code = cudaFuncGetAttributes(&attributes, do_nothing);
  make_current(before);
  require(has_code);
  return properties.name;
}

// Setting a GPU starts it, which takes memory there, so the one that is current is left alone.
void make_current(int number) noexcept {
  int now = -1;
  if (cudaGetDevice(&now) != cudaSuccess || (now != number && cudaSetDevice(number) != cudaSuccess))
    cudaGetLastError();
}

int holder_of(const void* pointer) {
  cudaPointerAttributes attributes{};
  require(cudaPointerGetAttributes(&attributes, pointer));
  const bool is_held =
      attributes.type == cudaMemoryTypeDevice || attributes.type == cudaMemoryTypeManaged;
  return is_held ? attributes.device : -1;
}

void copy(void* to, const void* from, std::size_t bytes) {
  const auto queue = static_cast<cudaStream_t>(stream);
  cusp::detail::check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, queue), "copying");
  cusp::detail::check_cuda(cudaStreamSynchronize(queue), "waiting for a copy");
}

}  // namespace cusp::compiled::detail::gpu
