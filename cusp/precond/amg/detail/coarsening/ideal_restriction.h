// Approximate ideal restriction, of Manteuffel, Ruge and Southworth (2018). The ideal one is
// [-A_cf A_ff^-1, I]; this takes the large entries of A_cf and the diagonal of A_ff.
#pragma once

#include <cusp/precond/amg/detail/operands.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The entries of a C-point's row that its row of R has.
template <class I, class V>
struct restricted_entries {
  static constexpr float least_share = 0.05F;  // Of the largest entry off the diagonal.
  raw_rows<I, V> A;
  const I* numbers;  // Negative at the F-points.
  const I* coarse_points;

  // Calls visit(place, entry) for each, and counts them.
  CUSP_CALLS_ANYTHING
  template <class Lanes, class Visit>
  CUSP_HOST_DEVICE int for_each(I row, Lanes lanes, Visit visit) const {
    const I last = A.rows[row + 1];
    two_maxima found;
    for (auto k = A.rows[row] + lanes.member; k < last; k += lanes.size) {
      if (A.columns[k] != row) found = found + two_maxima{cusp::abs(A.values[k])};
    }
    const auto bar = least_share * static_cast<real_t<V>>(lanes.from(lanes.sum(found).first, 0));
    int taken = 0;
    for (auto k = A.rows[row] + lanes.member; k - lanes.member < last; k += lanes.size) {
      const bool is_kept =
          k < last &&
          (A.columns[k] == row || (numbers[A.columns[k]] < 0 && cusp::abs(A.values[k]) > bar));
      const int place = lanes.place_among(is_kept, taken);
      if (is_kept) visit(place, k);
    }
    return taken;
  }
};

template <class I, class V>
struct count_restricted_entries : restricted_entries<I, V> {
  I* counts;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t c, Lanes lanes) const {
    const int count = this->for_each(this->coarse_points[c], lanes, [](int, I) {});
    if (lanes.member == 0) counts[c] = count;
  }
};

template <class I, class V>
struct write_restriction_row : restricted_entries<I, V> {
  const V* reciprocals;
  bool has_columns;
  const I* offsets;
  I* columns;
  V* values;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t c, Lanes lanes) const {
    const auto& A = this->A;
    const I row = this->coarse_points[c];
    const I first = offsets[c];
    const auto write = [&](int place, I k) {
      const I column = columns[first + place] = A.columns[k];
      values[first + place] = column == row ? V(1) : -A.values[k] * reciprocals[column];
    };
    if (!has_columns) {
      this->for_each(row, lanes, write);
      return;
    }
    for (int place = lanes.member; place < offsets[c + 1] - first; place += lanes.size)
      write(place, place_of(A, row, columns[first + place]));
  }
};

// An empty R gets its pattern too.
template <class Context, class I, class V, class Csr>
void restrict_ideally(const Context& context, const restricted_entries<I, V>& entries,
                      const V* reciprocals, std::size_t coarse_rows, Csr& R) {
  const bool has_columns = R.num_rows != 0;
  const std::size_t lanes = entries.A.nnz / (4 * (entries.A.num_rows + std::size_t{1}));
  if (!has_columns) {
    auto counts = zeroed<I>(context, coarse_rows + 1);
    for_each_group(context, coarse_rows, lanes,
                   count_restricted_entries<I, V>{entries, counts.data()});
    take_offsets(context, summed_counts(context, std::move(counts)), entries.A.num_rows, R);
  }
  for_each_group(
      context, coarse_rows, lanes,
      write_restriction_row<I, V>{entries, reciprocals, has_columns, raw_cbegin(R.row_offsets),
                                  raw_begin(R.column_indices), raw_begin(R.values)});
}

CUSP_NAMESPACE_END
