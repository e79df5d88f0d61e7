// Checks the hints, and makes the engine's copies of them.
#pragma once

#include <cusp/precond/aggregation/rigid_body_modes.h>
#include <cusp/precond/auxiliary_space.h>
#include <cusp/solver/detail/stages/user.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Returns whether the coordinates are of nodes with several unknowns.
inline bool check_hints(const engine_hints& hints, std::size_t unknowns) {
  for (const engine_dense* vectors : {&hints.null_space, &hints.near_null_space}) {
    if (vectors->columns != 0 && vectors->rows != unknowns) {
      fail(solver_name, "there are ", unknowns, " unknowns, but ",
           vectors == &hints.null_space ? "null_space" : "near_null_space", " is ", vectors->rows,
           " x ", vectors->columns);
    }
  }
  if (!hints.fields.empty() && hints.fields.size() != unknowns)
    fail(solver_name, "there are ", unknowns, " unknowns, but fields has ", hints.fields.size(),
         " labels");
  if (hints.gradient.columns != 0) return false;
  const engine_dense& points = hints.coordinates;
  const bool is_scalar = points.columns == 0 || points.rows == unknowns;
  if (!is_scalar && points.rows * points.columns != unknowns) {
    fail(solver_name, "there are ", unknowns, " unknowns, but the coordinates are ", points.rows,
         " x ", points.columns, "; they need a row for each node");
  }
  return !is_scalar;
}

// All but the rigid-body modes, which need every rank's coordinates.
template <class I, class V, class Space>
solver_aids<I, V, Space> copied_aids(const context_in<Space>& context, const engine_hints& hints,
                                     std::size_t unknowns) {
  solver_aids<I, V, Space> aids;
  const auto copy = [&](const engine_dense& from, array2d<V, Space>& to) {
    if (from.columns != 0) cusp::copy(policy_of(context), view_of_dense<V, Space>(from), to);
  };
  copy(hints.near_null_space, aids.modes);
  copy(hints.null_space, aids.null_space);
  aids.fields = hints.fields;
  if (hints.preconditioner) {
    aids.preconditioner = std::make_shared<user_stage<I, V, Space>>(unknowns, hints.preconditioner,
                                                                    hints.preconditioner_adjoint);
  }
  return aids;
}

template <class I, class V, class Space>
solver_aids<I, V, Space> aids_from(const context_in<Space>& context, const engine_hints& hints,
                                   std::size_t unknowns) {
  const bool has_nodes = check_hints(hints, unknowns);
  auto aids = copied_aids<I, V, Space>(context, hints, unknowns);
  if (hints.coordinates.columns != 0) {
    cusp::copy(policy_of(context), view_of_dense<real_t<V>, Space>(hints.coordinates),
               aids.coordinates);
  }
  if (hints.gradient.columns != 0) {
    aids.gradient = std::make_shared<const csr_matrix<I, V, Space>>(sorted_copy<V, Space, I>(
        solver_name, policy_of(context), entries_of<int, V, Space>(hints.gradient)));
    check_edges(solver_name, context, unknowns, *aids.gradient, aids.coordinates);
  }
  if (has_nodes && aids.modes.num_cols == 0) {
    aids.are_modes_by_node = true;
    precond::aggregation::rigid_body_modes(
        policy_of(context), view_of_dense<real_t<V>, Space>(hints.coordinates), aids.modes);
  }
  return aids;
}

CUSP_NAMESPACE_END
