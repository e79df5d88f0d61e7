#!/usr/bin/env bash
# lint.sh BUILD CCCL_INCLUDE: checks formatting, scripts, the headers' places and documentation, and
# runs clang-tidy.
set -euo pipefail
cd "$(dirname "$0")/.."
git ls-files '*.h' '*.c' '*.cpp' '*.cu' '*.cuh' | xargs clang-format-19 --dry-run --Werror
git ls-files run .ci/run '*.sh' | xargs shellcheck
ruff format --no-cache --check .
ruff check --no-cache .
mypy --cache-dir "$1/mypy" cusp/compiled/python/cusp
git ls-files 'cusp/*.h' | xargs awk -f tests/layers.awk
docs/manual/build.sh "$1/manual"

# clang-tidy spends most of its time in Thrust, so it reads the short examples as one file.
{
  grep -h '^#include' examples/*.cpp
  for file in examples/*.cpp; do
    printf 'namespace %s_example {\n#include "%s"\n}\n' "$(basename "$file" .cpp)" "$file"
  done
} >"$1/examples.cpp"
flags="-std=c++17 -w -I$PWD -isystem $2 -DOMPI_SKIP_MPICXX -DCUSP_LIBRARY_UNITS=63 $(pkg-config --cflags eigen3 ompi-c | sed 's/-I/-isystem /g')"

root=$PWD
cd "$1"
{
  sed -n 's/^ *"file": "\(.*\.cpp\)".*/\1/p' compile_commands.json | sort -ru |
    grep -vE 'examples/[a-z_]*\.cpp|nb_combined|compiled/([sz]..|d64)\.cpp' # One unit stands for all.
  echo "examples.cpp -- ${flags% }"
  echo "$root/examples/compiled/solve_without_nvcc.cpp -- -std=c++17 -I$root"
  echo "$root/examples/compiled/solve_with_eigen.cpp -- ${flags% }"
  for file in "$root"/examples/compiled/*.c; do echo "$file -- -std=c99 -I$root"; done
} | xargs -L 1 -P "$(nproc)" clang-tidy-19 --quiet --config-file="$root/.clang-tidy" -p . --extra-arg=-Wno-unknown-warning-option
