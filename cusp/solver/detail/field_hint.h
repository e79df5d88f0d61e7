// What the labels of solver_hints::fields say of a matrix.
#pragma once

#include <cusp/precond/amg/detail/decisions.h>
#include <cusp/solver/detail/bridge.h>
#include <cusp/solver/detail/survey.h>

#include <climits>
#include <map>
#include <set>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct field_hint {
  std::vector<std::vector<int>> rows;  // Of each field. The constraints are joined, and come last.
  bool ends_with_constraints = false;
  std::size_t node_size = 0;  // The number of fields, if they take turns.

  field_hint() = default;

  // `all_labels` are those of all processes, and sum(count) adds over them.
  template <class Space, class Sum>
  field_hint(const context_in<Space>& context, const std::vector<int>& labels,
             const std::set<int>& all_labels, const row_survey<Space>& survey,
             equation_kind usual_sign, Sum sum) {
    if (labels.size() > INT_MAX)
      fail(solver_name, "fields label at most ", INT_MAX, " unknowns, not ", labels.size());
    const std::size_t count = all_labels.size();
    if (count < 2) return;
    std::map<int, std::vector<int>> by_label;
    for (const int label : all_labels) by_label[label];
    for (std::size_t i = 0; i < labels.size(); ++i)
      by_label[labels[i]].push_back(static_cast<int>(i));
    const bool take_turns =
        labels.empty() ||
        (labels.size() % count == 0 &&
         std::equal(labels.begin() + static_cast<std::ptrdiff_t>(count), labels.end(),
                    labels.begin()) &&
         std::set<int>(labels.begin(), labels.begin() + static_cast<std::ptrdiff_t>(count)) ==
             all_labels);
    if (sum(take_turns ? 0 : 1) == 0 && sum(labels.size()) > count) node_size = count;

    const auto traits = fetch_all(context, raw_cbegin(survey.traits), labels.size());
    const auto is_constraint = [&](int row) {
      const equation_kind kind = traits[row].kind;
      return kind <= equation_kind::zero && kind != usual_sign;
    };
    std::vector<int> constraints;
    for (auto& [label, own] : by_label) {
      const std::size_t odd = sum(std::count_if(own.begin(), own.end(), is_constraint));
      if (2 * odd <= sum(own.size())) {
        rows.push_back(std::move(own));
      } else {
        constraints.insert(constraints.end(), own.begin(), own.end());
        ends_with_constraints = true;
      }
    }
    std::sort(constraints.begin(), constraints.end());
    if (ends_with_constraints) rows.push_back(std::move(constraints));
  }

  // Whether they call for a field split.
  bool splits() const { return rows.size() > 1 && node_size == 0; }

  // Fills in what the options leave open.
  solver_options applied_to(solver_options options, preconditioner_kind chosen) const {
    if (options.block_size == 0 && takes_nodes(options.amg)) options.block_size = node_size;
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
