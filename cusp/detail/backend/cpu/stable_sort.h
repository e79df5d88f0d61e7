// A stable sort on the CPU's threads. Thrust's own allocates inside its parallel region, where a
// lack of memory ends the process.
#pragma once

#include <cusp/detail/backend/elements.h>

#include <thrust/host_vector.h>
#include <thrust/merge.h>
#include <thrust/sort.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Merges the sorted runs [0, middle) and [middle, count).
template <class Keys, class Values, class Compare>
void merge_in_place(Keys keys, [[maybe_unused]] Values values, std::size_t middle,
                    std::size_t count, Compare compare) {
  const auto copy_of = [&](auto first) {
    thrust::host_vector<iterator_value_t<decltype(first)>> copy(count);
    thrust::copy(thrust::seq, first, first + count, copy.data());
    return copy;
  };
  const auto old_keys = copy_of(keys);
  const auto* const left = old_keys.data();
  if constexpr (std::is_null_pointer_v<Values>) {
    thrust::merge(thrust::seq, left, left + middle, left + middle, left + count, keys, compare);
  } else {
    const auto old_values = copy_of(values);
    thrust::merge_by_key(thrust::seq, left, left + middle, left + middle, left + count,
                         old_values.data(), old_values.data() + middle, keys, values, compare);
  }
}

// `values` may be a null pointer.
template <class Keys, class Values, class Compare>
void stable_sort_on_threads(const cpu_context& context, Keys keys, Values values, std::size_t count,
                            Compare compare) {
  constexpr bool has_values = !std::is_null_pointer_v<Values>;
  const std::size_t threads = count > 4 * elements_per_chunk ? context.threads() : 1;
  // Calls work(keys, values, count) for each run of `width`.
  const auto for_each_run = [&](std::size_t width, auto work) {
    const auto run = [&](std::size_t number) {
      const std::size_t first = number * width;
      if constexpr (has_values) {
        work(keys + first, values + first, smaller(width, count - first));
      } else {
        work(keys + first, nullptr, smaller(width, count - first));
      }
    };
    context.for_each_chunk(divide_up(count, width), run, 2);
  };
  std::size_t width = larger<std::size_t>(divide_up(count, threads), 1);
  for_each_run(width, [&](auto first, [[maybe_unused]] auto own_values, std::size_t size) {
    if constexpr (has_values) {
      thrust::stable_sort_by_key(host_memory{}, first, first + size, own_values, compare);
    } else {
      thrust::stable_sort(host_memory{}, first, first + size, compare);
    }
  });
  for (; width < count; width *= 2) {
    for_each_run(2 * width, [&](auto first, auto own_values, std::size_t size) {
      if (size > width) merge_in_place(first, own_values, width, size, compare);
    });
  }
}

CUSP_NAMESPACE_END
