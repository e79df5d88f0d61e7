// Which methods several ranks try on a square matrix.
#pragma once

#include "facts.h"
#include "problem.h"

inline bool needs_hermitian(cusp::method_kind solver) {
  using by = cusp::method_kind;
  return solver == by::cg || solver == by::cr || solver == by::minres;
}

inline ranks_plan plan_for(const matrix_facts& facts) {
  using by = cusp::method_kind;
  using with = cusp::preconditioner_kind;
  ranks_plan plan{{}, "the matrix is not symmetric", facts.is_diffusion};
  const auto add = [&](std::initializer_list<method> more) {
    plan.methods.insert(plan.methods.end(), more);
  };
  if (facts.not_hermitian.empty() && facts.not_positive.empty()) {
    plan.reason = "the matrix is symmetric with a positive diagonal";
    if (facts.is_large && facts.is_diffusion) {
      add({{by::cg, with::amg}});
      plan.reason += ", and is large with rows that sum to about zero";
    }
    add({{by::cg, with::jacobi}, {by::minres, with::jacobi}, {by::cg, with::none}});
  } else if (facts.not_hermitian.empty()) {
    plan.reason = "the matrix is symmetric but not positive definite";
  }
  if (facts.not_hermitian.empty()) add({{by::minres, with::none}});
  if (facts.has_full_diagonal) {
    add({{by::bicgstab, with::ilu0}, {by::gmres, with::ilu0}});
    add({{by::bicgstab, with::jacobi}, {by::gmres, with::jacobi}});
  }
  add({{by::bicgstab, with::none}, {by::gmres, with::none}});
  return plan;
}

// As above, but it keeps to what the options name.
inline ranks_plan plan_for(const matrix_facts& facts, const cusp::solver_options& given) {
  using with = cusp::preconditioner_kind;
  ranks_plan plan = plan_for(facts);
  const std::vector<method> usual = std::exchange(plan.methods, {});
  const auto first_with = [](const std::vector<method>& methods, cusp::method_kind solver) {
    return std::find_if(methods.begin(), methods.end(),
                        [&](const method& m) { return m.solver == solver; });
  };
  if (given.method == cusp::method_kind::automatic) {
    for (const method& m : usual) {
      if (given.preconditioner == with::automatic) {
        plan.methods.push_back(m);
      } else if (first_with(plan.methods, m.solver) == plan.methods.cend()) {
        plan.methods.push_back({m.solver, given.preconditioner});
      }
    }
  } else if (given.preconditioner != with::automatic) {
    plan.methods = {{given.method, given.preconditioner}};
    plan.reason = "as the options say";
  } else if (const auto found = first_with(usual, given.method); found != usual.end()) {
    plan.methods = {*found};
  } else {
    const bool takes_jacobi =
        needs_hermitian(given.method) ? facts.not_positive.empty() : facts.has_full_diagonal;
    plan.methods = {{given.method, takes_jacobi ? with::jacobi : with::none}};
  }
  if (!facts.not_finite.empty()) plan.methods.resize(1);
  return plan;
}
