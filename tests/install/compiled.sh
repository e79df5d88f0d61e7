#!/usr/bin/env bash
# compiled.sh [MESON_OPTION...]: installs libcusp and the Python package from a copy of the tree,
# removes that copy, and runs the C, C++, Fortran and Python examples on a matrix: ani4 from
# CUSP_MATRICES if that is set.
# shellcheck source=tests/install/workspace.sh
. "$(dirname "$0")/workspace.sh"
cp "$root"/examples/{compiled/*,first_solve.cpp} "$root/tests/install/compiled/CMakeLists.txt" .
cp "$root/tests/data/tridiagonal.mtx" A.mtx
[ -z "${CUSP_MATRICES:-}" ] || xz -dc "$CUSP_MATRICES/ani4.mtx.xz" >A.mtx

# One build serves the wheel and the library.
mkdir checkout
cp -r "$root"/{cusp,docs,LICENSE,meson.build,meson_options.txt,pyproject.toml} checkout
options=("$@" --prefix="$work/prefix" --libdir=lib)
python3 -m pip wheel --no-deps --no-build-isolation ./checkout -Cbuild-dir="$work/checkout/build" \
  "${options[@]/#/-Csetup-args=}"
meson install -C checkout/build --no-rebuild --tags runtime,devel
rm -r checkout
python3 -m pip install --no-deps --target site ./cusp_linalg-*.whl

# solves WHAT COMMAND...
solves() {
  "${@:2}" A.mtx | tee report
  grep -q 'status  *converged' report
  echo "installing: $1 solves, on the $(awk '$1 == "device" { print $2 }' report)" >&3
}

export PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig LD_LIBRARY_PATH=$work/prefix/lib:${LD_LIBRARY_PATH:-}
if nm -D --defined-only prefix/lib/libcusp.so.1 | grep -vE ' cusp_|linked_(engine|eigenproblem|pool_size)'; then exit 1; fi
read -ra flags <<<"$(pkg-config --cflags --libs libcusp)"
cc -std=c99 -pedantic -Wall -Wextra -Werror solve_from_c.c "${flags[@]}" -o from-c
solves "C, with pkg-config," ./from-c
cc -std=c99 -pedantic -Wall -Wextra -Werror solve_matrix_free.c "${flags[@]}" -o matrix-free
solves "C, with an operator," ./matrix-free
cc -std=c99 -pedantic -Wall -Wextra -Werror modes_from_c.c "${flags[@]}" -o modes
./modes "$root/tests/data/tridiagonal.mtx" | grep 'inertia proves'
cc -std=c99 -pedantic -Wall -Wextra -Werror batch_from_c.c "${flags[@]}" -o batch
./batch | grep '1000 of 1000 converged, and the last has x = 0.2 0.2'
module=$(pkg-config --variable=fortran_module libcusp)
for integers in "" -fdefault-integer-8; do
  fortran=(gfortran -std=f2008 -Wall -Wno-uninitialized -Werror "-ffpe-trap=invalid,zero,overflow" ${integers:+"$integers"})
  "${fortran[@]}" "$module" solve_from_fortran.f90 "${flags[@]}" -o from-fortran
  solves "Fortran${integers:+, with $integers,}" ./from-fortran
  "${fortran[@]}" "$module" "$root/tests/compiled/module.f90" "${flags[@]}" -o whole-module
  ./whole-module
done
read -ra eigen <<<"$(pkg-config --cflags eigen3)"
c++ -std=c++17 solve_with_eigen.cpp "${eigen[@]}" "${flags[@]}" -o with-eigen
./with-eigen | grep 'status  *converged'
echo "installing: an Eigen program solves, with no Thrust" >&3
cmake -S . -B by-cmake -G Ninja -DCMAKE_PREFIX_PATH="$work/prefix"
cmake --build by-cmake
solves "C++, with CMake," by-cmake/from-cpp
by-cmake/first-solve A.mtx | grep 'status  *converged'
if nm -C by-cmake/first-solve | grep -q solver_engine; then exit 1; fi
echo "installing: cusp::solve takes its methods from the library" >&3
PYTHONPATH=site python3 -c 'import cusp.linalg; assert cusp.linalg.spsolve([[2]], [1]) == 0.5'
solves "Python, from a wheel," env PYTHONPATH=site python3 solve_from_python.py
