#!/usr/bin/env bash
# routes.sh CCCL_INCLUDE: installs the committed tree as a new user would, and builds a program
# against it by each route.
# shellcheck source=tests/install/workspace.sh
. "$(dirname "$0")/workspace.sh"
cp -r "$root/tests/install/consumer" .
options=(-Dcuda=disabled -Dtests=false -Dexamples=false -Dcccl_include="$1" --libdir=lib)

# install_from SOURCE PREFIX
install_from() {
  meson setup "$2-build" "$1" --prefix "$work/$2" "${options[@]}"
  meson install -C "$2-build"
}

# works ROUTE PROGRAM
works() {
  [ "$("$2")" = 1.125000 ]
  echo "installing: $1 works" >&3
}

git clone -q "file://$root" clone
install_from clone from-clone
flags=$(PKG_CONFIG_PATH=from-clone/lib/pkgconfig pkg-config --cflags cusp)
# shellcheck disable=SC2086 # The flags are a list of words.
"${CXX:-c++}" -std=c++17 $flags consumer/main.cpp -o by-pkg-config
works "a clone, with pkg-config," ./by-pkg-config

meson dist -C from-clone-build --no-tests --formats gztar
mkdir unpacked && tar -xf from-clone-build/meson-dist/cusp-*.tar.gz -C unpacked --strip-components 1
install_from unpacked from-archive
mv from-archive moved && rm -r unpacked
cuda=()
if nvcc --version | grep -qE 'release (12\.[4-9]|1[3-9]|[2-9][0-9])'; then
  cuda=(-DCMAKE_CUDA_COMPILER=nvcc -DCMAKE_CUDA_ARCHITECTURES=75-virtual)
fi
cmake -S consumer -B by-cmake -G Ninja -DCMAKE_PREFIX_PATH="$work/moved" "${cuda[@]}"
cmake --build by-cmake
works "an archive, with CMake${cuda[0]:+ and a .cu file beside the .cpp file}," by-cmake/consumer

mkdir consumer/subprojects
printf '%s\n' '[wrap-git]' "url = file://$work/clone" 'revision = head' \
  '[provide]' 'dependency_names = cusp' >consumer/subprojects/cusp.wrap
meson setup by-wrap consumer --force-fallback-for=cusp -Dcusp:cccl_include="$1" 2>&1
ninja -C by-wrap
works "a Meson subproject" by-wrap/consumer
