// Sets up the stage that a candidate names.
#pragma once

#include <cusp/solver/detail/stages/ainv.h>
#include <cusp/solver/detail/stages/amg.h>
#include <cusp/solver/detail/stages/auxiliary_space.h>
#include <cusp/solver/detail/stages/block_jacobi.h>
#include <cusp/solver/detail/stages/chebyshev.h>
#include <cusp/solver/detail/stages/cpr.h>
#include <cusp/solver/detail/stages/diagonal.h>
#include <cusp/solver/detail/stages/direct.h>
#include <cusp/solver/detail/stages/field_split.h>
#include <cusp/solver/detail/stages/ic0.h>
#include <cusp/solver/detail/stages/ilu0.h>
#include <cusp/solver/detail/stages/ilut.h>
#include <cusp/solver/detail/stages/least_squares.h>
#include <cusp/solver/detail/stages/shifted_multigrid.h>
#include <cusp/solver/detail/stages/user.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Factory, class Kind, class I, class V, class Space>
stage_pointer<I, V, Space> make_stage(const stage_row<Factory, Kind>&,
                                      const stage_input<I, V, Space>& input) {
  return Factory::make(input);
}

template <class Kind, class I, class V, class Space>
stage_pointer<I, V, Space> make_stage(const table_row<Kind>&, const stage_input<I, V, Space>&) {
  return nullptr;
}

template <class I, class V, class Space>
stage_pointer<I, V, Space> make_stage(const stage_input<I, V, Space>& input) {
  stage_pointer<I, V, Space> made;
  const auto make = [&](const auto& row) { made = make_stage(row, input); };
  input.choice.is_exact() ? visit_row(method_table, input.choice.method, make)
                          : visit_row(preconditioner_table, input.choice.preconditioner, make);
  return made;
}

// A stage that serves a method outside the solver. It waits for the stream.
template <class I, class V, class Space>
stage_pointer<I, V, Space> make_preconditioner(const context_in<Space>& context,
                                               const csr_view<I, V, Space>& A,
                                               preconditioner_kind kind,
                                               const solver_options& options,
                                               const solver_aids<I, V, Space>& aids) {
  if (kind == preconditioner_kind::user)
    fail(solver_name, "only a solver takes preconditioner=user");
  [[maybe_unused]] const auto pooled = pool_arrays(context);
  auto M =
      make_stage<I, V, Space>({policy_of(context), A, {method_kind::cg, kind, ""}, options, aids});
  context.wait();
  return M;
}

CUSP_NAMESPACE_END
