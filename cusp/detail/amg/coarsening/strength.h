// The strength of connection that smoothed_aggregation uses by itself.
//
// A connection is measured on the matrix scaled to a unit diagonal, against the geometric mean of
// the strongest at its two ends. So one threshold suits stencils of any width and coefficients of
// any size.
#pragma once

#include <cusp/detail/amg/csr_helpers.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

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
  bool heeds_signs;           // If set, an entry with the diagonal's sign is no connection.

  CUSP_HOST_DEVICE real_t<V> size(std::size_t row, std::size_t k) const {
    const V scaled = A.values[k] * scalings[row] * cusp::abs(scalings[A.columns[k]]);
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
      if (static_cast<std::size_t>(all.A.columns[k]) != row)
        found = found + decltype(found){{0, all.size(row, k)}, cusp::abs(all.A.values[k])};
    }
    found = lanes.sum(found);
    if (lanes.member != 0) return;
    strongest[row] = found.second * all.scalings[row] * all.scalings[row] > real_t<V>(0.05)
                         ? static_cast<real_t<V>>(found.first.most)
                         : 0;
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
  char* marks;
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
      const real_t<V> bar = own * strongest[column], size = larger<real_t<V>>(all.size(row, k), 0);
      const bool is_kept = column == row || (is_connection && size * size >= bar);
      marks[k] = is_kept;
      if (!is_kept)
        outcome.bits |=
            any_entry | (is_connection && 4 * size * size < bar ? a_very_weak_connection : 0);
    }
    outcome = lanes.sum(outcome);
    if (lanes.member == 0) outcomes[row] = outcome.bits;
  }
};

template <class Space>
struct strong_entries {
  array1d<char, Space> marks;  // Marks the strong entries. Empty means that every entry is strong.
  bool has_very_weak = false;
};

template <class Context, class Matrix, class V = value_t<Matrix>>
auto find_strong(const Context& context, const Matrix& A, const V* reciprocals, double threshold,
                 bool heeds_signs) {
  using I = typename Matrix::index_type;
  const auto scalings =
      scratch_copy<real_t<V>>(context, tabulated(A.num_rows, scaling_of_row<V>{reciprocals}));
  const connections<I, V> all{rows_of(A), scalings.data(), heeds_signs};
  const auto strongest = make_scratch<real_t<V>>(context, A.num_rows);
  for_each_row(context, all.A, find_strongest<I, V>{all, strongest.data()});
  const auto marks = make_scratch<char>(context, A.num_entries);
  const auto outcomes = make_scratch<unsigned>(context, A.num_rows);
  for_each_row(context, all.A,
               mark_strong<I, V>{all, strongest.data(), static_cast<real_t<V>>(threshold),
                                 marks.data(), outcomes.data()});
  const unsigned outcome = sum_elements(context, any_bits{}, reads(outcomes)).bits;
  strong_entries<typename Matrix::memory_space> found;
  found.has_very_weak = (outcome & a_very_weak_connection) != 0;
  resize_unfilled(found.marks, outcome == 0 ? 0 : marks.size());
  copy_elements(context, prefix(marks, found.marks.size()), found.marks);
  return found;
}

struct quotient_by {
  std::ptrdiff_t divisor;
  CUSP_HOST_DEVICE std::ptrdiff_t operator()(std::ptrdiff_t i) const { return i / divisor; }
};

struct modulus_into_step {
  template <class V>
  CUSP_HOST_DEVICE void operator()(const V& value, V& modulus) const {
    modulus = cusp::abs(value);
  }
};

// An entry for each block of A: the sum of the moduli in it.
template <class Context, class Matrix>
Matrix matrix_of_nodes(const Context& context, const Matrix& A, std::size_t block_size) {
  using I = typename Matrix::index_type;
  using V = value_t<Matrix>;
  const auto size = static_cast<std::ptrdiff_t>(block_size);
  const std::size_t nodes = A.num_rows / block_size;
  const auto numbers = scratch_copy<I>(context, positions(A.num_rows + 1));
  const auto node_of = scratch_copy<I>(context, tabulated(A.num_rows, quotient_by{size}));
  const auto firsts = scratch_copy<I>(context, tabulated(nodes + 1, times_stride{size}));
  const auto ones = make_scratch<V>(context, A.num_rows),
             moduli = make_scratch<V>(context, A.num_entries);
  fill_elements(context, ones, V(1));
  for_each_element(context, modulus_into_step{}, reads(prefix(A.values, A.num_entries)),
                   writes(moduli));
  auto left = rows_of(A);
  left.values = moduli.data();
  Matrix by_columns, by_nodes;
  repeated_spgemm().multiply(
      amg_name, context, left,
      raw_rows<I, V>{numbers.data(), node_of.data(), ones.data(), left.num_rows, left.num_rows},
      nodes, by_columns);
  repeated_spgemm().multiply(
      amg_name, context,
      raw_rows<I, V>{firsts.data(), numbers.data(), ones.data(),
                     static_cast<decltype(left.num_rows)>(nodes), left.num_rows},
      rows_of(by_columns), nodes, by_nodes);
  return by_nodes;
}

CUSP_NAMESPACE_END
