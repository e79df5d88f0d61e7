#!/usr/bin/env bash
# programs.sh CCCL_INCLUDE: compiles programs whose point is what stands before or around the headers.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
compile=("${CXX:-c++}" -std=c++17 -Wall -Wextra -Werror -I. -isystem "$1")

if command -v nvcc >/dev/null; then
  nvcc -std=c++17 -arch=compute_75 -I. -DCUSP_NO_CUDA_ALIAS -x cu -c tests/toolchains/own_namespaces.cpp -o "$work/own.o"
fi &
"${compile[@]}" tests/toolchains/own_namespaces.cpp -o "$work/own"
"$work/own"

# The headers include each other, so each way in is tried.
for header in array2d {coo,csr,dia,ell,hyb}_matrix multiply print gallery/{poisson,random} io/{binary,matrix_market} krylov/cg; do
  echo '#include "tests/toolchains/transitive_includes.h"' |
    "${compile[@]}" -include "cusp/$header.h" -fsyntax-only -x c++ -
done
"${compile[@]}" -DCUSP_MINIMAL_INCLUDES -fsyntax-only examples/formats.cpp
wait $!

first=$("${compile[@]}" -std=c++14 -fsyntax-only examples/formats.cpp 2>&1 | grep -m 1 error || true)
[[ $first == *'needs C++17'* ]] || { echo "programs.sh: for C++14: $first" >&2 && exit 1; }
echo "toolchains: programs may open the namespaces, and get CUSP's includes"
