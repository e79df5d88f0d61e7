// A hash table in shared memory that finds a column's place among sorted columns.
#pragma once

#include <cusp/detail/backend/cuda/collectives.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A group of lanes owns it. A slot holds the number of a run of 16 columns, a bit for
// each that is present, and the place of the first.
class place_table {
 public:
  // The whole warp calls it. There are at least two slots, and more than `count`.
  __device__ place_table(uint4* storage, int slots, const unsigned* columns, int count, int lanes)
      : slots_(reinterpret_cast<uint2*>(storage)), slot_bits_(bit_width(slots - 1)) {
    const int member = lane_index() & (lanes - 1);
    for (int pair = member; pair < slots / 2; pair += lanes) storage[pair] = {vacant, 0, vacant, 0};
    __syncwarp();
    for (int place = member; place < count; place += lanes) {
      const auto column = columns[place], run = column / 16;
      const bool is_first = place == 0 || columns[place - 1] / 16 != run;
      unsigned slot = hash_to_bits(run, slot_bits_);
      for (;; slot = next(slot)) {
        const unsigned found = atomicCAS(&slots_[slot].x, vacant, run);
        if (found == vacant || found == run) break;
      }
      atomicOr(&slots_[slot].y, 1U << column % 16 | (is_first ? place << 16 : 0));
    }
    __syncwarp();
  }

  __device__ int place_of(unsigned column) const {
    unsigned slot = hash_to_bits(column / 16, slot_bits_);
    uint2 found = slots_[slot];
    while (found.x != column / 16) {
      slot = next(slot);
      found = slots_[slot];
    }
    return static_cast<int>(found.y >> 16) + __popc(found.y & bits_below(column % 16));
  }

 private:
  static constexpr unsigned vacant = ~0U;

  __device__ unsigned next(unsigned slot) const { return (slot + 1) & bits_below(slot_bits_); }

  uint2* slots_;
  int slot_bits_;
};

CUSP_NAMESPACE_END
