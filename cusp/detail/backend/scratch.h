// Uninitialised temporary arrays in a context's memory.
#pragma once

#include <cusp/detail/backend/context.h>
#include <cusp/detail/backend/range.h>

#if CUSP_HAS_KERNELS
#  include <cusp/detail/backend/cuda/read_back.h>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

// The memory of a scratch array. It has no type and is not inlined, so that a program compiles its
// code once and not at each of hundreds of arrays.
template <class Context>
class scratch_memory {
 public:
  scratch_memory() = default;
  [[gnu::noinline]] scratch_memory(const Context& context, std::size_t count, std::size_t each)
      : context_(context), bytes_(checked_product("cusp", count, each)) {
    if (bytes_ != 0) first_ = context.allocate(bytes_);
  }
  scratch_memory(scratch_memory&& other) noexcept { *this = std::move(other); }
  [[gnu::noinline]] scratch_memory& operator=(scratch_memory&& other) noexcept {
    std::swap(context_, other.context_);
    std::swap(bytes_, other.bytes_);
    std::swap(first_, other.first_);
    return *this;
  }
  [[gnu::noinline]] ~scratch_memory() {
    if (first_ != nullptr) context_.release(first_, bytes_);
  }

 protected:
  Context context_;
  std::size_t bytes_ = 0;
  void* first_ = nullptr;
};

// On the GPU it is freed in stream order, so it may go out of scope while kernels still use it.
template <class T, class Context>
class scratch : public scratch_memory<Context> {
 public:
  using value_type = T;
  using memory_space = any_memory;

  scratch() = default;
  scratch(const Context& context, std::size_t size)
      : scratch_memory<Context>(context, size, sizeof(T)) {}

  T* data() const { return static_cast<T*>(this->first_); }
  T* begin() const { return data(); }
  T* end() const { return data() + size(); }
  std::size_t size() const { return this->bytes_ / sizeof(T); }
};

template <class T, class Context>
scratch<T, Context> make_scratch(const Context& context, std::size_t size) {
  return {context, size};
}

// Brings one value to the host, waiting for the work that is queued before it.
template <class T, class Context>
T fetch(const Context& context, const T* pointer) {
  T value{};
#if CUSP_HAS_KERNELS
  if constexpr (std::is_same_v<Context, cuda_context> && fits_pinned_words<T>) {
    read_bytes(context, &value, pointer, sizeof(T));
    return value;
  }
#endif
  context.transfer(&value, pointer, sizeof(T));
  return value;
}

CUSP_NAMESPACE_END
