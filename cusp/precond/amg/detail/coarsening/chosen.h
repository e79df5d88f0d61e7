// The coarsening of amg: aggregation or classical, as was decided at run time.
#pragma once

#include <cusp/precond/amg/detail/coarsening/aggregation.h>
#include <cusp/precond/amg/detail/coarsening/classical.h>
#include <cusp/precond/amg/options.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// What amg keeps between a set-up and its updates. Only one method's part is used.
template <class I, class V, class Space>
struct chosen_state {
  bool aggregates = true;
  aggregation_state<I, V, Space> aggregation;
  std::vector<precond::aggregation::sa_level<csr_matrix<I, V, Space>>> records;
  classical_choices classical;
  std::vector<classical_level<I, V, Space>> splittings;

  // `options` leave nothing open.
  void decide(const precond::amg_options& options, bool is_strength_fixed,
              const matrix_statistics& found, std::size_t candidates) {
    aggregates = options.coarsening == precond::coarsening_kind::aggregation;
    const double strength = options.strength.value_or(0);
    classical = {strength, options.truncation.value_or(0), options.interpolation_entries,
                 options.aggressive_levels.value_or(0),
                 options.coarsening == precond::coarsening_kind::air};
    classical.is_symmetric =
        found.asymmetry < 1e-3 && !classical.restricts_ideally && !is_complex<V>;
    classical.has_lines =
        classical.restricts_ideally ||
        (classical.is_symmetric && found.is_skewed() && classical.aggressive_levels == 0);
    if (!aggregates) return;
    aggregation.options.block_size = options.block_size;
    aggregation.options.energy_steps = options.energy_steps.value_or(0);
    if (is_strength_fixed) aggregation.options.strength = strength;
    aggregation.decide(found, candidates);
    aggregation.finest.strength = strength;
    aggregation.finest.normalises = false;
  }
};

template <class I, class V, class Space>
class chosen_coarsening {
  using fine_type = fine_level<I, V, Space>;
  using context_type = context_in<Space>;

 public:
  static constexpr const char* name = "cusp::precond::amg";
  static constexpr bool makes_coarse_matrix = false;

  // It has the call's stream and allocator, but none of the user's replacements for a step.
  context_policy<context_type>& exec;
  aggregation_coarsening<context_policy<context_type>, csr_matrix<I, V, Space>> aggregation;

  chosen_coarsening(context_policy<context_type>& policy, chosen_state<I, V, Space>& state)
      : exec(policy), aggregation{policy, state.aggregation, state.records}, state_(state) {}

  bool uses_spectral_radius() const { return state_.aggregates; }

  // Classical interpolation keeps the constant.
  const V* near_nullspace(std::size_t l) {
    if (state_.aggregates) return aggregation.near_nullspace(l);
    if (ones_.size() == 0)
      ones_ = filled<V>(exec.context, state_.splittings[0].coarse_rows(), V(1));
    return ones_.data();
  }

  const chosen_coarsening& describe(std::size_t, const fine_type&) const { return *this; }

  std::size_t choose(std::size_t l, const fine_type& fine) {
    if (state_.aggregates) return aggregation.choose(l, fine);
    return state_.splittings.emplace_back().choose(exec.context, fine, state_.classical,
                                                   l < state_.classical.aggressive_levels);
  }

  transfer_facts interpolate(std::size_t l, const fine_type& fine,
                             const level_transfers<I, V, Space>& result) {
    if (state_.aggregates) return aggregation.interpolate(l, fine, result);
    return state_.splittings[l].interpolate(exec.context, fine, state_.classical, result);
  }

  cost_limits limits() const {
    return state_.aggregates ? aggregation.limits() : cost_limits{5, 2};
  }

  bool thin_out(std::size_t l) {
    return state_.aggregates ? aggregation.thin_out(l) : state_.splittings[l].thin_out();
  }

  void forget(std::size_t l) {
    state_.aggregates ? aggregation.forget(l) : state_.splittings.pop_back();
  }

  bool is_outdated(const fine_type& fine) const {
    if (state_.aggregates) return aggregation.is_outdated(fine);
    return state_.splittings[0].is_outdated(exec.context, fine, state_.classical);
  }

 private:
  chosen_state<I, V, Space>& state_;
  scratch<V, context_type> ones_;
};

CUSP_NAMESPACE_END
