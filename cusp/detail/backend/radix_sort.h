// A stable sort of key-value pairs by a range of the keys' bits.
#pragma once

#include <cusp/detail/backend/bits.h>
#include <cusp/detail/backend/cpu/stable_sort.h>
#include <cusp/detail/backend/thrust_internals.h>

#if CUSP_HAS_KERNELS
#  include <cusp/detail/backend/cuda/cub.h>

#  include <cub/device/device_radix_sort.cuh>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

// Bits from `high` up are zero in every key; bits below `low` are carried along and not compared.
struct bit_range {
  int low;
  int high;
};

template <class Key>
struct high_bits_less {
  int low;
  CUSP_HOST_DEVICE bool operator()(Key a, Key b) const { return a >> low < b >> low; }
};

// Calls use(sorted keys, sorted values), which may be the arrays given or others.
template <class Key, class Value, class Use>
void radix_sort(const cpu_context& context, Key* keys, Value* values, std::size_t count,
                bit_range bits, Use use) {
  if (bits.low == 0 && bits.high != 0) {
    stable_sort_on_threads(context, keys, values, count, rising<Key>());
  } else if (bits.low < bits.high) {
    stable_sort_on_threads(context, keys, values, count, high_bits_less<Key>{bits.low});
  }
  use(range{keys, count}, range{values, count});
}

#if CUSP_HAS_KERNELS
template <class Key, class Value, class Use>
void radix_sort(const cuda_context& context, Key* keys, Value* values, std::size_t count,
                bit_range bits, Use use) {
  const auto other_keys = make_scratch<Key>(context, count);
  const auto other_values = make_scratch<Value>(context, count);
  cub::DoubleBuffer<Key> key_buffers(keys, other_keys.data());
  cub::DoubleBuffer<Value> value_buffers(values, other_values.data());
  if (bits.low < bits.high) {
    call_cub(context, "sorting", [&](void* storage, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(storage, bytes, key_buffers, value_buffers, count,
                                             bits.low, bits.high, context.stream);
    });
  }
  use(range{key_buffers.Current(), count}, range{value_buffers.Current(), count});
}
#endif

CUSP_NAMESPACE_END
