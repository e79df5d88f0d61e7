# libcusp: a translation unit for each pair of types and each back end, behind the C interface.
value_types = {'d': 'double', 's': 'float', 'z': 'cusp::complex<double>'}
library_sources = []
# The longest compilations start first.
foreach suffix : has_cuda ? ['cu', 'cpp'] : ['cpp']
  foreach types : get_option('library_types')
    library_sources += configure_file(
      input: 'unit.in',
      output: types + '.' + suffix,
      configuration: {'value': value_types[types[0]], 'bits': types.substring(1)},
    )
    # Code that is only parsed never runs, so one unit does as well as all.
    if suffix == 'cu' and get_option('only_parse_cuda')
      break
    endif
  endforeach
endforeach
library_sources += ['reading.cpp', 'devices.cpp', 'distributed.cpp', 'matrices.cpp', 'solvers.cpp']
library_sources += ['batches.cpp', 'eigen.cpp', 'linked.cpp']
library_sources += has_cuda ? 'gpu.cu' : 'no_gpu.cpp'

library_dependencies = [cusp_dep, openmp_runtime, mpi]
if get_option('blas') != ''
  blas = dependency(get_option('blas'))
  library_dependencies += declare_dependency(dependencies: blas, compile_args: '-DCUSP_USE_BLAS')
endif
mpi_args = mpi.found() ? ['-DCUSP_LIBRARY_HAS_MPI'] : []
if has_cuda
  # Linked statically, so that the library loads on a machine with no CUDA.
  library_dependencies += dependency('cuda', static: true, modules: 'cudart_static')
  library_dependencies += dependency('dl')
endif
exports = '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'
libcusp = shared_library(
  'cusp',
  library_sources,
  # The direct solver's analysis runs on the host's threads.
  cuda_args: [mpi_args, openmp.found() ? ['-Xcompiler=-fopenmp'] : []],
  cpp_args: [openmp_args, mpi_args, '-DCUSP_LIBRARY_VERSION="@0@"'.format(meson.project_version())],
  # With the other names hidden, calls within the library can be inlined.
  gnu_symbol_visibility: 'inlineshidden',
  dependencies: library_dependencies,
  link_args: exports,
  link_depends: 'exports.map',
  link_language: 'cpp',
  soversion: 1,
  install: true,
)
libcusp_dep = declare_dependency(
  link_with: libcusp,
  include_directories: '../..',
  compile_args: library_units_arg,
)
meson.override_dependency('libcusp', libcusp_dep)

# A compiled Fortran module suits one compiler only, so programs compile this file with their own.
install_data('cusp.f90', install_dir: get_option('includedir') / 'cusp')
import('pkgconfig').generate(
  name: 'libcusp',
  description: 'Sparse solvers for the GPU and the CPU, for C, C++ and Fortran',
  libraries: ['-L${libdir}', '-lcusp'],
  extra_cflags: library_units_arg,
  variables: {'fortran_module': '${includedir}/cusp/cusp.f90'},
)

petsc = dependency('PETSc', version: '>= 3.18', include_type: 'system', required: get_option('petsc'))
if petsc.found()
  subdir('petsc')
endif
if get_option('python')
  subdir('python')
endif
