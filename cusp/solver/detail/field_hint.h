// What the labels of solver_hints::fields say of a matrix.
#pragma once

#include <cusp/solver/detail/bridge.h>
#include <cusp/solver/detail/survey.h>

#include <climits>
#include <map>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct field_hint {
  std::vector<std::vector<int>> rows;  // Of each field. The constraints are joined, and come last.
  bool ends_with_constraints = false;
  std::size_t node_size = 0;  // The number of fields, if they take turns.

  field_hint() = default;

  template <class Space>
  field_hint(const context_in<Space>& context, const std::vector<int>& labels,
             const row_survey<Space>& survey) {
    if (labels.size() > INT_MAX)
      fail(solver_name, "fields label at most ", INT_MAX, " unknowns, not ", labels.size());
    std::map<int, std::vector<int>> by_label;
    for (std::size_t i = 0; i < labels.size(); ++i)
      by_label[labels[i]].push_back(static_cast<int>(i));
    const std::size_t count = by_label.size();
    if (count < 2) return;
    if (labels.size() % count == 0 && count < labels.size() &&
        std::equal(labels.begin() + static_cast<std::ptrdiff_t>(count), labels.end(),
                   labels.begin()))
      node_size = count;

    std::vector<row_traits> traits(labels.size());
    context.transfer(traits.data(), raw_cbegin(survey.traits), traits.size() * sizeof(row_traits));
    const auto is_constraint = [&](int row) {
      const equation_kind kind = traits[row].kind;
      return kind <= equation_kind::zero && kind != survey.census.usual_sign();
    };
    std::vector<int> constraints;
    for (auto& [label, own] : by_label) {
      if (2 * static_cast<std::size_t>(std::count_if(own.begin(), own.end(), is_constraint)) <=
          own.size()) {
        rows.push_back(std::move(own));
      } else {
        constraints.insert(constraints.end(), own.begin(), own.end());
      }
    }
    ends_with_constraints = !constraints.empty();
    std::sort(constraints.begin(), constraints.end());
    if (ends_with_constraints) rows.push_back(std::move(constraints));
  }

  // Fills in what the options leave open.
  solver_options applied_to(solver_options options, preconditioner_kind chosen) const {
    const bool takes_nodes = options.amg.coarsening <= precond::coarsening_kind::aggregation &&
                             options.amg.smoother != smoother_kind::fine_coarse;
    if (options.block_size == 0 && takes_nodes) options.block_size = node_size;
    auto& split = options.field_split;
    if (chosen != preconditioner_kind::field_split || !split.fields.empty() || rows.size() < 2)
      return options;
    split.fields = rows;
    if (ends_with_constraints && split.last == precond::last_block::automatic)
      split.last = precond::last_block::schur;
    return options;
  }
};

CUSP_NAMESPACE_END
