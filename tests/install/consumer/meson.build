project('consumer', 'cpp', default_options: ['cpp_std=c++17', 'buildtype=plain'])
executable('consumer', 'main.cpp', dependencies: dependency('cusp'))
