// The strong entries of a matrix as a graph, from which the coarse unknowns are chosen.
#pragma once

#include <cusp/graph/detail/independent_set.h>
#include <cusp/precond/amg/detail/coarsening/marks.h>
#include <cusp/precond/amg/detail/scratch_rows.h>

#include <climits>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Context, class I, class V>
scratch_rows<I, V, Context> strong_graph(const Context& context, const raw_rows<I, V>& A,
                                         const strength_mark* marks, bool has_values) {
  const auto places = offsets_from_counts<I>(context, A.nnz, is_strong{marks});
  scratch_rows<I, V, Context> S{
      scratch_copy<I>(context,
                      gathered(places.offsets, range{A.rows, A.num_rows + std::size_t{1}})),
      make_scratch<I>(context, places.total),
      make_scratch<V>(context, has_values ? places.total : 0)};
  for_each_index(
      context, A.nnz,
      copy_marked_entry<I, V>{A, places.offsets.data(), S.column_indices.data(), S.values.data()});
  return S;
}

// The CPU takes a row at a time, and so needs no offset for each entry.
template <class I, class V>
scratch_rows<I, V, cpu_context> strong_graph(const cpu_context& context, const raw_rows<I, V>& A,
                                             const strength_mark* marks, bool has_values) {
  const is_strong keeps{marks};
  const auto count_strong = [&](std::size_t row) {
    I count = 0;
    for (I k = A.rows[row]; k < A.rows[row + 1]; ++k) count += keeps(k);
    return count;
  };
  auto S = rows_of_lengths<I, V>(context, A.num_rows, count_strong, has_values);
  for_each_index(context, A.num_rows, [&](std::size_t row) {
    const I last = S.row_offsets.data()[row + 1];
    // A weak entry is overwritten by the next, which spares a branch that is hard to predict.
    for (I k = A.rows[row], to = S.row_offsets.data()[row]; to < last; to += keeps(k++)) {
      S.column_indices.data()[to] = A.columns[k];
      if (has_values) S.values.data()[to] = A.values[k];
    }
  });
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
