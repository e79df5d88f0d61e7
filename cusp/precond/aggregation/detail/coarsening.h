// The step from one level to the next, with what it keeps so that new values can repeat it cheaply.
#pragma once

#include <cusp/precond/aggregation/aggregate.h>
#include <cusp/precond/aggregation/detail/relative_strength.h>
#include <cusp/precond/aggregation/galerkin_product.h>
#include <cusp/precond/aggregation/restrict.h>
#include <cusp/precond/aggregation/strength.h>
#include <cusp/precond/aggregation/tentative.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A coarse unknown may have no energy: a whole singular component, or a near-nullspace vector that
// was dependent on an aggregate. Its diagonal is then rounding error, and gets a sound value.
template <class I, class V>
struct mend_diagonal {
  raw_rows<I, V> R, coarse;
  const V* fine_reciprocals;
  V* values;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    V size{};
    for (auto k = R.rows[row] + lanes.member, end = R.rows[row + 1]; k < end; k += lanes.size)
      size += squared_modulus(R.values[k]) / fine_reciprocals[R.columns[k]];
    size = lanes.sum(size);
    if (lanes.member != 0) return;
    const I last = coarse.rows[row + 1];
    const I middle = diagonal_place(coarse, row);
    if (middle == last || static_cast<std::size_t>(coarse.columns[middle]) != row) return;
    constexpr real_t<V> noise = sizeof(real_t<V>) == sizeof(float) ? 1e-5 : 1e-12;
    if (cusp::abs(values[middle]) <= noise * cusp::abs(size))
      values[middle] = size == V{} ? V(1) / fine_reciprocals[0] : size;
  }
};

struct coarsening_choices {
  std::size_t block_size, candidates;
  double strength;
};

template <class I, class V, class Space>
class coarsening {
  using csr = csr_matrix<I, V, Space>;
  using level = precond::aggregation::sa_level<csr>;
  using indices = array1d<I, Space>;
  using values = array1d<V, Space>;
  static constexpr const char* name = "cusp::precond::aggregation::smoothed_aggregation";

  template <class Policy>
  struct replaces {
    static constexpr bool strength =
        is_replaced<hooks::strength_of_connection_hook, Policy, const csr, csr, level>;
    static constexpr bool aggregates =
        is_replaced<hooks::aggregate_hook, Policy, const csr, indices, indices>;
    static constexpr bool fit =
        is_replaced<hooks::fit_candidates_hook, Policy, const indices, const values, csr, values>;
    static constexpr bool smoothing = is_replaced<hooks::smooth_prolongator_hook, Policy, const csr,
                                                  const csr, csr, double, double>;
    static constexpr bool restriction =
        is_replaced<hooks::form_restriction_hook, Policy, const csr, csr>;
    static constexpr bool product =
        is_replaced<hooks::galerkin_product_hook, Policy, const csr, const csr, const csr, csr>;
  };

 public:
  // Whether the patterns that are kept hold under a policy.
  template <class Policy>
  static constexpr bool is_repeatable =
      !replaces<Policy>::fit && !replaces<Policy>::smoothing && !replaces<Policy>::restriction &&
      !replaces<Policy>::product;

  bool found_very_weak = false;

  // Finds the aggregates and T, and gives the next level its near-nullspace vectors.
  template <class Policy>
  void choose(Policy& exec, const csr& A, const V* reciprocals, coarsening_choices choices,
              level& own, values& coarse_B) {
    namespace steps = precond::aggregation;
    const auto context = context_for<csr>(name, exec);
    const auto group = [&](const csr& S) {
      if constexpr (replaces<Policy>::aggregates) {
        own.aggregates.resize(S.num_rows), own.roots.resize(S.num_rows);
        steps::aggregate(exec, S, own.aggregates, own.roots);
      } else if constexpr (std::is_same_v<Space, host_memory>) {
        aggregate_in_order(S, own.aggregates, own.roots);
      } else {
        aggregate_in_parallel(context, S, own.aggregates, own.roots);
      }
    };
    const auto group_by_strength = [&](const csr& nodes,
                                       [[maybe_unused]] const V* node_reciprocals) {
      if constexpr (replaces<Policy>::strength) {
        csr S;
        steps::strength_of_connection(exec, nodes, S, own);
        with_canonical<I, V, Space>(name, exec, S, group);
      } else {
        const bool is_scalar = &nodes == &A;
        auto strong = find_strong(context, nodes, node_reciprocals, choices.strength,
                                  is_scalar && !is_complex<V>);
        strong.marks.empty()
            ? group(nodes)
            : group(keep_marked<csr>(context, rows_of(nodes), raw_cbegin(strong.marks)));
        found_very_weak = strong.has_very_weak;
        if (is_scalar && choices.candidates == 1) marks_.swap(strong.marks);
      }
    };
    if (choices.block_size == 1) {
      group_by_strength(A, reciprocals);
    } else {
      const csr nodes = matrix_of_nodes(context, A, choices.block_size);
      group_by_strength(nodes, raw_cbegin(nonzero_diagonal<V, Space>(name, exec, nodes, true)));
    }
    if constexpr (replaces<Policy>::fit) {
      steps::fit_candidates(exec, own.aggregates, own.B, own.T, coarse_B);
    } else {
      fit_to_aggregates(name, context, own.aggregates, own.B, choices.block_size,
                        choices.candidates, own.T, coarse_B);
    }
  }

  // Makes P, R and R A P. After the first call their patterns must be left alone.
  template <class Policy>
  void compute(Policy& exec, const csr& A, const V* reciprocals, const level& own, csr& P, csr& R,
               csr& coarse) {
    namespace steps = precond::aggregation;
    constexpr double omega = 4.0 / 3;
    const auto context = context_for<csr>(name, exec);
    if constexpr (is_repeatable<Policy>) {
      {
        const auto room = make_scratch<V>(context, A.num_entries);
        const auto step =
            write_jacobi_matrix(context, rows_of(A), {raw_cbegin(marks_), raw_cbegin(own.B)},
                                reciprocals, omega / own.rho_DinvA, room.data());
        const csr filtered =
            marks_.empty() ? csr() : keep_marked<csr>(context, step, raw_cbegin(marks_));
        smoothing_.multiply(context, marks_.empty() ? step : rows_of(filtered), rows_of(own.T),
                            own.T.num_cols, P);
      }
      cusp::adjoint(exec, P, R);
      first_.find_pattern(context, rows_of(A), rows_of(P), P.num_cols, between_offsets_,
                          between_columns_);
      const auto room = make_scratch<V>(context, between_columns_.size());
      second_.multiply(context, rows_of(R),
                       first_.sum_values(context, rows_of(A), rows_of(P), between_offsets_,
                                         between_columns_, room.data()),
                       P.num_cols, coarse);
    } else {
      steps::smooth_prolongator(exec, A, own.T, P, own.rho_DinvA, omega);
      steps::form_restriction(exec, P, R);
      steps::galerkin_product(exec, R, A, P, coarse);
      coarse = canonical_copy<V, Space, I>(name, exec, coarse);
      check_indices(name, context, P), check_indices(name, context, R);
      require_inner_dimension(name, A, P), require_inner_dimension(name, R, A),
          require_inner_dimension(name, P, coarse), require_inner_dimension(name, coarse, R);
    }
    for_each_row(
        context, rows_of(R),
        mend_diagonal<I, V>{rows_of(R), rows_of(coarse), reciprocals, raw_begin(coarse.values)});
  }

 private:
  array1d<char, Space> marks_;  // The entries that smooth T; empty if all do.
  repeated_product smoothing_, first_, second_;
  indices between_offsets_, between_columns_;  // Those of A P.
};

CUSP_NAMESPACE_END
