# PETSc loads it by -dll_append, and finds its entry by the library's name.
petsc_plugin = shared_module(
  'cusp_petsc',
  'plugin.cpp',
  dependencies: [libcusp_dep, petsc, mpi],
  install: true,
  install_rpath: '$ORIGIN',
)
