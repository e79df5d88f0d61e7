// What a matrix's entries show of its condition, in about the time of one SpMV.
#pragma once

#include <cusp/solver/detail/survey.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A row's norm is the sum of its moduli. Only coupled rows count for the last four.
struct coupling_facts {
  double least_dominance = HUGE_VAL;         // Of |diagonal| - the other moduli.
  double least_scaled_dominance = HUGE_VAL;  // The same over the row's norm.
  // The least entry or row sum, over its row's norm, that is more than rounding error.
  double weakest_link = 1;
  // The most that the entries with the diagonal's sign add up to, over the diagonal.
  double contrary_share = 0;
  double least_norm = HUGE_VAL;
  double largest_norm = 0;

  CUSP_HOST_DEVICE coupling_facts operator+(const coupling_facts& other) const {
    return {smaller(least_dominance, other.least_dominance),
            smaller(least_scaled_dominance, other.least_scaled_dominance),
            smaller(weakest_link, other.weakest_link),
            larger(contrary_share, other.contrary_share),
            smaller(least_norm, other.least_norm),
            larger(largest_norm, other.largest_norm)};
  }
};

// Each is relative to the row's norm.
struct row_coupling {
  float dominance, weakest_link, contrary_share;
};

struct link_sums {
  double along_diagonal = 0;  // Of the row's entries, in the direction of its diagonal entry.
  double weakest = HUGE_VAL;

  CUSP_HOST_DEVICE link_sums operator+(const link_sums& other) const {
    return {along_diagonal + other.along_diagonal, smaller(weakest, other.weakest)};
  }
};

template <class I, class V>
struct examine_row_coupling {
  raw_rows<I, V> A;
  std::size_t first_own;
  const double* norms;
  row_coupling* rows;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    using Wide = promoted_t<V, double>;
    const double norm = norms[row];
    const double noise = rounding_imbalance<V> * norm;
    const Wide diagonal = entry_at(A, row, first_own + row);
    const double size = cusp::abs(diagonal);
    const Wide direction = size == 0 ? Wide{} : cusp::conj(diagonal) / size;
    link_sums sums;
    for (auto k = A.rows[row] + lanes.member; k < A.rows[row + 1]; k += lanes.size) {
      const Wide entry = A.values[k];
      const double modulus = cusp::abs(entry);
      sums = sums + link_sums{real_part(direction * entry), modulus > noise ? modulus : norm};
    }
    sums = lanes.sum(sums);
    if (lanes.member != 0) return;
    if (size == 0) {
      rows[row] = {-1, 1, 1};
      return;
    }
    const double row_sum = cusp::abs(sums.along_diagonal);
    rows[row] = {static_cast<float>(2 * size / norm - 1),
                 static_cast<float>(smaller(sums.weakest, row_sum > noise ? row_sum : norm) / norm),
                 static_cast<float>(smaller((norm + sums.along_diagonal) / (2 * size) - 1, 1.0))};
  }
};

struct count_coupling_step {
  CUSP_HOST_DEVICE coupling_facts operator()(const row_coupling& row, double norm,
                                             const row_traits& traits) const {
    if (traits.kind > equation_kind::zero) return {row.dominance * norm, row.dominance};
    return {row.dominance * norm, row.dominance, row.weakest_link, row.contrary_share, norm, norm};
  }
};

template <class Context, class Examined>
coupling_facts examine_coupling(const Context& context, const Examined& matrix) {
  const auto& A = matrix.own_rows();
  const auto rows = make_scratch<row_coupling>(context, A.num_rows);
  if (A.num_rows != 0) {
    using examine =
        examine_row_coupling<typename Examined::index_type, typename Examined::value_type>;
    for_each_row(
        context, rows_of(A),
        examine{rows_of(A), matrix.first_own(), raw_cbegin(matrix.rows.norms), rows.data()});
  }
  return matrix.sum(sum_elements(context, count_coupling_step{}, reads(rows),
                                 reads(matrix.rows.norms), reads(matrix.rows.traits)));
}

CUSP_NAMESPACE_END
