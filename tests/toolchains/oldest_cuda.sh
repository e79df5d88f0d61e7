#!/usr/bin/env bash
# oldest_cuda.sh TOOLKIT: compiles a solver and multigrid with CUDA 12.4 and its own CCCL, for a V100
# and for the CPU.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
nvcc=("$1/bin/nvcc" -I. -x cu -c -o "$work/gpu.o")

"${nvcc[@]}" -std=c++17 -arch=sm_70 -Werror all-warnings tests/toolchains/solve.cpp &
g++ -std=c++17 -Wall -Wextra -Werror -I. -isystem "$1"/targets/*/include tests/toolchains/solve.cpp -o "$work/cpu"
"$work/cpu"
wait $!

# That release's default GPU is too old, and the first error must say so.
first=$("${nvcc[@]}" -std=c++17 cusp/array1d.h 2>&1 | grep -m 1 error || true)
[[ $first == *'compute capability 7.0'* ]] || { echo "oldest_cuda.sh: for sm_52: $first" >&2 && exit 1; }
echo "toolchains: CUDA 12.4 compiles a solver and multigrid"
