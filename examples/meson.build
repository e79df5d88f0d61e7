cli11 = dependency('CLI11')

solve_sources = ['solve/main.cpp', 'solve/cpu.cpp']
if has_cuda
  solve_sources += 'solve/gpu.cu'
endif
solve_args = mpi.found() ? ['-DCUSP_SOLVE_HAS_MPI'] : []

cusp_solve = executable(
  'cusp-solve',
  solve_sources,
  cpp_args: [openmp_args, solve_args, has_cuda ? ['-DCUSP_SOLVE_HAS_CUDA'] : []],
  cuda_args: solve_args,
  dependencies: [cusp_dep, cli11, dependency('zlib'), openmp_runtime, mpi],
  install: true,
)

# These take a file.
file_examples = {}
foreach name : ['first_solve', 'read_and_solve']
  file_examples += {name: executable(name, name + '.cpp', dependencies: [cusp_dep, openmp])}
endforeach

# Each of these is also a CUDA program, with nvcc -x cu.
examples = {}
foreach name : [
  'any_operator',
  'array_views',
  'errors',
  'finite_elements',
  'formats',
  'matrix_free',
  'multigrid',
  'ordering',
  'own_monitor',
  'raw_pointers',
  'recipes',
  'sorting',
  'time_loop',
  'tour_of_data',
  'tour_of_solvers',
  'vibration_modes',
]
  examples += {name: executable(name, name + '.cpp', dependencies: [cusp_dep, openmp])}
endforeach

eigen = dependency('eigen3', include_type: 'system', required: false)
if eigen.found()
  examples += {'interop': executable('interop', 'interop.cpp', dependencies: [cusp_dep, eigen])}
endif

if mpi.found()
  distributed_poisson = executable(
    'distributed_poisson',
    'distributed_poisson.cpp',
    dependencies: [cusp_dep, mpi],
  )
endif

if has_cuda
  foreach name, libraries : {'cusparse_interop': ['-lcusparse'], 'dot_in_kernel': [], 'streams': []}
    examples += {
      name: executable(
        name,
        name + '.cu',
        dependencies: cusp_dep,
        link_args: libraries,
        build_rpath: toolkit / 'lib64',
      ),
    }
  endforeach
endif
