// Keeps many small arrays in a few large allocations.
#pragma once

#include <cusp/detail/backend/cpu/context.h>
#include <cusp/detail/backend/range.h>

#include <cstring>
#include <mutex>

CUSP_NAMESPACE_BEGIN_IN(detail)

class arena {
 public:
  arena() = default;
  arena(const arena&) = delete;
  arena& operator=(const arena&) = delete;
  ~arena() {
    while (last_ != nullptr) ::operator delete(std::exchange(last_, last_->before));
  }

  // A copy that lasts as long as the arena. Threads may call this at once.
  template <class T>
  const T* keep(const T* first, std::size_t count) {
    if (count == 0) return nullptr;
    return static_cast<const T*>(std::memcpy(claim(count * sizeof(T)), first, count * sizeof(T)));
  }

 private:
  // A slab's bytes follow it.
  struct alignas(std::max_align_t) slab {
    slab* before;
  };

  void* claim(std::size_t bytes) {
    constexpr std::size_t largest_slab = std::size_t{64} << 20;
    bytes = divide_up(bytes, alignof(slab)) * alignof(slab);
    const std::lock_guard<std::mutex> lock(mutex_);
    if (bytes > size_ - used_) {
      const std::size_t size = larger(bytes, smaller(4 * size_, largest_slab));
      last_ = new (cpu_context{}.allocate(sizeof(slab) + size)) slab{last_};
      size_ = size;
      used_ = 0;
    }
    return reinterpret_cast<char*>(last_ + 1) + std::exchange(used_, used_ + bytes);
  }

  std::mutex mutex_;
  slab* last_ = nullptr;
  std::size_t size_ = 0, used_ = 0;
};

CUSP_NAMESPACE_END
