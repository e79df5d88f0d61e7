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
    'iterators.cpp',
    'lapack/lapack.cpp',
    'monitor.cpp',
    'small_vector.cpp',
  ],
  'every-format': ['every_format.cpp'],
  'operations': ['graph/graphs.cpp', 'sparse_operations.cpp', 'system/every_stream.cu'],
  'formats': [
    'convert.cpp',
    'gallery/others.cpp',
    'gallery/poisson.cpp',
    'io/files.cpp',
    'io/matrix_market.cpp',
    'print.cpp',
    'sort.cpp',
  ],
  'products': ['interop/cusparse_policy.cu', 'multiply.cpp', 'products/block.cpp'],
  'plans': ['optimize.cpp', 'products/sparse.cpp'],
  'methods': ['krylov/methods.cpp'],
  'preconditioners': ['eigen/eigenpairs.cpp', 'precond/factors.cpp', 'relaxation/sweeps.cpp'],
  'multigrid': ['precond/aggregation.cpp'],
  'streams': ['system/solvers_on_stream.cu'],
  'solvers': [
    'cusp_programs.cpp',
    'krylov/cg.cpp',
    'precond/diagonal.cpp',
    'real_matrices.cpp',
    'system/policies.cpp',
    'system/streams.cu',
  ],
}

# With few cores, fewer and larger units take less time in all.
if get_option('few_test_units')
  merged = {}
  foreach unit, groups : {
    'data': ['arrays', 'every-format', 'formats'],
    'products': ['operations', 'products', 'plans'],
    'solving': ['methods', 'preconditioners', 'multigrid', 'streams', 'solvers'],
  }
    sources = []
    foreach group : groups
      sources += test_groups[group]
    endforeach
    merged += {unit: sources}
  endforeach
  test_groups = merged
endif

units = {'cpp': [], 'cu': []}
foreach suffix : has_cuda ? ['cpp', 'cu'] : ['cpp']
  made = []
  foreach group, sources : test_groups
    includes = ''
    foreach source : sources
      if suffix == 'cu' or source.endswith('.cpp')
        includes += '#include "@0@"\n'.format(source)
      endif
    endforeach
    made += configure_file(
      input: 'support/unit.in',
      output: group + '.' + suffix,
      configuration: {'includes': includes},
    )
  endforeach
  units += {suffix: made}
endforeach

test_env = {'CUSP_TEST_DATA': meson.current_source_dir() / 'data'}
test_deps = [cusp_dep, doctest, dependency('threads'), dependency('blas'), dependency('lapacke')]

cpu_tests = executable(
  'cpu-tests',
  ['support/main.cpp', units['cpp']],
  dependencies: [test_deps, openmp],
  cpp_args: '-D_GLIBCXX_ASSERTIONS',
  override_options: ['optimization=1'],
)
test('cpu', cpu_tests, env: test_env, timeout: 600)

if has_cuda
  gpu_tests = executable(
    'gpu-tests',
    ['support/main.cpp', 'support/gpu.cu', units['cu']],
    cpp_args: '-DCUSP_TESTS_NEED_GPU',
    cuda_args: ['-Xcompiler=-Wno-maybe-uninitialized'], # g++ 13 sees one in CUB at this level.
    link_args: ['-lcublas', '-lcusparse'],
    build_rpath: toolkit / 'lib64',
    dependencies: test_deps,
    override_options: [get_option('quick_cuda') ? 'optimization=0' : 'optimization=1'],
  )
  test('gpu', gpu_tests, env: test_env, timeout: 600)
endif

if get_option('examples')
  test('cusp-solve', find_program('examples/solve.sh'), args: cusp_solve, timeout: 600)
  test('read_and_solve', read_and_solve, args: files('data/tridiagonal.mtx'))
  foreach name, program : examples
    test(name, find_program('examples/prints.sh'), args: [program, files('examples' / name + '.txt')])
  endforeach
endif

subdir('benchmarks')
