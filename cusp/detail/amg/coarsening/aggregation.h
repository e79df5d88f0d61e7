// Smoothed aggregation (Vanek, Mandel and Brezina, 1996) as a coarsening.
#pragma once

#include <cusp/detail/amg/coarsening.h>
#include <cusp/detail/amg/coarsening/strength.h>
#include <cusp/detail/amg/hierarchy.h>
#include <cusp/precond/aggregation/aggregate.h>
#include <cusp/precond/aggregation/galerkin_product.h>
#include <cusp/precond/aggregation/restrict.h>
#include <cusp/precond/aggregation/strength.h>
#include <cusp/precond/aggregation/tentative.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct coarsening_choices {
  std::size_t block_size, candidates;
  double strength;
};

constexpr const char* aggregation_name = "cusp::precond::aggregation::smoothed_aggregation";

// The steps for one level, and what they keep so that new values can repeat them cheaply.
template <class I, class V, class Space>
class aggregation_level {
  using csr = csr_matrix<I, V, Space>;
  using level = precond::aggregation::sa_level<csr>;
  using indices = array1d<I, Space>;
  using values = array1d<V, Space>;
  static constexpr const char* name = aggregation_name;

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
  // Whether the policy replaces none of the steps that decide the patterns of P, R and R A P.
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
        own.aggregates.resize(S.num_rows);
        own.roots.resize(S.num_rows);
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
      values of_nodes;
      invert_diagonal(name, context, rows_of(nodes), of_nodes);
      group_by_strength(nodes, raw_cbegin(of_nodes));
    }
    if constexpr (replaces<Policy>::fit) {
      steps::fit_candidates(exec, own.aggregates, own.B, own.T, coarse_B);
    } else {
      fit_to_aggregates(name, context, own.aggregates, own.B, choices.block_size,
                        choices.candidates, own.T, coarse_B);
    }
  }

  // Smooths T into P. Under a policy with steps of its own, it makes R and R A P by those too.
  template <class Policy>
  void interpolate(Policy& exec, const fine_level<I, V, Space>& fine, const level& own,
                   const level_transfers<I, V, Space>& result) {
    namespace steps = precond::aggregation;
    constexpr double omega = 4.0 / 3;
    const auto context = context_for<csr>(name, exec);
    if constexpr (is_repeatable<Policy>) {
      const auto buffer = make_scratch<V>(context, fine.A.num_entries);
      const auto jacobi =
          write_jacobi_matrix(context, rows_of(fine.A), {raw_cbegin(marks_), raw_cbegin(own.B)},
                              fine.reciprocals, omega / fine.spectral_radius, buffer.data());
      const csr filtered =
          marks_.empty() ? csr() : keep_marked<csr>(context, jacobi, raw_cbegin(marks_));
      smoothing_.multiply(amg_name, context, marks_.empty() ? jacobi : rows_of(filtered),
                          rows_of(own.T), own.T.num_cols, result.P);
    } else {
      steps::smooth_prolongator(exec, fine.A, own.T, result.P, fine.spectral_radius, omega);
      steps::form_restriction(exec, result.P, result.R);
      steps::galerkin_product(exec, result.R, fine.A, result.P, result.coarse);
      result.coarse = canonical_copy<V, Space, I>(name, exec, result.coarse);
      for (const csr* transfer : {&result.P, &result.R}) check_indices(name, context, *transfer);
      require_transfer_shapes(name, result.R, fine.A, result.P, result.coarse);
    }
  }

 private:
  array1d<char, Space> marks_;  // Marks the entries that smooth T. It is empty if all do.
  repeated_spgemm smoothing_;
};

// What smoothed_aggregation keeps besides its sa_levels.
template <class I, class V, class Space>
struct aggregation_state {
  precond::aggregation::options options;
  std::size_t candidates = 1;  // The number of near-nullspace vectors.
  std::vector<aggregation_level<I, V, Space>> steps;
};

// `Matrix` is the type of the hierarchy's levels. records[0] has the near-nullspace vectors.
template <class Policy, class Matrix, class I = typename Matrix::index_type,
          class V = value_t<Matrix>, class Space = typename Matrix::memory_space>
struct aggregation_coarsening {
  using csr = csr_matrix<I, V, Space>;
  static constexpr const char* name = aggregation_name;
  static constexpr auto provides = aggregation_level<I, V, Space>::template is_repeatable<Policy>
                                       ? transfer_parts::prolongator
                                       : transfer_parts::coarse_matrix_too;
  // Whether an update can keep the patterns that a set-up has found.
  static constexpr bool keeps_patterns =
      provides == transfer_parts::prolongator && std::is_same_v<Matrix, csr>;

  Policy& exec;
  aggregation_state<I, V, Space>& state;
  std::vector<precond::aggregation::sa_level<csr>>& records;
  coarsening_choices choices{state.options.block_size, state.candidates,
                             state.options.strength.value_or(
                                 state.candidates == 1 && state.options.block_size == 1 ? 0.3 : 0)};
  array1d<V, Space> coarse_B = {};

  // Rounding can keep the product with only one vector.
  const V* near_nullspace(std::size_t l) const {
    return state.candidates == 1 ? raw_cbegin(records[l].B) : nullptr;
  }

  auto& describe(std::size_t l, const fine_level<I, V, Space>& fine) const {
    records[l].rho_DinvA = fine.spectral_radius;
    if constexpr (!std::is_same_v<Matrix, csr>) {
      if (l != 0) cusp::copy(exec, fine.A, records[l].A_);
    }
    return records[l];
  }

  std::size_t choose(std::size_t l, const fine_level<I, V, Space>& fine) {
    state.steps.emplace_back().choose(exec, fine.A, fine.reciprocals, choices, records[l],
                                      coarse_B);
    choices.block_size = state.candidates;
    if (!state.options.strength && !state.steps[l].found_very_weak) choices.strength = 0;
    return records[l].T.num_cols;
  }

  void interpolate(std::size_t l, const fine_level<I, V, Space>& fine,
                   const level_transfers<I, V, Space>& result) {
    if (l + 1 == records.size()) records.emplace_back().B.swap(coarse_B);
    state.steps[l].interpolate(exec, fine, records[l], result);
  }
};

CUSP_NAMESPACE_END
