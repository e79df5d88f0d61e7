// Uninitialised temporary arrays in a context's memory.
#pragma once

#include <cusp/detail/backend/context.h>
#include <cusp/detail/backend/range.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// On the GPU it is freed in stream order, so it may go out of scope while kernels still use it.
template <class T, class Context>
class scratch {
 public:
  using value_type = T;
  using memory_space = any_memory;

  scratch() = default;
  scratch(const Context& context, std::size_t size) : context_(context), size_(size) {
    if (size != 0) {
      data_ = static_cast<T*>(context.allocate(checked_product("cusp", size, sizeof(T))));
    }
  }
  scratch(scratch&& other) noexcept { *this = std::move(other); }
  scratch& operator=(scratch&& other) noexcept {
    std::swap(context_, other.context_);
    std::swap(size_, other.size_);
    std::swap(data_, other.data_);
    return *this;
  }
  ~scratch() {
    if (data_ != nullptr) context_.release(data_, size_ * sizeof(T));
  }

  T* data() const { return data_; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }
  std::size_t size() const { return size_; }

 protected:
  Context context_;
  std::size_t size_ = 0;
  T* data_ = nullptr;
};

template <class T, class Context>
scratch<T, Context> make_scratch(const Context& context, std::size_t size) {
  return {context, size};
}

// Brings one value to the host, waiting for the work that is queued before it.
template <class T, class Context>
T fetch(const Context& context, const T* pointer) {
  T value{};
  context.transfer(&value, pointer, sizeof(T));
  return value;
}

CUSP_NAMESPACE_END
