// -pc_type cusp: multigrid or factors, inside a Krylov method of PETSc's.
#pragma once

#include <cusp/compiled/petsc/detail/kept_inverse.h>

namespace cusp::petsc::pc {

struct state {
  settings wanted;
  points coordinates;
  kept_inverse forward{false}, transposed{false};
  kept_solver exact;
  bool is_alone = false;  // No method iterates around it, so one cycle would be a wrong answer.
  bool is_exact = false;
  bool is_stale = true, is_transposed_stale = true;

  static state& of(PC pc) { return *static_cast<state*>(pc->data); }
};

// Whether it must be exact is known only when a solve begins, so the work waits until then.
inline PetscErrorCode set_up(PC pc) {
  state::of(pc).is_stale = true;
  state::of(pc).is_transposed_stale = true;
  return ok;
}

inline PetscErrorCode note_method(PC pc, KSP ksp, Vec, Vec) {
  PetscBool is_alone = PETSC_FALSE;
  PetscCall(PetscObjectTypeCompareAny(as_object(ksp), &is_alone, KSPPREONLY, "none", ""));
  state& own = state::of(pc);
  if (own.is_alone != (is_alone == PETSC_TRUE)) PetscCall(set_up(pc));
  own.is_alone = is_alone == PETSC_TRUE;
  return ok;
}

inline PetscErrorCode apply_exactly(PC pc, const request& now, Vec b, Vec x) {
  kept_solver& exact = state::of(pc).exact;
  PetscCall(exact.prepare(now));
  PetscCall(VecZeroEntries(x));
  PetscCall(exact.solve(b, x, "tolerance=0", nullptr, nullptr));
  if (exact.is_solved() || exact.is_at_rounding()) return ok;
  PetscCheck(pc->erroriffailure == PETSC_FALSE, PetscObjectComm(as_object(pc)),
             PETSC_ERR_NOT_CONVERGED, "%s", exact.description.c_str());
  pc->failedreason = PC_FACTOR_OTHER;
  return VecSet(x, PETSC_INFINITY);
}

template <bool IsTransposed>
PetscErrorCode apply(PC pc, Vec b, Vec x) {
  state& own = state::of(pc);
  const request now{pc->pmat, pc->pmat, own.wanted, own.coordinates, IsTransposed};
  kept_inverse& M = IsTransposed ? own.transposed : own.forward;
  if (std::exchange(IsTransposed ? own.is_transposed_stale : own.is_stale, false)) {
    const bool is_named = own.wanted.options.find("preconditioner=") != std::string::npos;
    own.is_exact = own.is_alone && !is_named;
    if (!own.is_exact) PetscCall(M.follow(now));
    // Multigrid refuses a zero on the diagonal.
    own.is_exact = own.is_exact || (M.refusal == CUSP_INVALID_INPUT && !is_named);
  }
  if (own.is_exact) return apply_exactly(pc, now, b, x);
  PetscCall(checked(PetscObjectComm(as_object(pc)), M.refusal));
  return with_arrays(b, x, [&](const PetscScalar* right, PetscScalar* left) {
    return cusp_preconditioner_apply(M.preconditioner(), 1, right, left);
  });
}

inline PetscErrorCode set_coordinates(PC pc, PetscInt dimension, PetscInt count, PetscReal* given) {
  state::of(pc).coordinates = {{given, given + static_cast<std::size_t>(dimension) * count},
                               dimension};
  return set_up(pc);
}

inline PetscErrorCode view(PC pc, PetscViewer viewer) {
  const state& own = state::of(pc);
  if (!own.wanted.options.empty()) PetscCall(show(viewer, "options: " + own.wanted.options));
  if (own.is_exact) return show(viewer, own.exact.description);
  const cusp_preconditioner* const M = own.forward.preconditioner();
  return show(viewer, M != nullptr ? cusp_preconditioner_text(M) : "");
}

inline PetscErrorCode reset(PC pc) {
  state& own = state::of(pc);
  own.forward.reset();
  own.transposed.reset();
  own.exact.reset();
  return set_up(pc);
}

inline PetscErrorCode destroy(PC pc) {
  delete &state::of(pc);
  pc->data = nullptr;
  return PetscObjectComposeFunction(as_object(pc), "PCSetCoordinates_C", nullptr);
}

inline PetscErrorCode create(PC pc) {
  pc->data = new state;
  pc->ops->setup = set_up;
  pc->ops->presolve = note_method;
  pc->ops->apply = apply<false>;
  pc->ops->applytranspose = apply<true>;
  pc->ops->setfromoptions = [](PC own, auto items) { return state::of(own).wanted.read(items); };
  pc->ops->view = view;
  pc->ops->reset = reset;
  pc->ops->destroy = destroy;
  return PetscObjectComposeFunction(as_object(pc), "PCSetCoordinates_C", set_coordinates);
}

}  // namespace cusp::petsc::pc
