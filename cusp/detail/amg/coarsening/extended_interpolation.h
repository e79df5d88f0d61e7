// Extended+i interpolation as one SpGEMM, after Li, Sjogreen and Yang (2021), and its truncation.
//
// An F-point takes its value from its strong C-points, and through each strong F-point k from k's
// strong C-points. So P = L Q, where row k of Q has k's strong C-points, and L has A's pattern.
#pragma once

#include <cusp/detail/amg/coarsening/marks.h>
#include <cusp/detail/amg/scratch_rows.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A splitting gives each C-point its number on the next level, and each F-point one of these.
constexpr int fine_point = -1;
constexpr int smoothed_point = -2;  // It depends on nothing, so relaxation leaves no error in it.

template <class I, class V>
struct split_matrix {
  raw_rows<I, V> A;
  const strength_mark* marks;
  const I* numbers;  // The splitting.

  CUSP_HOST_DEVICE bool is_strong_coarse(I k) const {
    return marks[k] == strength_mark::strong && numbers[A.columns[k]] >= 0;
  }
};

// Q has one more row than A, which is empty. A hub passes on only some of its C-points, or its
// neighbours would have a weight for each.
template <class I, class V>
struct count_coarse_neighbours : split_matrix<I, V> {
  CUSP_HOST_DEVICE I operator()(std::size_t row) const {
    if (row == static_cast<std::size_t>(this->A.num_rows)) return 0;
    if (this->numbers[row] >= 0) return 1;
    I count = 0;
    for (I k = this->A.rows[row]; k < this->A.rows[row + 1]; ++k)
      count += this->is_strong_coarse(k);
    return smaller<I>(count, 32);
  }
};

template <class I, class V>
struct list_coarse_neighbours : split_matrix<I, V> {
  const V* reciprocals;
  const I* offsets;
  I* columns;
  V *values, *sums;

  CUSP_HOST_DEVICE void operator()(std::size_t row) const {
    const auto& A = this->A;
    I place = offsets[row];
    V sum{};
    if (this->numbers[row] >= 0) {
      columns[place] = this->numbers[row];
      values[place++] = V(1);
    }
    for (I k = A.rows[row], last = offsets[row + 1]; place < last; ++k) {
      if (!this->is_strong_coarse(k)) continue;
      columns[place] = this->numbers[A.columns[k]];
      sum += values[place++] = A.values[k] * reciprocals[row];
    }
    sums[row] = sum;
  }
};

// A row of L. An entry that takes no part points at Q's empty row.
template <class I, class V>
struct distribute_row : split_matrix<I, V> {
  const V* reciprocals;
  const I* offsets_of_q;
  const V* sums;  // Of Q's rows.
  bool is_symmetric;
  I* columns;
  V* values;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    const auto& A = this->A;
    const auto first = A.rows[row] + lanes.member;
    const auto last = A.rows[row + 1];
    const bool is_coarse = this->numbers[row] >= 0;
    V diagonal{};
    for (auto k = first; k < last; k += lanes.size) {
      const I column = A.columns[k];
      const I number = this->numbers[column];
      const bool is_used = is_coarse ? static_cast<std::size_t>(column) == row
                                     : this->marks[k] == strength_mark::strong &&
                                           offsets_of_q[column] != offsets_of_q[column + 1];
      V value = A.values[k] * reciprocals[row];
      if (is_used && number < 0) {
        // The share of the F-point's value that came from this row returns to the diagonal.
        V back = (is_symmetric ? A.values[k] : entry_at(A, column, row)) * reciprocals[column];
        if (!(real_part(back) < 0)) back = V{};
        value = sums[column] + back == V{} ? V{} : value / (sums[column] + back);
        diagonal += value * back;
      } else if (!is_used && number != smoothed_point) {
        diagonal += value;
      }
      columns[k] = is_used ? column : static_cast<I>(A.num_rows);
      values[k] = is_coarse ? V(-1) : value;
    }
    diagonal = lanes.from(lanes.sum(diagonal), 0);
    if (is_coarse || !(real_part(diagonal) > real_t<V>(1e-3))) diagonal = V(1);
    const V factor = V(-1) / diagonal;
    for (auto k = first; k < last; k += lanes.size) values[k] *= factor;
  }
};

// The interpolation before it is truncated.
template <class Context, class I, class V>
scratch_rows<I, V, Context> extended_interpolation(const Context& context,
                                                   const split_matrix<I, V>& split,
                                                   const V* reciprocals, bool is_symmetric,
                                                   std::size_t coarse_rows) {
  const std::size_t rows = split.A.num_rows;
  const auto Q = rows_of_lengths<I, V>(context, rows + 1, count_coarse_neighbours<I, V>{split});
  const auto sums = make_scratch<V>(context, rows);
  for_each_index(
      context, rows,
      list_coarse_neighbours<I, V>{split, reciprocals, Q.row_offsets.data(),
                                   Q.column_indices.data(), Q.values.data(), sums.data()});
  const auto columns = make_scratch<I>(context, split.A.nnz);
  const auto values = make_scratch<V>(context, split.A.nnz);
  for_each_row(context, split.A,
               distribute_row<I, V>{split, reciprocals, Q.row_offsets.data(), sums.data(),
                                    is_symmetric, columns.data(), values.data()});
  raw_rows<I, V> L = split.A;
  L.columns = columns.data();
  L.values = values.data();
  return scratch_product(context, L, Q.arrays(), coarse_rows);
}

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
