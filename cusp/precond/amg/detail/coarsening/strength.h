// The strength of connection that aggregation uses by itself.
//
// A connection is measured on the matrix scaled to a unit diagonal, against the geometric mean of
// the strongest at its two ends. So one threshold suits stencils of any width and coefficients of
// any size.
#pragma once

#include <cusp/precond/amg/detail/coarsening/marks.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The entries of a system whose nodes are not known cannot be compared.
inline double usual_aggregation_strength(std::size_t block_size, std::size_t candidates) {
  return block_size == 1 && candidates > 1 ? 0 : 0.3;
}

template <class V>
struct scaling_of_row {
  const V* reciprocals;
  CUSP_HOST_DEVICE real_t<V> operator()(std::ptrdiff_t row) const {
    return ::cuda::std::copysign(::cuda::std::sqrt(cusp::abs(reciprocals[row])),
                                 real_part(reciprocals[row]));
  }
};

template <class I, class V>
struct connections {
  raw_rows<I, V> A;
  const real_t<V>* scalings;  // 1 / sqrt(|diagonal|), with the diagonal's sign.
  const V* B;                 // The near-nullspace vector, or null if that is constant.
  bool heeds_signs;           // If set, an entry with the diagonal's sign is no connection.
  bool by_rows;               // If set, the scaling is D^-1 A, which suits an unsymmetric matrix.

  CUSP_HOST_DEVICE V of_near_nullspace(std::size_t i) const { return B == nullptr ? V(1) : B[i]; }

  CUSP_HOST_DEVICE real_t<V> size(std::size_t row, std::size_t k) const {
    V scaled = A.values[k] * scalings[row] * cusp::abs(scalings[by_rows ? row : A.columns[k]]);
    if (by_rows && B != nullptr && B[row] != V{}) scaled *= cusp::abs(B[A.columns[k]] / B[row]);
    return heeds_signs ? -real_part(scaled) : cusp::abs(scaled);
  }
};

// Finds the row's strongest, or 0 if its diagonal so dominates that smoothing alone solves it.
template <class I, class V>
struct find_strongest {
  connections<I, V> all;
  real_t<V>* strongest;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    two_sums<modulus_range, real_t<V>> found;
    for (auto k = all.A.rows[row] + lanes.member, last = all.A.rows[row + 1]; k < last;
         k += lanes.size) {
      const std::size_t column = all.A.columns[k];
      if (column == row) continue;
      found = found + decltype(found){{0, all.size(row, k)},
                                      cusp::abs(all.A.values[k] * all.of_near_nullspace(column))};
    }
    found = lanes.sum(found);
    if (lanes.member != 0) return;
    const bool is_coupled = found.second * all.scalings[row] * all.scalings[row] >
                            least_coupling * cusp::abs(all.of_near_nullspace(row));
    strongest[row] = is_coupled ? static_cast<real_t<V>>(found.first.most) : 0;
  }
};

// What a row has had to leave out; each is a bit.
enum left_out : std::uint8_t { any_entry = 1, a_very_weak_connection = 2 };

struct any_bits {
  unsigned bits = 0;
  CUSP_HOST_DEVICE any_bits operator+(any_bits other) const { return {bits | other.bits}; }
  CUSP_HOST_DEVICE any_bits operator()(unsigned own) const { return {own}; }
};

template <class I, class V>
struct mark_strong {
  connections<I, V> all;
  const real_t<V>* strongest;
  real_t<V> threshold;
  strength_mark* marks;
  unsigned* outcomes;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    any_bits outcome;
    const real_t<V> own = threshold * threshold * strongest[row];
    for (auto k = all.A.rows[row] + lanes.member, last = all.A.rows[row + 1]; k < last;
         k += lanes.size) {
      const std::size_t column = all.A.columns[k];
      const bool is_connection = strongest[row] != 0 && all.A.values[k] != V{};
      const real_t<V> bar = own * strongest[column];
      const real_t<V> size = larger<real_t<V>>(all.size(row, k), 0);
      const strength_mark mark = column == row   ? strength_mark::strong
                                 : is_connection ? mark_for(size * size, bar, 2)
                                                 : strength_mark::negligible;
      marks[k] = mark;
      if (mark != strength_mark::strong)
        outcome.bits |=
            any_entry | (is_connection && 4 * size * size < bar ? a_very_weak_connection : 0);
    }
    outcome = lanes.sum(outcome);
    if (lanes.member == 0) outcomes[row] = outcome.bits;
  }
};

template <class Context>
struct strong_entries {
  scratch<strength_mark, Context> marks;
  bool are_all_strong, has_very_weak;
};

// `measure` has no scalings yet.
template <class Context, class I, class V>
strong_entries<Context> find_strong(const Context& context, connections<I, V> measure,
                                    const V* reciprocals, double threshold) {
  const std::size_t rows = measure.A.num_rows;
  const auto scalings =
      scratch_copy<real_t<V>>(context, tabulated(rows, scaling_of_row<V>{reciprocals}));
  measure.scalings = scalings.data();
  const auto strongest = make_scratch<real_t<V>>(context, rows);
  for_each_row(context, measure.A, find_strongest<I, V>{measure, strongest.data()});
  auto marks = make_scratch<strength_mark>(context, measure.A.nnz);
  const auto outcomes = make_scratch<unsigned>(context, rows);
  for_each_row(context, measure.A,
               mark_strong<I, V>{measure, strongest.data(), static_cast<real_t<V>>(threshold),
                                 marks.data(), outcomes.data()});
  const unsigned outcome = sum_elements(context, any_bits{}, reads(outcomes)).bits;
  return {std::move(marks), outcome == 0, (outcome & a_very_weak_connection) != 0};
}

CUSP_NAMESPACE_END
