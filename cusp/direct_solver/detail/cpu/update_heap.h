// The memory of the update matrices. malloc would return each large one to the system, and clearing
// the fresh pages for the next can take as long as the arithmetic.
#pragma once

#include <cusp/detail/backend/scratch.h>

#include <map>
#include <mutex>
#include <vector>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Threads may share it. The lowest gap that fits is taken, so few pages are ever touched.
template <class T>
class update_heap {
 public:
  explicit update_heap(std::size_t expected) : expected_(expected) {}

  T* take(std::size_t count) {
    const std::lock_guard<std::mutex> lock(mutex_);
    const auto fits = [&](const auto& gap) { return gap.second >= count; };
    auto gap = std::find_if(gaps_.begin(), gaps_.end(), fits);
    if (gap == gaps_.end()) {
      // One more element keeps the gaps of two chunks from joining.
      const std::size_t size = larger(count, expected_ + expected_ / 4);
      gap = gaps_.emplace(chunks_.emplace_back(cpu_context{}, size + 1).data(), size).first;
    }
    const auto [first, size] = *gap;
    if (size != count) gaps_.emplace(first + count, size - count);
    gaps_.erase(gap);
    return first;
  }

  void give_back(T* first, std::size_t count) {
    const std::lock_guard<std::mutex> lock(mutex_);
    const auto join_with_next = [&](auto gap) {
      const auto next = std::next(gap);
      if (next == gaps_.end() || gap->first + gap->second != next->first) return;
      gap->second += next->second;
      gaps_.erase(next);
    };
    const auto gap = gaps_.emplace(first, count).first;
    join_with_next(gap);
    if (gap != gaps_.begin()) join_with_next(std::prev(gap));
  }

 private:
  std::size_t expected_;
  std::mutex mutex_;
  std::vector<scratch<T, cpu_context>> chunks_;
  std::map<T*, std::size_t> gaps_;
};

CUSP_NAMESPACE_END
