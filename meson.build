project(
  'cusp',
  'cpp',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 1.0',
  default_options: [
    'b_ndebug=if-release',
    'buildtype=release',
    'cpp_std=c++17',
    'cuda_std=c++17',
    'warning_level=2',
  ],
)

fs = import('fs')
cpp = meson.get_compiler('cpp')

# Thrust, CUB and libcu++. nvcc finds its own; the C++ compiler has to be told.
cccl_include = get_option('cccl_include')
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: false)
has_old_nvcc = nvcc.found() and run_command(nvcc, '--version', check: true).stdout().split(
  'release ',
)[-1].split(',')[0].version_compare('< 12.4')
toolkit = nvcc.found() ? fs.parent(fs.parent(nvcc.full_path())) : '/usr/local/cuda'
# CUDA 13 has a folder for them, and conda keeps the toolkit's headers under targets/.
header_folders = ['include', 'targets/@0@-linux/include'.format(host_machine.cpu_family())]
foreach headers : has_old_nvcc ? [] : header_folders
  foreach folder : [toolkit / headers / 'cccl', toolkit / headers]
    if cccl_include == '' and folder != '/usr/include' and fs.is_dir(folder / 'thrust')
      cccl_include = folder
    endif
  endforeach
endforeach
# pip brings a copy for the build of the Python package.
if cccl_include == '' and get_option('python')
  finds_cccl = 'import nvidia.cu13 as p; print(p.__path__[0] + "/include/cccl", end="")'
  cccl_include = run_command(import('python').find_installation(), '-c', finds_cccl, check: false).stdout()
endif
if cccl_include != '' and not fs.is_absolute(cccl_include)
  error('cccl_include must be an absolute path, since the installed packages name it.')
endif
cccl_args = cccl_include == '' ? [] : ['-isystem', cccl_include]
if not cpp.has_header('cuda/std/version', args: cccl_args)
  error('CCCL was not found. Set -Dcccl_include=FOLDER, or use ./run, which fetches it.')
endif

cusp_dep = declare_dependency(include_directories: '.', compile_args: cccl_args)
meson.override_dependency('cusp', cusp_dep)

builds_programs = not meson.is_subproject() and (get_option('examples') or get_option('tests'))
builds_library = builds_programs or get_option('library') or get_option('python')
builds_library = builds_library or get_option('petsc').enabled()
has_cuda = false
if builds_library
  cuda = get_option('cuda').require(not has_old_nvcc, error_message: 'nvcc is older than 12.4')
  if has_old_nvcc and get_option('cuda').auto()
    warning('nvcc is older than 12.4, so this builds for the CPU only.')
  endif
  has_cuda = add_languages('cuda', required: cuda, native: false)
endif

# A bit for each engine in libcusp; see library_unit in cusp/solver/detail/interface.h.
unit_bits = {'d32': 1, 's32': 2, 'z32': 4, 'd64': 8, 's64': 16, 'z64': 32}
library_units = 0
foreach types : get_option('library_types')
  library_units += unit_bits[types] * (has_cuda ? 65 : 1)
endforeach
library_units_arg = '-DCUSP_LIBRARY_UNITS=@0@'.format(library_units)

subdir('cusp')
if not builds_library
  subdir_done()
endif

openmp = dependency('openmp', language: 'cpp', required: false)

# nvcc does not know -fopenmp, so programs with CUDA in them take the flag and the library apart.
openmp_args = openmp.found() ? ['-fopenmp'] : []
openmp_runtime = openmp
if has_cuda and openmp.found()
  runtime = cpp.get_id() == 'clang' ? 'libomp.so' : 'libgomp.so'
  found = run_command(cpp.cmd_array(), '-print-file-name=' + runtime, check: true)
  openmp_runtime = declare_dependency(link_args: found.stdout().strip())
endif

mpi = dependency('mpi', language: 'cpp', required: get_option('mpi'))
if mpi.found()
  mpi = declare_dependency(dependencies: mpi.as_system(), compile_args: '-DOMPI_SKIP_MPICXX')
endif

if has_cuda
  if meson.version().version_compare('< 1.5')
    warning('This Meson does not rebuild CUDA files when a header changes; ./run fetches a newer one.')
  endif
  gpu_arch = get_option('gpu_arch')
  if gpu_arch == 'auto'
    # Unlike `native`, a number adds PTX, which the driver compiles for any newer GPU.
    gpu_arch = 'sm_90'
    smi = find_program('nvidia-smi', required: false)
    query = ['--query-gpu=compute_cap', '--format=csv,noheader']
    found = smi.found() ? run_command(smi, query, check: false) : false
    if smi.found() and found.returncode() == 0
      gpus = found.stdout().replace('.', '').split()
      known = run_command(meson.get_compiler('cuda').cmd_array(), '--list-gpu-code', check: true)
      best = '0'
      foreach code : known.stdout().replace('sm_', '').split()
        suits = code.version_compare('> ' + best) and code.version_compare('>= 70')
        foreach gpu : gpus
          suits = suits and code.version_compare('<= ' + gpu)
        endforeach
        best = suits ? code : best
      endforeach
      gpu_arch = best == '0' ? gpu_arch : 'sm_' + best
    endif
  endif
  add_project_arguments('-arch=' + gpu_arch, language: 'cuda')
  if get_option('quick_cuda')
    add_project_arguments('-Ofc=max', '-Xcompiler=-O0,-Wno-maybe-uninitialized', language: 'cuda')
  endif
  if get_option('only_parse_cuda')
    add_project_arguments('-fdevice-syntax-only', language: 'cuda')
  endif
  add_project_link_arguments('-arch=' + gpu_arch, language: 'cuda')
endif

# At this level g++ wrongly sees unset variables in CCCL.
if get_option('optimization') == '1'
  add_project_arguments(cpp.get_supported_arguments('-Wno-maybe-uninitialized'), language: 'cpp')
endif

subdir('cusp/compiled')
# Ninja starts the units in this order, and those of the tests take longest.
if builds_programs and get_option('tests')
  subdir('tests')
endif
if builds_programs and get_option('examples')
  subdir('examples')
  if get_option('tests')
    subdir('tests/examples')
  endif
endif
