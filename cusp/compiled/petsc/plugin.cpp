// libcusp_petsc.so, which gives any PETSc program -ksp_type cusp and -pc_type cusp.
#include <cusp/compiled/petsc/detail/ksp.h>

extern "C" PetscErrorCode PetscDLLibraryRegister_cusp_petsc() {
  PetscCall(PCRegister(cusp::petsc::type_name, cusp::petsc::pc::create));
  PetscCall(KSPRegister(cusp::petsc::type_name, cusp::petsc::ksp::create));
  return cusp::petsc::ok;
}
