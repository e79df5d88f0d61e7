#!/usr/bin/env bash
# with_package.sh EXTENSION COMMAND...: runs it with the package's sources and the extension that was
# built on Python's path.
set -euo pipefail
site=$(mktemp -d)
trap 'rm -rf "$site"' EXIT
cp -r "$(dirname "$0")/../../cusp/compiled/python/cusp" "$site"
cp "$1" "$site/cusp"
PYTHONPATH=$site${PYTHONPATH:+:$PYTHONPATH} "${@:2}"
