// Lets a set-up or a solve use its small temporaries again. On coarse levels the host sets the
// pace, and the pool's calls take up to a fifth of its time.
#pragma once

#include <cusp/detail/backend/cuda/context.h>

#include <vector>

CUSP_NAMESPACE_BEGIN_IN(detail)

// While one lives, the thread's small blocks on its stream return to it and not to the pool.
class spare_blocks final : block_cache {
 public:
  explicit spare_blocks(cudaStream_t stream) : block_cache(stream) {}
  ~spare_blocks() override {
    for (const block& known : blocks_) {
      if (known.is_spare) cudaFreeAsync(known.first, stream_);
    }
  }

 private:
  struct block {
    void* first;
    std::size_t bytes;
    bool is_spare;
  };

  // The smallest spare block that is not far too large, or else one from the pool.
  void* take(std::size_t bytes) override {
    block* best = nullptr;
    for (block& known : blocks_) {
      const bool fits = known.is_spare && known.bytes >= bytes && known.bytes <= 64 * bytes;
      if (fits && (best == nullptr || known.bytes < best->bytes)) best = &known;
    }
    if (best != nullptr) {
      best->is_spare = false;
      return best->first;
    }
    void* const first = allocate_on_gpu(bytes, scratch_pool(), stream_);
    if (blocks_.size() < most_blocks) blocks_.push_back({first, bytes, false});
    return first;
  }

  bool keep(void* first) override {
    for (block& known : blocks_) {
      if (known.first == first) return known.is_spare = true;
    }
    return false;
  }

  static constexpr std::size_t most_blocks = 256;
  std::vector<block> blocks_;
};

CUSP_NAMESPACE_END
