// Smoothed aggregation (Vanek, Mandel and Brezina, 1996) as a coarsening.
#pragma once

#include <cusp/precond/amg/detail/checks.h>
#include <cusp/precond/amg/detail/coarsening/aggregation_level.h>
#include <cusp/precond/amg/detail/hierarchy.h>
#include <cusp/precond/amg/detail/statistics.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// What aggregation keeps besides its sa_levels.
template <class I, class V, class Space>
struct aggregation_state {
  precond::aggregation::options options;
  aggregation_choices finest;
  std::vector<aggregation_level<I, V, Space>> steps;
  bool has_given_b = false;

  // Decides what the options leave open. `given` counts the user's near-nullspace vectors.
  void decide(const matrix_statistics& statistics, std::size_t given) {
    has_given_b = given != 0;
    finest.candidates = has_given_b ? given : options.block_size;
    finest.block_size = finest.traced = options.block_size;
    finest.strength =
        options.strength.value_or(usual_aggregation_strength(finest.block_size, finest.candidates));
    finest.energy_steps = finest.candidates <= most_constrained_vectors ? options.energy_steps : 0;
    finest.is_unsymmetric = statistics.is_unsymmetric();
    finest.has_scaled_rows = statistics.has_scaled_rows();
    const bool misses = finest.is_scalar() && statistics.has_scaled_unknowns();
    finest.guesses_b =
        misses && !has_given_b && statistics.deficit_of_scaled < statistics.deficit_of_given;
    finest.relaxes_b = misses && (!finest.guesses_b || statistics.deficit_of_scaled >= 1e-4);
    finest.has_constant_b = !has_given_b && !misses;
  }
};

// `Matrix` is the type of the hierarchy's levels. records[0] has the near-nullspace vectors.
template <class Policy, class Matrix, class I = typename Matrix::index_type,
          class V = value_t<Matrix>, class Space = typename Matrix::memory_space>
struct aggregation_coarsening {
  using csr = csr_matrix<I, V, Space>;
  using fine_type = fine_level<I, V, Space>;
  static constexpr const char* name = aggregation_name;
  static constexpr bool makes_coarse_matrix =
      !aggregation_level<I, V, Space>::template is_repeatable<Policy>;
  // Whether an update can keep the patterns that a set-up has found.
  static constexpr bool keeps_patterns = !makes_coarse_matrix && std::is_same_v<Matrix, csr>;

  Policy& exec;
  aggregation_state<I, V, Space>& state;
  std::vector<precond::aggregation::sa_level<csr>>& records;
  aggregation_choices choices = state.finest;

  // Begins a set-up. Unless B was given, it has a column of ones for each unknown of a node.
  void start(std::size_t rows, array1d<V, Space> B) {
    if (!state.has_given_b) {
      const std::size_t size = choices.block_size;
      resize_unfilled(B, rows * size);
      set_elements(context_for<csr>(name, exec), lay_out<row_major>(raw_begin(B), rows, size, size),
                   one_for_own_unknown{size});
    }
    records.reserve(deepest_hierarchy + 1);  // A user's smoother may keep a reference to its own.
    records.emplace_back().B.swap(B);
  }

  static bool uses_spectral_radius() { return true; }

  // Rounding can keep the product with only one vector.
  const V* near_nullspace(std::size_t l) const {
    return choices.candidates == 1 ? raw_cbegin(records[l].B) : nullptr;
  }

  auto& describe(std::size_t l, const fine_type& fine) const {
    records[l].rho_DinvA = fine.spectral_radius;
    if constexpr (!std::is_same_v<Matrix, csr>) {
      if (l != 0) cusp::copy(exec, fine.A, records[l].A_);
    }
    return records[l];
  }

  std::size_t choose(std::size_t l, const fine_type& fine) {
    records.emplace_back();
    state.steps.emplace_back(choices).choose(exec, fine, records[l], records[l + 1].B);
    choices.block_size = choices.candidates;
    choices.traced = smaller(choices.traced, choices.candidates);
    choices.has_constant_b = !choices.normalises;
    choices.guesses_b = false;
    if (std::exchange(choices.has_scaled_rows, false)) choices.is_unsymmetric = false;
    // Systems need the threshold on every level, since their coarse blocks couple unevenly.
    if (state.finest.block_size == 1 && !state.options.strength && !state.steps[l].found_very_weak)
      choices.strength = 0;
    return records[l].T.num_cols;
  }

  transfer_facts interpolate(std::size_t l, const fine_type& fine,
                             const level_transfers<I, V, Space>& result) {
    return state.steps[l].interpolate(exec, fine, records[l], records[l + 1].B, result);
  }

  // A user who gives many vectors for each unknown has asked for dense levels.
  cost_limits limits() const {
    const aggregation_choices& finest = state.finest;
    return {finest.candidates > 2 * finest.block_size ? HUGE_VAL : 3,
            static_cast<double>(finest.candidates)};
  }

  bool thin_out(std::size_t l) { return state.steps[l].thin_out(); }

  void forget(std::size_t) {
    records.pop_back();
    state.steps.pop_back();
  }

  bool is_outdated(const fine_type& fine) const {
    return state.steps[0].is_outdated(exec, fine, records[0]);
  }
};

CUSP_NAMESPACE_END
