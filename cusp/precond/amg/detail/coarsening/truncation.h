// Drops the small weights of an interpolation, so that the coarse matrix stays sparse.
#pragma once

#include <cusp/precond/amg/detail/operands.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A row keeps its `most` largest weights, but none under `share` of the largest.
template <class I, class V>
struct truncation {
  raw_rows<I, V> W;
  I most;
  real_t<V> share;

  // Larger weights come first, and of equal ones the earlier.
  CUSP_HOST_DEVICE bool precedes(I a, I b) const {
    const real_t<V> first = cusp::abs(W.values[a]);
    const real_t<V> second = cusp::abs(W.values[b]);
    return first > second || (first == second && a < b);
  }

  // The count of the weights that stay, and the place of the least of them.
  CUSP_HOST_DEVICE two_sums<I, I> cut(std::size_t row) const {
    two_sums<I, I> kept{0, -1};
    real_t<V> bar = 0;
    for (; kept.first < most; ++kept.first) {
      I next = -1;
      for (I k = W.rows[row]; k < W.rows[row + 1]; ++k) {
        if ((kept.first == 0 || precedes(kept.second, k)) && (next < 0 || precedes(k, next)))
          next = k;
      }
      if (next < 0 || !(cusp::abs(W.values[next]) >= bar)) break;
      if (kept.first == 0) bar = share * cusp::abs(W.values[next]);
      kept.second = next;
    }
    return kept;
  }
};

template <class I, class V>
struct count_kept_weights : truncation<I, V> {
  I* least;

  CUSP_HOST_DEVICE I operator()(std::size_t row) const {
    const auto kept = this->cut(row);
    least[row] = kept.second;
    return kept.first;
  }
};

// Writes P's values, scaled so that each row keeps its sum. If `least` is set, it first writes the
// row's columns; otherwise they are there from an earlier matrix.
template <class I, class V>
struct store_kept_weights : truncation<I, V> {
  const I *least, *offsets;
  I* columns;
  V* values;

  CUSP_HOST_DEVICE void operator()(std::size_t row) const {
    const auto& W = this->W;
    const I last = offsets[row + 1];
    V all{}, kept{};
    for (I k = W.rows[row], place = offsets[row]; k < W.rows[row + 1]; ++k) {
      all += W.values[k];
      if (place == last) continue;
      if (least != nullptr ? this->precedes(least[row], k) : columns[place] != W.columns[k])
        continue;
      columns[place] = W.columns[k];
      kept += values[place++] = W.values[k];
    }
    const V factor = kept == V{} ? V(1) : all / kept;
    for (I place = offsets[row]; place < last; ++place) values[place] *= factor;
  }
};

// An empty P gets its pattern too.
template <class Context, class I, class V, class Csr>
void truncate_interpolation(const Context& context, const truncation<I, V>& rule,
                            std::size_t coarse_rows, Csr& P) {
  const std::size_t rows = rule.W.num_rows;
  const auto least = make_scratch<I>(context, P.num_rows == 0 ? rows : 0);
  if (P.num_rows == 0)
    size_rows(context, P, rows, coarse_rows, count_kept_weights<I, V>{rule, least.data()});
  for_each_index(context, rows,
                 store_kept_weights<I, V>{rule, least.data(), raw_cbegin(P.row_offsets),
                                          raw_begin(P.column_indices), raw_begin(P.values)});
}

CUSP_NAMESPACE_END
