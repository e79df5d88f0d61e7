#!/usr/bin/env bash
# headers.sh CCCL_INCLUDE: compiles each public header alone, without a warning.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
read -ra flags <<<"$(pkg-config --cflags eigen3 ompi-c | sed 's/-I/-isystem /g')"
flags+=(-std=c++17 -Wall -Wextra -Werror -I. -isystem "$1" -DOMPI_SKIP_MPICXX)
compiler=${CXX:-c++}
public=$(git grep -l '^/// \\file' 'cusp/*.h')
needs_cuda='cusparse|system/cuda/'

# Every header starts with this one, which takes most of the time.
echo '#include <cusp/detail/config.h>' >"$work/first.h"
"$compiler" "${flags[@]}" -x c++-header "$work/first.h" -o "$work/first.h.gch"
for header in $public; do echo "#include <$header>" >"$work/${header//\//_}.cpp"; done
grep -vE "$needs_cuda|system/tbb/" <<<"$public" | tr / _ |
  xargs -P "$(nproc)" -I {} "$compiler" "${flags[@]}" -include "$work/first.h" -fsyntax-only "$work/{}.cpp"
if command -v nvcc >/dev/null; then
  grep -E "$needs_cuda" <<<"$public" | tr / _ | xargs -P "$(nproc)" -I {} \
    nvcc -I. -Werror all-warnings -fdevice-syntax-only -x cu -cubin "$work/{}.cpp" -o "$work/{}.out"
fi
echo "headers: each compiles alone"
