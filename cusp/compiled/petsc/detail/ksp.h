// -ksp_type cusp: the whole solver, which chooses its method.
#pragma once

#include <cusp/compiled/petsc/detail/pc.h>

#include <algorithm>
#include <sstream>

namespace cusp::petsc::ksp {

struct state {
  settings wanted;
  kept_solver solver;
  PetscReal b_norm = 0;
  const PetscScalar* iterate = nullptr;  // It is null outside a monitor's call.
  PetscErrorCode monitor_error = ok;

  static state& of(KSP ksp) { return *static_cast<state*>(ksp->data); }
};

inline bool has_own_test(KSP ksp) {
  return ksp->converged != nullptr && ksp->converged != KSPConvergedDefault;
}

// The program's own preconditioner would be set up for nothing. Ours does no work until it is
// applied, and takes the coordinates.
inline PetscErrorCode replace_preconditioner(KSP ksp) {
  PC own = nullptr;
  PetscCall(KSPGetPC(ksp, &own));
  return PCSetType(own, type_name);
}

inline PetscErrorCode report_progress(KSP ksp, PetscReal residual) {
  ksp->rnorm = residual;
  PetscCall(KSPLogResidualHistory(ksp, residual));
  PetscCall(KSPMonitor(ksp, ksp->its, residual));
  if (has_own_test(ksp))
    PetscCall(ksp->converged(ksp, ksp->its, residual, &ksp->reason, ksp->cnvP));
  return ok;
}

inline int call_back(void* data, int64_t, double relative_residual, const void* x) {
  auto* const ksp = static_cast<KSP>(data);
  state& own = state::of(ksp);
  own.iterate = static_cast<const PetscScalar*>(x);
  ++ksp->its;
  own.monitor_error = report_progress(ksp, static_cast<PetscReal>(relative_residual * own.b_norm));
  own.iterate = nullptr;
  return own.monitor_error != ok || ksp->reason != KSP_CONVERGED_ITERATING ? 1 : 0;
}

inline PetscErrorCode report_start(KSP ksp, Mat A) {
  ksp->rnorm0 = state::of(ksp).b_norm;
  if (ksp->guess_zero == PETSC_FALSE) {
    owned_vector r;
    PetscCall(VecDuplicate(ksp->vec_rhs, &r.handle));
    PetscCall(KSP_MatMult(ksp, A, ksp->vec_sol, r.handle));
    PetscCall(VecAXPY(r.handle, -1, ksp->vec_rhs));
    PetscCall(VecNorm(r.handle, NORM_2, &ksp->rnorm0));
  }
  return report_progress(ksp, ksp->rnorm0);
}

inline KSPConvergedReason reason_of(const kept_solver& solver, bool is_absolute) {
  if (solver.is_solved()) return is_absolute ? KSP_CONVERGED_ATOL : KSP_CONVERGED_RTOL;
  if (solver.is_at_rounding()) return KSP_CONVERGED_HAPPY_BREAKDOWN;
  if (solver.report.status == CUSP_ITERATION_LIMIT) return KSP_DIVERGED_ITS;
  return solver.report.status == CUSP_NOT_FINITE ? KSP_DIVERGED_NANORINF : KSP_DIVERGED_BREAKDOWN;
}

inline PetscErrorCode solve(KSP ksp) {
  state& own = state::of(ksp);
  Mat A = nullptr, P = nullptr;
  PetscCall(replace_preconditioner(ksp));
  PetscCall(KSPGetOperators(ksp, &A, &P));
  const bool is_transposed = ksp->transpose_solve == PETSC_TRUE;
  const points& coordinates = pc::state::of(ksp->pc).coordinates;
  PetscCall(own.solver.prepare({A, P, own.wanted, coordinates, is_transposed}));
  PetscCall(VecNorm(ksp->vec_rhs, NORM_2, &own.b_norm));
  ksp->its = 0;
  ksp->reason = KSP_CONVERGED_ITERATING;
  // A GPU then waits for the host in every iteration.
  const bool is_watched = ksp->numbermonitors != 0 || ksp->res_hist != nullptr || has_own_test(ksp);
  if (is_watched) PetscCall(report_start(ksp, A));
  if (ksp->reason != KSP_CONVERGED_ITERATING) return ok;

  const bool is_absolute = ksp->abstol >= ksp->rtol * own.b_norm;
  std::ostringstream changes;
  changes.precision(17);
  changes << "tolerance=" << (is_absolute ? 0 : ksp->rtol)
          << " absolute_tolerance=" << (is_absolute ? ksp->abstol : 0)
          << " max_iterations=" << ksp->max_it;
  PetscCall(own.solver.solve(ksp->vec_rhs, ksp->vec_sol, changes.str(),
                             is_watched ? call_back : nullptr, ksp));
  PetscCall(std::exchange(own.monitor_error, ok));
  if (!is_watched) ksp->its = own.solver.report.iterations;
  ksp->rnorm = static_cast<PetscReal>(own.solver.report.relative_residual * own.b_norm);
  if (ksp->reason == KSP_CONVERGED_ITERATING) ksp->reason = reason_of(own.solver, is_absolute);
  return ok;
}

// While libcusp works on x, a monitor gets a copy of the iterate.
inline PetscErrorCode build_solution(KSP ksp, Vec copy, Vec* result) {
  const PetscScalar* const iterate = state::of(ksp).iterate;
  if (iterate == nullptr) return KSPBuildSolutionDefault(ksp, copy, result);
  if (copy == nullptr) {
    if (ksp->nwork == 0) PetscCall(KSPSetWorkVecs(ksp, 1));
    copy = ksp->work[0];
  }
  PetscInt rows = 0;
  PetscScalar* elements = nullptr;
  PetscCall(VecGetLocalSize(copy, &rows));
  PetscCall(VecGetArrayWrite(copy, &elements));
  std::copy_n(iterate, rows, elements);
  PetscCall(VecRestoreArrayWrite(copy, &elements));
  if (result != nullptr) *result = copy;
  return ok;
}

inline PetscErrorCode view(KSP ksp, PetscViewer viewer) {
  const state& own = state::of(ksp);
  if (!own.wanted.options.empty()) PetscCall(show(viewer, "options: " + own.wanted.options));
  return show(viewer, own.solver.description);
}

inline PetscErrorCode reset(KSP ksp) {
  state::of(ksp).solver.reset();
  return ok;
}

inline PetscErrorCode destroy(KSP ksp) {
  delete &state::of(ksp);
  ksp->data = nullptr;
  return ok;
}

inline PetscErrorCode create(KSP ksp) {
  ksp->data = new state;
  // Whichever norm the program asks for, the test is on the true residual.
  for (const PCSide side : {PC_LEFT, PC_RIGHT}) {
    for (const KSPNormType norm : {KSP_NORM_NONE, KSP_NORM_PRECONDITIONED, KSP_NORM_NATURAL})
      PetscCall(KSPSetSupportedNorm(ksp, norm, side, 1));
    PetscCall(KSPSetSupportedNorm(ksp, KSP_NORM_UNPRECONDITIONED, side, side == PC_LEFT ? 3 : 2));
  }
  ksp->ops->setup = replace_preconditioner;
  ksp->ops->solve = solve;
  ksp->ops->buildsolution = build_solution;
  ksp->ops->buildresidual = KSPBuildResidualDefault;
  ksp->ops->setfromoptions = [](KSP own, auto items) { return state::of(own).wanted.read(items); };
  ksp->ops->view = view;
  ksp->ops->reset = reset;
  ksp->ops->destroy = destroy;
  return replace_preconditioner(ksp);
}

}  // namespace cusp::petsc::ksp
