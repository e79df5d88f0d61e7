// A stable sort by any comparison. The GPU does without CUB's merge sort, which in CCCL 2.8 and 3.0
// reads its input before it has waited for the kernel that writes it.
#pragma once

#include <cusp/detail/backend/cpu/stable_sort.h>
#include <cusp/detail/backend/sparse_arrays.h>
#include <cusp/detail/backend/thrust_policy.h>

#include <thrust/sort.h>
#include <cuda/std/functional>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Keys, with values or with a null pointer.
template <class Keys, class Values>
struct sort_items {
  Keys keys;
  Values values;

  CUSP_CALLS_ANYTHING
  template <class From, class Key>
  CUSP_HOST_DEVICE void set(std::size_t i, const Key& key, [[maybe_unused]] const From& from,
                            [[maybe_unused]] std::size_t k) const {
    keys[i] = key;
    if constexpr (!std::is_null_pointer_v<Values>) values[i] = element(from.values, k);
  }
};

template <class Keys, class Values>
sort_items(Keys, Values) -> sort_items<Keys, Values>;

constexpr std::size_t items_per_merge = 8;

// Sorts each run of items_per_merge, by counting the keys that go before each.
template <class From, class To, class Compare>
struct sort_first_runs {
  From from;
  To to;
  std::size_t count;
  Compare compare;

  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE void operator()(std::size_t k) const {
    Compare less = compare;
    const std::size_t first = k / items_per_merge * items_per_merge;
    auto key = element(from.keys, k);
    std::size_t place = first;
    for (std::size_t m = first; m < smaller(count, first + items_per_merge); ++m) {
      auto other = element(from.keys, m);
      if (m < k ? !less(key, other) : m > k && less(other, key)) ++place;
    }
    to.set(place, key, from, k);
  }
};

// Writes items_per_merge of the merge of two sorted runs of `width`, by Green's merge path.
template <class Items, class Compare>
struct merge_runs {
  Items from, to;
  std::size_t count, width;
  Compare compare;

  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE void operator()(std::size_t part) const {
    Compare less = compare;
    const std::size_t start = part * items_per_merge;
    const std::size_t first = start & ~(2 * width - 1);
    const std::size_t middle = smaller(count, first + width);
    const std::size_t last = smaller(count, middle + width);
    // The items before `start` are from.keys[first, left) and from.keys[middle, right).
    const std::size_t sum = start + middle;
    std::size_t left = larger(first, sum > last ? sum - last : 0);
    for (std::size_t end = smaller(start, middle); left < end;) {
      const std::size_t probe = left + (end - left) / 2;
      if (less(from.keys[sum - probe - 1], from.keys[probe])) {
        end = probe;
      } else {
        left = probe + 1;
      }
    }
    std::size_t right = sum - left;
    for (std::size_t i = start; i < smaller(last, start + items_per_merge); ++i) {
      const bool takes_right =
          left == middle || (right < last && less(from.keys[right], from.keys[left]));
      const std::size_t k = takes_right ? right++ : left++;
      to.set(i, from.keys[k], from, k);
    }
  }
};

template <class Context, class Keys, class Values, class Compare>
void merge_sort(const Context& context, Keys keys, Values values, std::size_t count,
                Compare compare) {
  constexpr bool has_values = !std::is_null_pointer_v<Values>;
  using Value = iterator_value_t<std::conditional_t<has_values, Values, char*>>;
  const auto key_buffers = make_scratch<iterator_value_t<Keys>>(context, 2 * count);
  const auto value_buffers = make_scratch<Value>(context, has_values ? 2 * count : 0);
  const auto buffer_at = [&](std::size_t first) {
    if constexpr (has_values) {
      return sort_items{key_buffers.data() + first, value_buffers.data() + first};
    } else {
      return sort_items{key_buffers.data() + first, nullptr};
    }
  };
  auto from = buffer_at(0);
  auto to = buffer_at(count);
  using Buffer = decltype(from);
  for_each_index(context, count,
                 sort_first_runs<sort_items<Keys, Values>, Buffer, Compare>{
                     {keys, values}, from, count, compare});
  for (std::size_t width = items_per_merge; width < count; width *= 2) {
    for_each_index(context, divide_up(count, items_per_merge),
                   merge_runs<Buffer, Compare>{from, to, count, width, compare});
    std::swap(from, to);
  }
  copy_elements(context, range{from.keys, count}, range{keys, count});
  if constexpr (has_values) copy_elements(context, range{from.values, count}, range{values, count});
}

// `values` may be a null pointer. Thrust sorts numbers in their own order by radix.
template <class Context, class Keys, class Values, class Compare>
void stable_sort_items(const Context& context, Keys keys, Values values, std::size_t count,
                       Compare compare) {
  using Key = iterator_value_t<Keys>;
  const auto by_thrust = [&](auto order) {
    if constexpr (std::is_same_v<Context, cpu_context>) {
      stable_sort_on_threads(context, keys, values, count, order);
    } else {
      with_thrust_policy(context, [&](const auto& policy) {
        if constexpr (std::is_null_pointer_v<Values>) {
          thrust::stable_sort(policy, keys, keys + count, order);
        } else {
          thrust::stable_sort_by_key(policy, keys, keys + count, values, order);
        }
      });
    }
  };
  if constexpr (std::is_arithmetic_v<Key> &&
                is_one_of<Compare, rising<Key>, ::cuda::std::less<Key>, ::cuda::std::less<>>) {
    by_thrust(rising<Key>());
  } else if constexpr (std::is_arithmetic_v<Key> &&
                       is_one_of<Compare, falling<Key>, ::cuda::std::greater<Key>,
                                 ::cuda::std::greater<>>) {
    by_thrust(falling<Key>());
  } else if constexpr (std::is_same_v<Context, cpu_context>) {
    by_thrust(compare);
  } else {
    merge_sort(context, keys, values, count, compare);
  }
}

CUSP_NAMESPACE_END
