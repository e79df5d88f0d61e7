// Sorts keys with a group of lanes, through bitonic networks.
#pragma once

#include <cusp/detail/backend/cuda/collectives.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// In registers, for Lanes * Each unsigned keys. A lane ends with consecutive ones.
template <int Lanes, int Each, class Key>
__device__ void sort_registers(Key (&own)[Each]) {
  const int member = lane_index() % Lanes;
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
}

template <int Each, class Key>
__device__ void sort_in_registers(Key* keys, int count) {
  const int lane = lane_index();
  Key own[Each];
  CUSP_UNROLL
  for (int k = 0; k < Each; ++k)
    own[k] = lane + k * warp_size < count ? keys[lane + k * warp_size] : ~Key{};
  sort_registers<warp_size>(own);
  __syncwarp();
  CUSP_UNROLL
  for (int k = 0; k < Each; ++k) {
    if (lane * Each + k < count) keys[lane * Each + k] = own[k];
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

// For keys in shared memory. The whole warp calls it.
template <class Key>
__device__ void warp_sort(Key* keys, int count) {
  __syncwarp();
  if (count <= warp_size) {
    sort_in_registers<1>(keys, count);
  } else if (count <= 4 * warp_size) {
    sort_in_registers<4>(keys, count);
  } else if (count <= 16 * warp_size) {
    sort_in_registers<16>(keys, count);
  } else {
    sort_in_place(keys, count);
  }
  __syncwarp();
}

CUSP_NAMESPACE_END
