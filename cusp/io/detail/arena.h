// Keeps many small arrays in a few large allocations.
#pragma once

#include <cusp/detail/backend/cpu/pages.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <mutex>
#include <vector>

CUSP_NAMESPACE_BEGIN_IN(detail)

class arena {
 public:
  // A copy that lasts as long as the arena. Threads may call this at once.
  template <class T>
  const T* keep(const T* first, std::size_t count) {
    if (count == 0) return nullptr;
    return static_cast<const T*>(std::memcpy(claim(count * sizeof(T)), first, count * sizeof(T)));
  }

 private:
  void* claim(std::size_t bytes) {
    constexpr std::size_t alignment = alignof(std::max_align_t),
                          largest_slab = std::size_t{64} << 20;
    bytes = (bytes + alignment - 1) / alignment * alignment;
    const std::lock_guard<std::mutex> lock(mutex_);
    if (bytes > size_ - used_) {
      const std::size_t size = std::max(bytes, std::min(4 * size_, largest_slab));
      // It is not filled, so no page is touched yet.
      slabs_.push_back(std::unique_ptr<char[]>(new char[size]));
      prefer_huge_pages(slabs_.back().get(), size);
      size_ = size;
      used_ = 0;
    }
    return slabs_.back().get() + std::exchange(used_, used_ + bytes);
  }

  std::mutex mutex_;
  std::vector<std::unique_ptr<char[]>> slabs_;
  std::size_t size_ = 0, used_ = 0;
};

CUSP_NAMESPACE_END
