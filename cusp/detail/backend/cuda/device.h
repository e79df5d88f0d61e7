// State that is kept once for each GPU.
#pragma once

#include <cusp/detail/backend/cuda/error.h>

#include <mutex>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Makes a call that a stream's capture, in this thread or another, would otherwise forbid.
template <class Call>
cudaError_t even_while_capturing(Call call) {
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  check_cuda(cudaThreadExchangeStreamCaptureMode(&mode), "starting CUDA");
  const cudaError_t status = call();
  check_cuda(cudaThreadExchangeStreamCaptureMode(&mode), "restoring the capture mode");
  return status;
}

inline int current_device() {
  int device = 0;
  check_cuda(cudaGetDevice(&device), "finding the current GPU");
  return device;
}

template <cudaDeviceAttr Attribute>
int read_attribute(int device) {
  int value = 0;
  check_cuda(cudaDeviceGetAttribute(&value, Attribute, device), "asking about the GPU");
  return value;
}

// The result of Make(device), computed at the first call on each device. It is never destroyed,
// because the runtime may be gone by then and a global's destructor may still need it.
template <auto Make>
[[gnu::noinline]] auto once_per_device() {
  struct entry {
    int device;
    decltype(Make(0)) value;
    const entry* next;
  };
  static std::mutex& mutex = *new std::mutex;
  static const entry* known = nullptr;
  const int device = current_device();
  const std::lock_guard<std::mutex> lock(mutex);
  for (const entry* found = known; found != nullptr; found = found->next) {
    if (found->device == device) return found->value;
  }
  known = new entry{device, Make(device), known};
  return known->value;
}

inline std::size_t multiprocessors() {
  return once_per_device<read_attribute<cudaDevAttrMultiProcessorCount>>();
}

CUSP_NAMESPACE_END
