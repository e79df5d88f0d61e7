// Sorts keys of any integer type with one instance of the radix sort, which is slow to compile.
#pragma once

#include <cusp/detail/backend/elements.h>
#include <cusp/detail/backend/radix_sort.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Context>
struct sorted_keys {
  scratch<std::uint64_t, Context> keys;
  scratch<std::uint64_t, Context> sources;  // Where each was. Those of equal keys rise.

  // The keys are below 2^bits.
  sorted_keys(const Context& context, scratch<std::uint64_t, Context> given, int bits)
      : keys(std::move(given)),
        sources(scratch_copy<std::uint64_t>(context, positions(keys.size()))) {
    radix_sort(context, keys.data(), sources.data(), keys.size(), {0, bits},
               [&](range<std::uint64_t*> in_order, range<std::uint64_t*> from) {
                 if (in_order.first == keys.data()) return;
                 copy_elements(context, in_order, keys);
                 copy_elements(context, from, sources);
               });
  }

  template <class Keys>
  sorted_keys(const Context& context, const Keys& given, int bits)
      : sorted_keys(context, scratch_copy<std::uint64_t>(context, given), bits) {}
};

CUSP_NAMESPACE_END
