# Installs the headers, and tells pkg-config and CMake where they and CCCL's are.
install_subdir(
  meson.current_source_dir(),
  install_dir: get_option('includedir'),
  exclude_files: ['meson.build', 'cusp-config.cmake.in', 'cusp-config-version.cmake.in'],
  exclude_directories: 'compiled',
)

import('pkgconfig').generate(
  name: 'cusp',
  description: 'Sparse linear algebra for C++17 and CUDA, in headers only',
  extra_cflags: cccl_include == '' ? [] : ['-I' + cccl_include],
)

package_folder = get_option('libdir') / 'cmake' / 'cusp'
way_up = ''
foreach _ : package_folder.split('/')
  way_up += '/..'
endforeach
is_movable = not fs.is_absolute(package_folder) and not fs.is_absolute(get_option('includedir'))
prefix = is_movable ? '${CMAKE_CURRENT_LIST_DIR}' + way_up : get_option('prefix')
configure_file(
  input: 'cusp-config.cmake.in',
  output: 'cusp-config.cmake',
  format: 'cmake@',
  configuration: {
    'headers': prefix / get_option('includedir'),
    'libraries': prefix / get_option('libdir'),
    'cccl': cccl_include,
    'units': library_units,
  },
  install_dir: package_folder,
  install_tag: 'devel',
)
configure_file(
  input: 'cusp-config-version.cmake.in',
  output: 'cusp-config-version.cmake',
  format: 'cmake@',
  configuration: {'version': meson.project_version()},
  install_dir: package_folder,
  install_tag: 'devel',
)
