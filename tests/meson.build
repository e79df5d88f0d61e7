doctest = dependency('doctest', required: false)
if not doctest.found()
  cpp.has_header('doctest/doctest.h', required: true)
endif

# The same sources are built for the CPU and as CUDA. Each group is one translation unit, because
# every unit pays for parsing Thrust and instantiating the arrays again.
test_groups = {
  'arrays': [
    'array1d.cpp',
    'array2d.cpp',
    'blas/dense.cpp',
    'blas/level1.cpp',
    'in_kernel.cu',
    'interop/span.cpp',
    'iterators.cpp',
    'lapack/lapack.cpp',
    'monitor.cpp',
    'small_vector.cpp',
  ],
  'blocks': ['bsr_matrix.cpp'],
  'every-format': ['every_format.cpp'],
  'operations': ['graph/graphs.cpp', 'sparse_operations.cpp', 'system/every_stream.cu'],
  'formats': [
    'convert.cpp',
    'fuzz/findings.cpp',
    'gallery/irregular.cpp',
    'gallery/others.cpp',
    'gallery/poisson.cpp',
    'io/files.cpp',
    'io/matrix_market.cpp',
    'misuse/narrowing.cpp',
    'print.cpp',
    'row_share.cpp',
    'sort.cpp',
  ],
  'products': [
    'interop/cusparse_policy.cu',
    'interop/descriptors.cu',
    'multiply.cpp',
    'products/block.cpp',
  ],
  'plans': ['optimize.cpp', 'products/sparse.cpp'],
  'methods': ['krylov/methods.cpp'],
  'recovery': ['krylov/recovery.cpp', 'krylov/scaled_rows.cpp'],
  'indices': ['misuse/indices.cpp'],
  'moves': ['misuse/moves.cpp', 'system/next_kernel.cu', 'system/small_devices.cu', 'system/threads.cpp'],
  'preconditioners': [
    'eigen/eigenpairs.cpp',
    'eigen/generalized.cpp',
    'precond/factors.cpp',
    'relaxation/sweeps.cpp',
  ],
  'spectra': ['eigen/against_lapack.cpp', 'eigen/known_spectra.cpp'],
  'multigrid': ['precond/aggregation.cpp', 'precond/amg.cpp', 'precond/cpu_kernels.cpp'],
  'direct': [
    'direct_solver/dissection.cpp',
    'direct_solver/factors.cpp',
    'direct_solver/interface.cpp',
    'direct_solver/parts.cpp',
  ],
  'applications': ['precond/applications.cpp', 'solver/cost.cpp', 'solver/many_columns.cpp'],
  'choice': [
    'batch_solver.cpp',
    'precond/field_split.cpp',
    'precond/ilut.cpp',
    'solver/choice.cpp',
    'solver/interface.cpp',
    'solver/on_stream.cu',
    'solver/accuracy.cpp',
    'solver/least_squares.cpp',
    'solver/operators.cpp',
    'solver/singular.cpp',
  ],
  'hierarchy': ['any_operator.cpp', 'precond/hierarchy.cpp'],
  'streams': ['system/out_of_memory.cpp', 'system/solvers_on_stream.cu'],
  'solvers': [
    'cusp_programs.cpp',
    'krylov/cg.cpp',
    'precond/diagonal.cpp',
    'real_matrices.cpp',
    'system/policies.cpp',
    'system/streams.cu',
  ],
}

ranks_sources = [
  'distributed/amg.cpp',
  'distributed/eigen.cpp',
  'distributed/fields.cpp',
  'distributed/matrices.cpp',
  'distributed/products.cpp',
  'distributed/solvers.cpp',
]

# With few cores, one large unit takes less time in all. It then serves MPI's runner too.
shares_unit = get_option('few_test_units') and mpi.found()
if get_option('few_test_units')
  sources = []
  foreach group, members : test_groups
    sources += members
  endforeach
  test_groups = {'all': shares_unit ? sources + ranks_sources : sources}
elif mpi.found()
  test_groups += {'ranks': ranks_sources}
endif
eigen = dependency('eigen3', include_type: 'system', required: false)

units = {}
foreach suffix : has_cuda ? ['cpp', 'cu'] : ['cpp']
  made = []
  foreach group, sources : test_groups
    includes = ''
    foreach source : sources
      if suffix == 'cu' or source.endswith('.cpp')
        includes += '#include "@0@"\n'.format(source)
      endif
    endforeach
    if suffix == 'cpp' and group in ['products', 'all'] and eigen.found()
      includes += '#include "interop/eigen.cpp"\n#include "interop/eigen_solver.cpp"\n'
    endif
    unit = configure_file(
      input: 'support/unit.in',
      output: group + '.' + suffix,
      configuration: {'includes': includes},
    )
    if group == 'ranks'
      units += {'ranks.' + suffix: unit}
    else
      made += unit
    endif
  endforeach
  units += {suffix: made}
endforeach

test_env = {'CUSP_TEST_DATA': meson.current_source_dir() / 'data'}
test_deps = [cusp_dep, doctest, dependency('threads'), dependency('blas'), dependency('lapacke')]
if shares_unit
  test_deps += mpi
endif

# Checks that trap, or that are calls, take far less time to compile than those that report inline.
# UBSan leaves pointers to AddressSanitizer, because Thrust binds references to null ones.
sanitizer_args = []
if get_option('sanitize_tests')
  sanitizer_args = [
    '-fsanitize=address,undefined',
    '-fno-sanitize=null,object-size,alignment,pointer-overflow',
    '-fsanitize-undefined-trap-on-error',
    '-DDOCTEST_CONFIG_NO_POSIX_SIGNALS', # AddressSanitizer says where a trap was.
  ]
  if cpp.get_id() == 'clang'
    sanitizer_args += ['-fsanitize-address-outline-instrumentation', '-fno-sanitize=function']
  else
    sanitizer_args += '--param=asan-instrumentation-with-call-threshold=0'
  endif
  test_env += {
    'ASAN_OPTIONS': 'handle_sigill=1',
    'LSAN_OPTIONS': 'suppressions=' + meson.current_source_dir() / 'support/leaks.supp',
  }
endif

for_cpu = {
  'cpp_args': ['-O' + get_option('test_optimization'), '-D_GLIBCXX_ASSERTIONS', sanitizer_args],
  'link_args': sanitizer_args,
}
is_only_checked = get_option('quick_cuda') or get_option('only_parse_cuda')
for_gpu = {
  'cpp_args': '-DCUSP_TESTS_NEED_GPU',
  'cuda_args': '-Xcompiler=-Wno-maybe-uninitialized', # g++ 13 sees one in CUB at this level.
  'link_args': ['-lcublas', '-lcusparse', '-ldl', '-Xlinker=--wrap=cudaDeviceGetAttribute'],
  'build_rpath': toolkit / 'lib64',
  'override_options': [is_only_checked ? 'optimization=plain' : 'optimization=1'],
}

# The sanitizers must see the solver's code too, so under them it comes from the headers.
cpu_deps = get_option('sanitize_tests') ? test_deps : [test_deps, libcusp_dep]
gpu_deps = [test_deps, libcusp_dep]

cpu_tests = executable(
  'cpu-tests',
  ['support/main.cpp', units['cpp']],
  dependencies: [cpu_deps, eigen, openmp],
  kwargs: for_cpu,
)
test('cpu', cpu_tests, env: test_env, timeout: 900, priority: 1)

if has_cuda
  # Apart from the project's arguments, which name an architecture.
  foreign_sort = custom_target(
    input: 'support/foreign_sort.cu',
    output: 'foreign_sort.o',
    command: [meson.get_compiler('cuda').cmd_array(), '-Xcompiler=-fPIC', '-c', '@INPUT@', '-o', '@OUTPUT@'],
  )
  gpu_tests = executable(
    'gpu-tests',
    ['support/main.cpp', 'support/gpu.cu', foreign_sort, units['cu']],
    dependencies: gpu_deps,
    kwargs: for_gpu,
  )
  test('gpu', gpu_tests, env: test_env, timeout: 600, is_parallel: false)
  test(
    'gpu-without-pools',
    gpu_tests,
    args: '--test-case=*without memory pools*',
    env: {'CUSP_TESTS_NO_POOLS': '1'},
    is_parallel: false,
  )
else
  test('gpu', find_program('sh'), args: ['-c', 'exit 77'])
endif

test('plan', executable('plan-tests', 'solver/plan.cpp', dependencies: [cusp_dep, doctest]))

if mpi.found()
  on_ranks = find_program('support/on_ranks.sh')
  ranks_tests = {
    'cpu': executable(
      'cpu-ranks-tests',
      ['support/mpi_main.cpp', shares_unit ? [] : units['ranks.cpp']],
      objects: shares_unit ? cpu_tests.extract_objects(units['cpp']) : [],
      dependencies: shares_unit ? [cpu_deps, openmp] : [cusp_dep, doctest, mpi],
      kwargs: for_cpu,
    ),
  }
  if has_cuda
    ranks_tests += {
      'gpu': executable(
        'gpu-ranks-tests',
        ['support/mpi_main.cpp', 'support/gpu.cu', shares_unit ? foreign_sort : units['ranks.cu']],
        objects: shares_unit ? gpu_tests.extract_objects(units['cu']) : [],
        dependencies: shares_unit ? gpu_deps : [cusp_dep, doctest, mpi],
        kwargs: for_gpu,
      ),
    }
  endif
  foreach side, program : ranks_tests
    foreach count : ['1', '2', '3', '4']
      test(
        side + '-ranks-' + count,
        on_ranks,
        args: [count, program],
        timeout: 600,
        is_parallel: side == 'cpu',
        priority: side == 'cpu' ? 1 : 0,
      )
    endforeach
  endforeach
endif

# These use the GPU if there is one.
c_api_sources = ['compiled/c_api.cpp', eigen.found() ? ['interop/eigen_solver.cpp'] : []]
test('c-api', executable('c-api-tests', c_api_sources, dependencies: [libcusp_dep, doctest, eigen]))
if mpi.found()
  c_ranks_tests = executable(
    'c-ranks-tests',
    ['support/mpi_main.cpp', 'compiled/on_ranks.cpp'],
    dependencies: [libcusp_dep, doctest, mpi],
  )
  test('c-api-ranks', on_ranks, args: ['3', c_ranks_tests], timeout: 120, is_parallel: false)
endif

if get_option('python')
  pytest = [python.full_path(), '-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider']
  test(
    'python',
    find_program('python/with_package.sh'),
    args: [python_core, pytest, '--ignore-glob=*/frameworks', meson.current_source_dir() / 'python'],
    timeout: 300,
  )
  test(
    'frameworks',
    find_program('python/frameworks/run.sh'),
    args: [python_core, python.full_path()],
    timeout: 600,
  )
  test(
    'scipy-suite',
    find_program('python/with_package.sh'),
    args: [python_core, python.full_path(), '-B', files('python/scipy_suite/run.py')],
    timeout: 600,
  )
endif

if petsc.found()
  petsc_tests = executable('petsc-tests', 'petsc/plugin.cpp', dependencies: [petsc, mpi, doctest])
  foreach count : mpi.found() ? ['1', '3'] : ['1']
    test(
      'petsc-' + count,
      mpi.found() ? on_ranks : petsc_tests,
      args: [mpi.found() ? [count, petsc_tests] : [], '-dll_append', petsc_plugin],
      timeout: 300,
    )
  endforeach
endif

subdir('benchmarks')
