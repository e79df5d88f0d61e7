# The Python package. Its extension holds libcusp's code, so a wheel needs nothing beside it.
python = import('python').find_installation(pure: false)
nanobind = run_command(
  python,
  '-c', 'import nanobind; print(nanobind.__path__[0], end="")',
  check: true,
).stdout()

# Where NVIDIA's wheel puts cuBLAS. Older releases of meson-python keep the build's path.
cublas_wheel = has_cuda ? '$ORIGIN/../nvidia/cu13/lib' : ''

python_core = python.extension_module(
  '_core',
  ['core.cpp', 'gpu_memory.cpp', nanobind / 'src/nb_combined.cpp'],
  objects: libcusp.extract_all_objects(recursive: false),
  cpp_args: [
    ['-isystem', nanobind / 'include', '-isystem', nanobind / 'ext/robin_map/include'],
    '-fno-strict-aliasing',
  ],
  dependencies: library_dependencies,
  link_args: exports,
  build_rpath: cublas_wheel,
  install_rpath: cublas_wheel,
  link_language: 'cpp',
  install: true,
  install_tag: 'python-runtime',
  subdir: 'cusp',
  kwargs: python.language_version().version_compare('>= 3.12') ? {'limited_api': '3.12'} : {},
)

package_files = [
  '__init__.py',
  '_arrays.py',
  '_batch.py',
  '_buffers.py',
  '_core.pyi',
  '_eigen.py',
  '_foreign.py',
  '_matrices.py',
  '_operands.py',
  '_operators.py',
  '_options.py',
  '_preconditioners.py',
  '_report.py',
  '_solvers.py',
  '_spectrum.py',
  '_stacks.py',
  'jax.py',
  'linalg/__init__.py',
  'linalg/_direct.py',
  'linalg/_eigen.py',
  'linalg/_krylov.py',
  'linalg/_least_squares.py',
  'linalg/_operands.py',
  'py.typed',
  'torch.py',
]
foreach name : package_files
  python.install_sources('cusp' / name, subdir: 'cusp' / fs.parent(name))
endforeach
