// Arrays that a plan keeps from one call to the next.
#pragma once

#include <cusp/detail/backend/scratch.h>

#include <vector>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A context whose memory may outlive the policy and the stream of the call that allocates it.
inline cpu_context persistent(const cpu_context&) {
  return {};
}

#if CUSP_HAS_KERNELS
inline cuda_context persistent(const cuda_context&) {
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
class plan_array : public scratch<T, Context> {
 public:
  using scratch<T, Context>::scratch;
  plan_array() = default;
  plan_array(plan_array&&) noexcept = default;
  plan_array(const plan_array& other) : scratch<T, Context>(other.context_, other.size()) {
    this->context_.transfer(this->first_, other.first_, other.bytes_);
  }
  plan_array& operator=(plan_array&&) noexcept = default;
  plan_array& operator=(const plan_array& other) { return *this = plan_array(other); }
  ~plan_array() = default;
};

template <class T, class Context>
std::vector<T> fetch_all(const Context& context, const T* first, std::size_t count) {
  std::vector<T> on_host(count);
  context.transfer(on_host.data(), first, count * sizeof(T));
  return on_host;
}

template <class T, class Context>
scratch<T, Context> send_all(const Context& context, const std::vector<T>& on_host) {
  auto sent = make_scratch<T>(context, on_host.size());
  context.transfer(sent.data(), on_host.data(), on_host.size() * sizeof(T));
  return sent;
}

CUSP_NAMESPACE_END
