// Extended+i interpolation and its truncation in one pass, for an aggressive level. There a row
// reaches so few C-points that one thread can sum its weights in registers, with no SpGEMM.
#pragma once

#include <cusp/precond/amg/detail/coarsening/extended_interpolation.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// On the GPU every loop has a constant length, so that the arrays stay in registers.
template <class I, class V>
struct few_weights {
  static constexpr int capacity = 8;
  I columns[capacity] = {};
  V values[capacity] = {};
  int count = 0;
  V sum{};  // It includes the rare weights that found no place.

  CUSP_HOST_DEVICE int reach() const { return CUSP_IN_DEVICE_CODE ? capacity : count; }

  CUSP_HOST_DEVICE void add(I column, const V& value) {
    sum += value;
    bool is_new = true;
    CUSP_UNROLL
    for (int s = 0; s < (CUSP_IN_DEVICE_CODE ? capacity : smaller(count + 1, +capacity)); ++s) {
      const bool takes = s < count ? columns[s] == column : is_new && s == count;
      if (takes) columns[s] = column;
      if (takes) values[s] += value;
      is_new &= !takes || s == count;
    }
    if (is_new && count < capacity) ++count;
  }

  // A mask of the `most` largest weights, without those under `share` of the largest.
  CUSP_HOST_DEVICE unsigned largest(int most, real_t<V> share) const {
    unsigned mask = 0;
    CUSP_UNROLL
    for (int s = 0; s < reach(); ++s) {
      const real_t<V> own = cusp::abs(values[s]);
      int rank = s < count ? 0 : capacity;
      CUSP_UNROLL
      for (int t = 0; t < reach(); ++t) {
        const real_t<V> other = cusp::abs(values[t]);
        if (t < count)
          rank += share * other > own ? capacity : other > own || (other == own && t < s);
      }
      if (rank < most) mask |= 1U << s;
    }
    return mask;
  }

  CUSP_HOST_DEVICE unsigned among(const I* first, const I* last) const {
    unsigned mask = 0;
    for (; first != last; ++first) {
      CUSP_UNROLL
      for (int s = 0; s < reach(); ++s) mask |= s < count && columns[s] == *first ? 1U << s : 0;
    }
    return mask;
  }

  // Calls store(place, column, weight) for those in the mask, with places in the columns' order.
  // They are scaled so that the row keeps its sum.
  template <class Store>
  CUSP_HOST_DEVICE void keep(unsigned mask, V factor, Store store) const {
    V kept{};
    CUSP_UNROLL
    for (int s = 0; s < reach(); ++s) kept += (mask >> s & 1) != 0 ? values[s] : V{};
    if (kept != V{}) factor *= sum / kept;
    CUSP_UNROLL
    for (int s = 0; s < reach(); ++s) {
      if ((mask >> s & 1) == 0) continue;
      int place = 0;
      CUSP_UNROLL
      for (int t = 0; t < reach(); ++t) place += (mask >> t & 1) != 0 && columns[t] < columns[s];
      store(place, columns[s], factor * values[s]);
    }
  }
};

// If P has no `offsets` yet, it puts weight k of a row at k * rows + row, and counts them.
template <class I, class V>
struct sum_few_weights {
  interpolation_terms<I, V> terms;
  int most;
  real_t<V> share;
  const I* offsets;
  I* columns;
  V* values;

  CUSP_HOST_DEVICE I operator()(std::size_t row) const {
    const raw_rows<I, V>& A = terms.A;
    const raw_rows<I, V>& Q = terms.Q;
    few_weights<I, V> weights;
    V diagonal{};
    for (I k = A.rows[row], last = A.rows[row + 1]; k < last; ++k) {
      const auto term = terms.of_entry(row, k, diagonal);
      for (I m = Q.rows[term.row_of_q], end = Q.rows[term.row_of_q + 1]; m < end; ++m)
        weights.add(Q.columns[m], term.value * Q.values[m]);
    }
    const unsigned mask = offsets == nullptr
                              ? weights.largest(most, share)
                              : weights.among(columns + offsets[row], columns + offsets[row + 1]);
    const std::size_t first = offsets == nullptr ? row : offsets[row];
    const std::size_t stride = offsets == nullptr ? A.num_rows : 1;
    weights.keep(mask, terms.factor(row, diagonal), [&](int place, I column, const V& weight) {
      columns[first + place * stride] = column;
      values[first + place * stride] = weight;
    });
    return popcount(mask);
  }
};

template <class I, class V>
struct pack_few_weights {
  sum_few_weights<I, V> spread;
  const I* offsets;
  I* columns;
  V* values;

  CUSP_HOST_DEVICE void operator()(std::size_t row) const {
    std::size_t from = row;
    for (I k = offsets[row]; k < offsets[row + 1]; ++k, from += spread.terms.A.num_rows) {
      columns[k] = spread.columns[from];
      values[k] = spread.values[from];
    }
  }
};

// An empty P gets its pattern too. `most` is within the capacity of few_weights.
template <class Context, class I, class V, class Csr>
void interpolate_aggressively(const Context& context, const interpolation_terms<I, V>& terms,
                              int most, real_t<V> share, std::size_t coarse_rows, Csr& P) {
  const std::size_t rows = terms.A.num_rows;
  if (P.num_rows != 0) {
    return for_each_index(context, rows,
                          sum_few_weights<I, V>{terms, most, share, raw_cbegin(P.row_offsets),
                                                raw_begin(P.column_indices), raw_begin(P.values)});
  }
  const auto columns = make_scratch<I>(context, rows * most);
  const auto values = make_scratch<V>(context, columns.size());
  const sum_few_weights<I, V> spread{terms, most, share, nullptr, columns.data(), values.data()};
  size_rows(context, P, rows, coarse_rows, spread);
  for_each_index(context, rows,
                 pack_few_weights<I, V>{spread, raw_cbegin(P.row_offsets),
                                        raw_begin(P.column_indices), raw_begin(P.values)});
}

CUSP_NAMESPACE_END
