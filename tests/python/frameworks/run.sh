#!/usr/bin/env bash
# run.sh EXTENSION PYTHON: tests cusp.torch and cusp.jax. If that Python lacks the frameworks, it
# takes the one that ./run installs.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
python=$2
installed=$here/../../../.deps/frameworks/bin/python
"$python" -c 'import jax, torch' 2>/dev/null || [ ! -x "$installed" ] || python=$installed
# conda's PyTorch has its own LLVM OpenMP, which refuses to start beside that of a clang++ build.
export KMP_DUPLICATE_LIB_OK=TRUE
exec "$here/../with_package.sh" "$1" "$python" -B -m pytest -q -p no:cacheprovider "$here" "$here/../test_gpu.py::test_pytorch"
