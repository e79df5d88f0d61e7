cli11 = dependency('CLI11')

cusp_solve = executable(
  'cusp-solve',
  'solve/main.cpp',
  cpp_args: mpi.found() ? ['-DCUSP_SOLVE_HAS_MPI'] : [],
  dependencies: [cusp_dep, libcusp_dep, cli11, dependency('zlib'), openmp, mpi],
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'),
)

# Users develop at -O0, where a fault shows that an optimiser would remove.
example_args = get_option('quick_examples') ? ['-O0'] : []

# These take a file. first_solve shows that the headers alone hold the solver.
file_examples = {}
foreach name : ['first_solve', 'read_and_solve']
  file_examples += {
    name: executable(name, name + '.cpp', cpp_args: example_args, dependencies: [cusp_dep, openmp]),
  }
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
  'own_operators',
  'raw_pointers',
  'recipes',
  'sorting',
  'time_loop',
  'tour_of_data',
  'tour_of_solvers',
  'tutorial',
  'vibration_modes',
]
  dependencies = [cusp_dep, libcusp_dep, openmp]
  examples += {name: executable(name, name + '.cpp', cpp_args: example_args, dependencies: dependencies)}
endforeach

eigen = dependency('eigen3', include_type: 'system', required: false)
if eigen.found()
  examples += {'interop': executable('interop', 'interop.cpp', dependencies: [cusp_dep, eigen])}
endif

if mpi.found()
  ranks_examples = {}
  foreach name : ['distributed_elements', 'distributed_poisson']
    ranks_examples += {name: executable(name, name + '.cpp', dependencies: [cusp_dep, mpi])}
  endforeach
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
