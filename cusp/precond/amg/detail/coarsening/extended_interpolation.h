// Extended+i interpolation as one SpGEMM, after Li, Sjogreen and Yang (2021).
//
// An F-point takes its value from its strong C-points, and through each strong F-point k from k's
// strong C-points. So P = L Q, where row k of Q has k's strong C-points, and L has A's pattern.
#pragma once

#include <cusp/precond/amg/detail/coarsening/marks.h>
#include <cusp/precond/amg/detail/scratch_rows.h>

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
  I* counts;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    const bool is_coarse = this->numbers[row] >= 0;
    const I last = is_coarse ? 0 : this->A.rows[row + 1];
    int count = 0;
    for (auto k = this->A.rows[row] + lanes.member; k < last; k += lanes.size)
      count += this->is_strong_coarse(k);
    count = lanes.sum(count);
    if (lanes.member == 0) counts[row] = is_coarse ? 1 : smaller(count, 32);
  }
};

template <class I, class V>
struct list_coarse_neighbours : split_matrix<I, V> {
  const V* reciprocals;
  const I* offsets;
  I* columns;
  V *values, *sums;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    const auto& A = this->A;
    const I first = offsets[row];
    const I count = offsets[row + 1] - first;
    int taken = this->numbers[row] >= 0 ? 1 : 0;
    if (taken != 0 && lanes.member == 0) {
      columns[first] = this->numbers[row];
      values[first] = V(1);
    }
    V sum{};
    for (auto k = A.rows[row] + lanes.member; taken < count; k += lanes.size) {
      const bool is_listed = k < A.rows[row + 1] && this->is_strong_coarse(k);
      const int place = lanes.place_among(is_listed, taken);
      if (!is_listed || place >= count) continue;
      columns[first + place] = this->numbers[A.columns[k]];
      sum += values[first + place] = A.values[k] * reciprocals[row];
    }
    sum = lanes.sum(sum);
    if (lanes.member == 0) sums[row] = sum;
  }
};

template <class I, class V>
struct interpolation_terms : split_matrix<I, V> {
  const V* reciprocals;
  raw_rows<I, V> Q;
  const V* sums;  // Of Q's rows.
  bool is_symmetric;

  struct term {
    I row_of_q;  // The empty one, for an entry that takes no part.
    V value;
  };

  // An entry of L, but for its row's factor. What it does not pass on is added to `diagonal`.
  CUSP_HOST_DEVICE term of_entry(std::size_t row, I k, V& diagonal) const {
    const auto& A = this->A;
    const I column = A.columns[k];
    const auto none = static_cast<I>(A.num_rows);
    if (this->numbers[row] >= 0)
      return {static_cast<std::size_t>(column) == row ? column : none, V(1)};
    const I number = this->numbers[column];
    V value = A.values[k] * reciprocals[row];
    if (this->marks[k] != strength_mark::strong || Q.rows[column] == Q.rows[column + 1]) {
      if (number != smoothed_point) diagonal += value;
      return {none, V{}};
    }
    if (number >= 0) return {column, value};
    // The share of the F-point's value that came from this row returns to the diagonal.
    V back = (is_symmetric ? A.values[k] : entry_at(A, column, row)) * reciprocals[column];
    if (!(real_part(back) < 0)) back = V{};
    value = sums[column] + back == V{} ? V{} : value / (sums[column] + back);
    diagonal += value * back;
    return {column, value};
  }

  CUSP_HOST_DEVICE V factor(std::size_t row, const V& diagonal) const {
    if (this->numbers[row] >= 0) return V(1);
    return real_part(diagonal) > real_t<V>(1e-3) ? V(-1) / diagonal : V(-1);
  }
};

// Calls use(interpolation_terms).
template <class Context, class I, class V, class Use>
void with_interpolation_terms(const Context& context, const split_matrix<I, V>& split,
                              const V* reciprocals, bool is_symmetric, Use use) {
  const std::size_t rows = split.A.num_rows;
  auto counts = zeroed<I>(context, rows + 2);
  for_each_row(context, split.A, count_coarse_neighbours<I, V>{split, counts.data()});
  const auto Q = rows_of_lengths<V>(context, std::move(counts));
  const auto sums = make_scratch<V>(context, rows);
  for_each_row(context, split.A,
               list_coarse_neighbours<I, V>{split, reciprocals, Q.row_offsets.data(),
                                            Q.column_indices.data(), Q.values.data(), sums.data()});
  use(interpolation_terms<I, V>{split, reciprocals, Q.arrays(), sums.data(), is_symmetric});
}

template <class I, class V>
struct store_row_of_l {
  interpolation_terms<I, V> terms;
  I* columns;
  V* values;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    const I first = terms.A.rows[row] + lanes.member;
    const I last = terms.A.rows[row + 1];
    V diagonal{};
    for (I k = first; k < last; k += lanes.size) {
      const auto term = terms.of_entry(row, k, diagonal);
      columns[k] = term.row_of_q;
      values[k] = term.value;
    }
    const V factor = terms.factor(row, lanes.from(lanes.sum(diagonal), 0));
    for (I k = first; k < last; k += lanes.size) values[k] *= factor;
  }
};

// The interpolation before it is truncated.
template <class Context, class I, class V>
scratch_rows<I, V, Context> extended_interpolation(const Context& context,
                                                   const interpolation_terms<I, V>& terms,
                                                   std::size_t coarse_rows) {
  raw_rows<I, V> L = terms.A;
  const auto columns = make_scratch<I>(context, L.nnz);
  const auto values = make_scratch<V>(context, L.nnz);
  for_each_row(context, L, store_row_of_l<I, V>{terms, columns.data(), values.data()});
  L.columns = columns.data();
  L.values = values.data();
  return scratch_product(context, L, terms.Q, coarse_rows);
}

CUSP_NAMESPACE_END
