// Finds the GPUs, and what memory is theirs. A context takes hundreds of megabytes, and the runtime
// makes one for almost any call, so what must make none goes to the driver.
#include <cusp/compiled/detail/gpu.h>
#include <cusp/compiled/detail/handles.h>
#include <cusp/detail/backend/cuda/error.h>

#include <cuda.h>
#include <dlfcn.h>

namespace cusp::compiled::detail::gpu {
namespace {

__global__ void do_nothing() {}

__global__ void convert_each(double* doubles, float* floats, std::size_t count, bool widens) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= count) return;
  if (widens) {
    doubles[i] = floats[i];
  } else {
    floats[i] = static_cast<float>(doubles[i]);
  }
}

void require(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw not_implemented_exception(status == cudaErrorInsufficientDriver
                                      ? "no NVIDIA driver for this CUDA version was found"
                                      : cudaGetErrorString(status));
}

// The library must load where there is no driver, so it does not link one.
struct driver_calls {
  int gpus = count();  // That loads and starts the driver, or throws.
  void* library = dlopen("libcuda.so.1", RTLD_LAZY);
  decltype(&cuCtxGetCurrent) get_context = find<decltype(get_context)>("cuCtxGetCurrent");
  decltype(&cuCtxSetCurrent) set_context = find<decltype(set_context)>("cuCtxSetCurrent");
  decltype(&cuPointerGetAttributes) describe = find<decltype(describe)>("cuPointerGetAttributes");

  template <class Function>
  Function find(const char* name) const {
    return reinterpret_cast<Function>(dlsym(library, name));
  }
};

const driver_calls& driver() {
  static const driver_calls calls;
  return calls;
}

CUcontext current_context() {
  CUcontext context = nullptr;
  driver().get_context(&context);
  return context;
}

}  // namespace

bool is_present() noexcept {
  int found = 0, version = 0;
  const cudaError_t status = cudaGetDeviceCount(&found);
  cudaDriverGetVersion(&version);
  cudaGetLastError();
  return status == cudaSuccess ? found != 0 : status == cudaErrorInsufficientDriver && version != 0;
}

int count() {
  int found = 0;
  require(cudaGetDeviceCount(&found));
  return found;
}

// With no context, the runtime would name the GPU of the last scope.
int current() {
  int number = 0;
  if (current_context() != nullptr) require(cudaGetDevice(&number));
  return number;
}

std::string name(int number) {
  cudaDeviceProp properties{};
  require(cudaGetDeviceProperties(&properties, number));
  const scope on_it(number);
  cudaFuncAttributes attributes{};
  require(cudaFuncGetAttributes(&attributes, do_nothing));
  return properties.name;
}

scope::scope(int number) : is_entered_(number >= 0) {
  if (!is_entered_) return;
  before_ = current_context();
  if (before_ == nullptr || current() != number) require(cudaSetDevice(number));
}

scope::~scope() {
  if (is_entered_) driver().set_context(static_cast<CUcontext>(before_));
}

int holder_of(const void* pointer) {
  CUpointer_attribute wanted[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                  CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  unsigned type = 0;
  int number = -1;
  void* answers[] = {&type, &number};
  driver().describe(2, wanted, answers, reinterpret_cast<CUdeviceptr>(pointer));
  return type == CU_MEMORYTYPE_DEVICE ? number : -1;
}

void copy(void* to, const void* from, std::size_t bytes) {
  const auto queue = static_cast<cudaStream_t>(stream);
  cusp::detail::check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, queue), "copying");
  cusp::detail::check_cuda(cudaStreamSynchronize(queue), "waiting for a copy");
}

void* allocate(std::size_t bytes) {
  void* pointer = nullptr;
  cusp::detail::check_cuda(cudaMalloc(&pointer, bytes), "allocating");
  return pointer;
}

void release(void* pointer) noexcept {
  cudaFree(pointer);
}

void clear(void* first, std::size_t bytes) {
  cusp::detail::check_cuda(cudaMemsetAsync(first, 0, bytes, static_cast<cudaStream_t>(stream)),
                           "clearing memory");
}

void convert(double* doubles, float* floats, std::size_t count, bool widens) {
  constexpr unsigned threads = 256;
  const auto queue = static_cast<cudaStream_t>(stream);
  convert_each<<<count / threads + 1, threads, 0, queue>>>(doubles, floats, count, widens);
  cusp::detail::check_cuda(cudaGetLastError(), "launching a kernel");
  cusp::detail::check_cuda(cudaStreamSynchronize(queue), "waiting for a conversion");
}

}  // namespace cusp::compiled::detail::gpu
