// Lets a set-up use its small temporaries again. On its coarse levels the host sets the pace, and
// the pool's calls were 2 to 6% of its time.
#pragma once

#include <cusp/detail/backend/cuda/context.h>

#include <map>
#include <unordered_map>

CUSP_NAMESPACE_BEGIN_IN(detail)

// While one lives, the thread's small blocks on its stream return to it and not to the pool.
class spare_blocks final : block_cache {
 public:
  explicit spare_blocks(cudaStream_t stream) : block_cache(stream) {}
  ~spare_blocks() override {
    for (const auto& [bytes, block] : spare_) cudaFreeAsync(block, stream_);
  }

 private:
  // A spare block that is not far too large, or else one from the pool.
  void* take(std::size_t bytes) override {
    const auto found = spare_.lower_bound(bytes);
    if (found != spare_.end() && found->first <= 64 * bytes) return spare_.extract(found).mapped();
    void* const block = allocate_on_gpu(bytes, scratch_pool(), stream_);
    sizes_[block] = bytes;
    return block;
  }

  bool keep(void* block) override {
    const auto known = sizes_.find(block);
    if (known != sizes_.end()) spare_.emplace(known->second, block);
    return known != sizes_.end();
  }

  std::unordered_map<void*, std::size_t> sizes_;
  std::multimap<std::size_t, void*> spare_;
};

CUSP_NAMESPACE_END
