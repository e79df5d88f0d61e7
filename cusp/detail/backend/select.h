// Turns counts into offsets, and finds the positions that meet a condition.
#pragma once

#include <cusp/detail/backend/scan.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Index, class Count>
struct store_count {
  Count count;
  std::size_t size;
  Index* offsets;

  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE void operator()(std::size_t i) const {
    offsets[i] = i < size ? static_cast<Index>(count(i)) : 0;
  }
};

template <class Index, class Context>
struct offsets_and_total {
  scratch<Index, Context> offsets;
  std::size_t total;
};

// Replaces each count by the sum of those before it, and waits for the last.
template <class Index, class Context>
offsets_and_total<Index, Context> summed_counts(const Context& context,
                                                scratch<Index, Context> counts) {
  exclusive_sum(context, counts.data(), counts.size());
  const auto total = static_cast<std::size_t>(fetch(context, counts.end() - 1));
  return {std::move(counts), total};
}

// The size + 1 running sums of count(0), count(1), ... It waits for the last.
template <class Index = std::int64_t, class Context, class Count>
offsets_and_total<Index, Context> offsets_from_counts(const Context& context, std::size_t size,
                                                      Count count) {
  auto offsets = make_scratch<Index>(context, size + 1);
  for_each_index(context, size + 1, store_count<Index, Count>{count, size, offsets.data()});
  return summed_counts(context, std::move(offsets));
}

template <class Index>
struct store_selected {
  const Index* ranks;
  std::size_t size;
  Index* selected;

  CUSP_HOST_DEVICE void operator()(std::size_t i) const {
    if (i == size || ranks[i] != ranks[i + 1]) selected[ranks[i]] = static_cast<Index>(i);
  }
};

// The positions below `size` at which is_wanted(i) holds, in order, and then `size` itself.
template <class Index = std::int64_t, class Context, class Predicate>
auto select_positions(const Context& context, std::size_t size, Predicate is_wanted) {
  const auto ranks = offsets_from_counts<Index>(context, size, is_wanted);
  auto selected = make_scratch<Index>(context, ranks.total + 1);
  for_each_index(context, size + 1,
                 store_selected<Index>{ranks.offsets.data(), size, selected.data()});
  return selected;
}

CUSP_NAMESPACE_END
