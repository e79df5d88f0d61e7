// Memory that both MPI and a context's kernels can reach.
#pragma once

#include <cusp/detail/backend/elements.h>
#include <cusp/detail/backend/plan_array.h>
#include <cusp/detail/owned.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A context whose memory is the host's, and which kernels can use too.
inline cpu_context pinned(const cpu_context&) {
  return {};
}

// A place in the queue of work. The CPU has no queue.
template <class Context>
struct queue_mark {
  void set(const Context&) const {}
  void wait() const {}
};

inline void copy_in_order(const cpu_context&, void* to, const void* from, std::size_t bytes) {
  cpu_context::transfer(to, from, bytes);
}

#if CUSP_HAS_KERNELS

inline cuda_context pinned(const cuda_context&) {
  static char tag;
  return {default_stream(),
          {&tag,
           [](void*, std::size_t bytes) {
             void* pointer = nullptr;
             check_cuda(cudaHostAlloc(&pointer, bytes, cudaHostAllocPortable), "pinning memory");
             return pointer;
           },
           [](void*, void* pointer, std::size_t) {
             // The runtime may have shut down.
             if (cudaFreeHost(pointer) != cudaSuccess) cudaGetLastError();
           },
           true}};
}

template <>
class queue_mark<cuda_context> {
 public:
  void set(const cuda_context& context) const {
    if (!event_) {
      cudaEvent_t made = nullptr;
      check_cuda(cudaEventCreateWithFlags(&made, cudaEventDisableTiming), "creating an event");
      event_.reset(made);
    }
    check_cuda(cudaEventRecord(event_.get(), context.stream), "recording an event");
  }

  void wait() const { check_cuda(cudaEventSynchronize(event_.get()), "waiting for an event"); }

 private:
  mutable owned<cudaEvent_t, cudaEventDestroy> event_;
};

// Copies in stream order. Unlike a transfer, it does not wait.
inline void copy_in_order(const cuda_context& context, void* to, const void* from,
                          std::size_t bytes) {
  check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, context.stream),
             "copying between host and GPU");
}

#endif

// Slots for two totals, which kernels write straight to the host. That spares each sum a copy.
template <class Total, class Context>
Total* total_slots(const Context& context) {
  thread_local const plan_array<Total, Context> slots(pinned(context), 2);
  return slots.data();
}

CUSP_NAMESPACE_END
