// State that is kept once for each GPU.
#pragma once

#include <cusp/detail/backend/cuda/error.h>

#include <map>
#include <mutex>

CUSP_NAMESPACE_BEGIN_IN(detail)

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
  struct table {
    std::mutex mutex;
    std::map<int, decltype(Make(0))> values;
  };
  static table& known = *new table;
  const int device = current_device();
  const std::lock_guard<std::mutex> lock(known.mutex);
  const auto found = known.values.find(device);
  if (found != known.values.end()) return found->second;
  return known.values.emplace(device, Make(device)).first->second;
}

inline std::size_t multiprocessors() {
  return once_per_device<read_attribute<cudaDevAttrMultiProcessorCount>>();
}

CUSP_NAMESPACE_END
