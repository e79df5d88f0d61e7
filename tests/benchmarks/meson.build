# These sources are built for the CPU, and as CUDA too.
on_each_side = {}
foreach name : ['huge', 'ranks', 'systems']
  sides = {'cpu': files(name + '.cpp')}
  if has_cuda
    sides += {
      'gpu': configure_file(
        input: '../support/unit.in',
        output: name + '.cu',
        configuration: {'includes': '#include "@0@.cpp"'.format(name)},
      ),
    }
  endif
  on_each_side += {name: sides}
endforeach

foreach side, source : on_each_side['huge']
  executable(side + '-huge-bench', source, dependencies: cusp_dep, build_by_default: false)
endforeach

if mpi.found()
  foreach side, source : on_each_side['ranks']
    executable(side + '-ranks-bench', source, dependencies: [cusp_dep, mpi], build_by_default: false)
  endforeach
  # Debian's hypre has no pkg-config file.
  hypre = cpp.find_library('HYPRE', required: false)
  if hypre.found() and import('fs').is_dir('/usr/include/hypre')
    executable(
      'hypre-bench',
      'hypre.cpp',
      include_directories: include_directories('/usr/include/hypre', is_system: true),
      dependencies: [cusp_dep, hypre, mpi],
      build_by_default: false,
    )
  endif
endif

if petsc.found()
  executable('petsc-bench', 'petsc.cpp', dependencies: [petsc, mpi], build_by_default: false)
endif

# For direct_bench.py. ./run puts MUMPS and METIS there.
peers = meson.project_source_root() / '.deps/mumps'
has_peers = fs.is_file(peers / 'include/dmumps_c.h')
shared_module(
  'direct-cpu',
  'direct.cpp',
  cpp_args: has_peers ? ['-isystem', peers / 'include'] : [],
  link_args: has_peers ? ['-L' + peers / 'lib', '-Wl,--no-as-needed', '-ldmumps_seq', '-lzmumps_seq', '-lmetis'] : [],
  build_rpath: peers / 'lib',
  dependencies: [cusp_dep, openmp],
  build_by_default: false,
)
# For direct_gpu_bench.py. ./run puts cuDSS there.
cudss = meson.project_source_root() / '.deps/cudss/nvidia/cu13'
has_cudss = fs.is_file(cudss / 'include/cudss.h')
if has_cuda
  shared_module(
    'direct-gpu',
    'direct_gpu.cu',
    cuda_args: (openmp.found() ? ['-Xcompiler=-fopenmp'] : []) + (has_cudss ? ['-isystem', cudss / 'include'] : []),
    link_args: has_cudss ? ['-L' + cudss / 'lib', '-l:libcudss.so.0'] : [],
    dependencies: [cusp_dep, openmp_runtime],
    build_rpath: toolkit / 'lib64' + ':' + cudss / 'lib',
    build_by_default: false,
  )
endif

# For systems_bench.py.
foreach side, source : on_each_side['systems']
  shared_module(
    'systems-' + side,
    source,
    dependencies: [cusp_dep, libcusp_dep, openmp_runtime],
    build_rpath: has_cuda ? toolkit / 'lib64' : '',
    build_by_default: false,
  )
endforeach

# For exported.py.
shared_module(
  'exported-matrices',
  'exported_matrices.cpp',
  dependencies: [cusp_dep, openmp],
  build_by_default: false,
)

bench_cli11 = dependency('CLI11', required: false)
if not eigen.found() or not bench_cli11.found()
  subdir_done()
endif

bench_sources = ['main.cpp', 'host.cpp', 'reading.cpp']
vendor_libraries = []
if has_cuda
  # The first says how cusparse.h is to be read.
  gpu_sources = [
    'gpu_solvers.cu',
    'gpu.cu',
    'gpu_amg.cu',
    'gpu_blocks.cu',
    'gpu_choice.cu',
    'gpu_formats.cu',
    'gpu_matrix_products.cu',
  ]
  if get_option('few_test_units')
    gpu_sources = configure_file(
      input: '../support/unit.in',
      output: 'all.cu',
      configuration: {'includes': '#include "' + '"\n#include "'.join(gpu_sources) + '"'},
    )
  endif
  bench_sources += gpu_sources
  vendor_libraries = ['-lcusparse', '-lcublas']
endif

executable(
  'cusp-bench',
  bench_sources,
  cpp_args: [openmp_args, has_cuda ? ['-DCUSP_BENCH_HAS_CUDA'] : []],
  link_args: vendor_libraries,
  dependencies: [cusp_dep, libcusp_dep, eigen, bench_cli11, openmp_runtime],
  build_rpath: toolkit / 'lib64',
  build_by_default: false,
)
