// The strong entries of a matrix as a graph, from which the coarse unknowns are chosen.
#pragma once

#include <cusp/graph/detail/independent_set.h>
#include <cusp/precond/amg/detail/coarsening/marks.h>
#include <cusp/precond/amg/detail/scratch_rows.h>

#include <climits>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V>
struct count_strong_entries {
  raw_rows<I, V> A;
  is_strong keeps;
  I* counts;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    int count = 0;
    for (auto k = A.rows[row] + lanes.member, last = A.rows[row + 1]; k < last; k += lanes.size)
      count += keeps(k);
    count = lanes.sum(count);
    if (lanes.member == 0) counts[row] = count;
  }
};

template <class I, class V>
struct copy_strong_entries {
  raw_rows<I, V> A;
  is_strong keeps;
  const I* offsets;
  I* columns;
  V* values;  // It may be null.

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    const I first = offsets[row];
    const I count = offsets[row + 1] - first;
    const I last = A.rows[row + 1];
    int taken = 0;
    for (auto k = A.rows[row] + lanes.member; taken < count; k += lanes.size) {
      // On the CPU the next entry overwrites a weak one, which spares an unpredictable branch.
      const bool is_kept = k < last && keeps(k);
      const I to = first + lanes.place_among(is_kept, taken);
      if (CUSP_IN_DEVICE_CODE && !is_kept) continue;
      columns[to] = A.columns[k];
      if (values != nullptr) values[to] = A.values[k];
    }
  }
};

template <class Context, class I, class V>
scratch_rows<I, V, Context> strong_graph(const Context& context, const raw_rows<I, V>& A,
                                         const strength_mark* marks, bool has_values) {
  auto counts = zeroed<I>(context, A.num_rows + std::size_t{1});
  for_each_row(context, A, count_strong_entries<I, V>{A, {marks}, counts.data()});
  auto S = rows_of_lengths<V>(context, std::move(counts), has_values);
  for_each_row(context, A,
               copy_strong_entries<I, V>{
                   A, {marks}, S.row_offsets.data(), S.column_indices.data(), S.values.data()});
  return S;
}

// A node with no neighbour is never chosen. The priorities are a one-to-one hash of 31 bits.
template <class Graph>
struct random_priority {
  Graph S;
  std::size_t to_global = 0;

  CUSP_HOST_DEVICE unsigned operator()(std::ptrdiff_t v) const {
    const auto first = S.rows[v], length = S.rows[v + 1] - first;
    if (length == 0 || (length == 1 && static_cast<std::ptrdiff_t>(S.columns[first]) == v))
      return vertex_key<unsigned>::excluded;
    auto key = static_cast<unsigned>(v + to_global);
    for (int round = 0; round < 3; ++round) key = (key ^ key >> 15) * 0x2C1B3C6DU & INT_MAX;
    return key + 1;
  }
};

CUSP_NAMESPACE_END
