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

  template <class Visit>
  CUSP_HOST_DEVICE void for_each(std::size_t c, Visit visit) const {
    const I row = coarse_points[c];
    real_t<V> largest = 0;
    for (I k = A.rows[row]; k < A.rows[row + 1]; ++k) {
      if (A.columns[k] != row) largest = larger(largest, cusp::abs(A.values[k]));
    }
    for (I k = A.rows[row]; k < A.rows[row + 1]; ++k) {
      const I column = A.columns[k];
      if (column == row || (numbers[column] < 0 && cusp::abs(A.values[k]) > least_share * largest))
        visit(column);
    }
  }

  CUSP_HOST_DEVICE I operator()(std::size_t c) const {
    I count = 0;
    for_each(c, [&](I) { ++count; });
    return count;
  }
};

template <class I, class V>
struct write_restriction_row : restricted_entries<I, V> {
  const V* reciprocals;
  bool has_columns;
  const I* offsets;
  I* columns;
  V* values;

  CUSP_HOST_DEVICE void operator()(std::size_t c) const {
    const auto& A = this->A;
    const I row = this->coarse_points[c];
    I place = offsets[c];
    if (!has_columns) this->for_each(c, [&](I column) { columns[place++] = column; });
    place = offsets[c];
    for (I k = A.rows[row]; place < offsets[c + 1]; ++k) {
      const I column = A.columns[k];
      if (column == columns[place])
        values[place++] = column == row ? V(1) : -A.values[k] * reciprocals[column];
    }
  }
};

// An empty R gets its pattern too.
template <class Context, class I, class V, class Csr>
void restrict_ideally(const Context& context, const restricted_entries<I, V>& entries,
                      const V* reciprocals, std::size_t coarse_rows, Csr& R) {
  const bool has_columns = R.num_rows != 0;
  if (!has_columns) size_rows(context, R, coarse_rows, entries.A.num_rows, entries);
  for_each_index(
      context, coarse_rows,
      write_restriction_row<I, V>{entries, reciprocals, has_columns, raw_cbegin(R.row_offsets),
                                  raw_begin(R.column_indices), raw_begin(R.values)});
}

CUSP_NAMESPACE_END
