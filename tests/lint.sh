#!/usr/bin/env bash
# lint.sh BUILD CCCL_INCLUDE: checks formatting, scripts, the headers' places and documentation, and
# runs clang-tidy.
set -euo pipefail
cd "$(dirname "$0")/.."
git ls-files '*.h' '*.cpp' '*.cu' '*.cuh' | xargs clang-format-19 --dry-run --Werror
git ls-files run .ci/run '*.sh' | xargs shellcheck
git ls-files 'cusp/*.h' | xargs awk -f tests/layers.awk
docs/manual/build.sh "$1/manual"

# clang-tidy spends most of its time in Thrust, so it reads the short examples as one file.
{
  grep -h '^#include' examples/*.cpp
  for file in examples/*.cpp; do
    printf 'namespace %s_example {\n#include "%s"\n}\n' "$(basename "$file" .cpp)" "$file"
  done
} >"$1/examples.cpp"
flags="-std=c++17 -w -I$PWD -isystem $2 -DOMPI_SKIP_MPICXX -DCUSP_HAS_SUPERLU $(pkg-config --cflags eigen3 ompi-c superlu | sed 's/-I/-isystem /g')"

config=$PWD/.clang-tidy
cd "$1"
{
  sed -n 's/^ *"file": "\(.*\.cpp\)".*/\1/p' compile_commands.json | grep -v 'examples/[a-z_]*\.cpp' | sort -ru
  echo "examples.cpp -- ${flags% }"
} | xargs -L 1 -P "$(nproc)" clang-tidy-19 --quiet --config-file="$config" -p . --extra-arg=-Wno-unknown-warning-option
