// Arrays that a plan keeps from one call to the next.
#pragma once

#include <cusp/system/scratch.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A context whose memory may outlive the policy and the stream of the call that allocates it.
inline cpu_context lasting(const cpu_context&) {
  return {};
}

#if CUSP_HAS_KERNELS
inline cuda_context lasting(const cuda_context&) {
  static gpu_allocator<char> allocator;
  return {default_stream(),
          {&allocator,
           [](void*, std::size_t bytes) -> void* { return allocator.allocate(bytes).get(); },
           [](void*, void* pointer, std::size_t bytes) {
             allocator.deallocate(thrust::device_ptr<char>(static_cast<char*>(pointer)), bytes);
           },
           true}};
}
#endif

// Scratch memory that can be copied, as the plan that holds it can.
template <class T, class Context>
class kept : public scratch<T, Context> {
 public:
  using scratch<T, Context>::scratch;
  kept() = default;
  kept(kept&&) noexcept = default;
  kept(const kept& other) : scratch<T, Context>(other.context_, other.size_) {
    this->context_.transfer(this->data_, other.data_, other.size_ * sizeof(T));
  }
  kept& operator=(kept other) noexcept {
    scratch<T, Context>::operator=(std::move(other));
    return *this;
  }
  ~kept() = default;
};

CUSP_NAMESPACE_END
