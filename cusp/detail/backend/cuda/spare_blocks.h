// Lets a set-up use its small temporaries again. On its coarse levels the host sets the pace, and
// the pool's calls were 2 to 6% of its time.
#pragma once

#include <cusp/detail/backend/cuda/device.h>

#include <map>
#include <unordered_map>

CUSP_NAMESPACE_BEGIN_IN(detail)

// While one lives, the thread's small blocks on its stream return to it and not to the pool.
class spare_blocks {
 public:
  explicit spare_blocks(cudaStream_t stream) : stream_(stream) {
    if (outermost_ == nullptr) outermost_ = this;
  }
  spare_blocks(const spare_blocks&) = delete;
  spare_blocks& operator=(const spare_blocks&) = delete;
  ~spare_blocks() {
    if (outermost_ == this) outermost_ = nullptr;
    for (const auto& [bytes, block] : spare_) cudaFreeAsync(block, stream_);
  }

  // Null if the block must come from the pool itself.
  static spare_blocks* serving(cudaStream_t stream, std::size_t bytes) {
    const bool serves = outermost_ != nullptr && outermost_->stream_ == stream && bytes <= largest;
    return serves ? outermost_ : nullptr;
  }

  // A spare block that is not far too large, or else what allocate() returns.
  template <class Allocate>
  void* take(std::size_t bytes, Allocate allocate) {
    const auto found = spare_.lower_bound(bytes);
    if (found == spare_.end() || found->first > 64 * bytes)
      return sizes_.insert_or_assign(allocate(), bytes).first->first;
    return spare_.extract(found).mapped();
  }

  // Returns false for a block that it did not give out.
  bool keep(void* block) {
    const auto known = sizes_.find(block);
    if (known != sizes_.end()) spare_.emplace(known->second, block);
    return known != sizes_.end();
  }

 private:
  static constexpr std::size_t largest = std::size_t{8} << 20;
  static inline thread_local spare_blocks* outermost_ = nullptr;

  cudaStream_t stream_;
  std::unordered_map<void*, std::size_t> sizes_;
  std::multimap<std::size_t, void*> spare_;
};

CUSP_NAMESPACE_END
