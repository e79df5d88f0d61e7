#!/usr/bin/env bash
# run.sh PYTHON EXTENSION: runs pytest on the package's sources with the extension that was built.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
site=$(mktemp -d)
trap 'rm -rf "$site"' EXIT
cp -r "$here/../../cusp/compiled/python/cusp" "$site"
cp "$2" "$site/cusp"
cd "$site"
"$1" -B -m pytest -q -p no:cacheprovider "$here"
