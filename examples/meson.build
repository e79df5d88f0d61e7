cli11 = dependency('CLI11')

solve_sources = ['solve/main.cpp', 'solve/cpu.cpp']
if has_cuda
  solve_sources += 'solve/gpu.cu'
endif

cusp_solve = executable(
  'cusp-solve',
  solve_sources,
  cpp_args: [openmp_args, has_cuda ? ['-DCUSP_SOLVE_HAS_CUDA'] : []],
  dependencies: [cusp_dep, cli11, dependency('zlib'), openmp_runtime],
)

read_and_solve = executable('read_and_solve', 'read_and_solve.cpp', dependencies: [cusp_dep, openmp])

# Each of these is also a CUDA program, with nvcc -x cu.
examples = {}
foreach name : [
  'array_views',
  'finite_elements',
  'formats',
  'matrix_free',
  'multigrid',
  'ordering',
  'own_monitor',
  'raw_pointers',
  'sorting',
  'time_loop',
  'vibration_modes',
]
  examples += {name: executable(name, name + '.cpp', dependencies: [cusp_dep, openmp])}
endforeach
if has_cuda
  examples += {'dot_in_kernel': executable('dot_in_kernel', 'dot_in_kernel.cu', dependencies: cusp_dep)}
endif
