// Checks that all ranks were given the same options.
#pragma once

#include <cusp/distributed/detail/mpi_ranks.h>
#include <cusp/solver/parse.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class T>
double option_as_number(const T& value) {
  return static_cast<double>(value);
}

template <class T>
double option_as_number(const std::optional<T>& value) {
  return value ? option_as_number(*value) : -1;
}

// Two sums show that they agree, as they mostly do. Only otherwise is each compared.
template <class Options>
void require_same_options(mpi_ranks& ranks, Options options, bool has_callback = false) {
  using table = option_table<Options>;
  std::uint64_t hash = has_callback ? 1 : 0;
  table::for_each(options, [&](const char*, const auto& value, const auto&...) {
    hash = mix_bits(hash + std::hash<double>{}(option_as_number(value)));
  });
  const auto own = static_cast<double>(hash >> 40);
  const double mean = ranks.sum(own) / static_cast<double>(ranks.count());
  if (ranks.sum(own == mean ? 0.0 : 1.0) == 0) return;
  table::for_each(options, [&](const char* key, const auto& value, const auto&...) {
    ranks.require_same(table::function, key, option_as_number(value));
  });
  ranks.require_same(table::function, "whether there is a callback", has_callback ? 1 : 0);
}

CUSP_NAMESPACE_END
