// Sorts keys in shared memory with a group of lanes, through bitonic networks.
#pragma once

#include <cusp/detail/backend/cuda/collectives.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// In registers, for up to Lanes * Each unsigned keys. A lane ends with consecutive ones.
template <int Lanes, int Each, class Key>
__device__ void sort_in_registers(Key* keys, int count) {
  const int member = lane_index() % Lanes;
  Key own[Each];
  CUSP_UNROLL
  for (int k = 0; k < Each; ++k)
    own[k] = member + k * Lanes < count ? keys[member + k * Lanes] : ~Key{};
  CUSP_UNROLL
  for (int run = 1; run < Lanes * Each; run *= 2) {
    CUSP_UNROLL
    for (int gap = run; gap != 0; gap /= 2) {
      const int flip = gap == run ? 2 * run - 1 : gap;
      Key others[Each];
      CUSP_UNROLL
      for (int k = 0; k < Each; ++k) {
        others[k] = own[k ^ flip % Each];
        if (flip >= Each) others[k] = __shfl_xor_sync(whole_warp, others[k], flip / Each);
      }
      CUSP_UNROLL
      for (int k = 0; k < Each; ++k) {
        const bool is_low = (gap < Each ? k & gap : member & gap / Each) == 0;
        own[k] = is_low ? smaller(own[k], others[k]) : larger(own[k], others[k]);
      }
    }
  }
  __syncwarp();
  CUSP_UNROLL
  for (int k = 0; k < Each; ++k) {
    if (member * Each + k < count) keys[member * Each + k] = own[k];
  }
}

template <class Key>
__device__ void sort_in_place(Key* keys, int count) {
  for (int run = 1; run < count; run *= 2) {
    for (int gap = run; gap != 0; gap /= 2) {
      for (int pair = lane_index(), low; (low = 2 * pair - (pair & (gap - 1))) < count;
           pair += warp_size) {
        const int high = low ^ (gap == run ? 2 * run - 1 : gap);
        if (high >= count) continue;
        const Key a = keys[low], b = keys[high];
        if (b < a) {
          keys[low] = b;
          keys[high] = a;
        }
      }
      __syncwarp();
    }
  }
}

// The whole warp calls it. A group that is narrower than the warp has at most 8 keys a lane.
template <int Lanes, class Key>
__device__ void group_sort(Key* keys, int count) {
  constexpr int most_each = Lanes == warp_size ? 16 : 8;
  __syncwarp();
  if (__all_sync(whole_warp, count <= Lanes)) {
    sort_in_registers<Lanes, 1>(keys, count);
  } else if (__all_sync(whole_warp, count <= 4 * Lanes)) {
    sort_in_registers<Lanes, 4>(keys, count);
  } else if (Lanes != warp_size || count <= most_each * Lanes) {
    sort_in_registers<Lanes, most_each>(keys, count);
  } else {
    sort_in_place(keys, count);
  }
  __syncwarp();
}

CUSP_NAMESPACE_END
