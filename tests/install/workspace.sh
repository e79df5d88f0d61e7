# shellcheck shell=bash disable=SC2034 # The tests use `root`.
# Moves a test of installing into a fresh folder, whose log is shown only on failure. Descriptor 3
# is the real output.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap '[ $? -eq 0 ] || cat "$work/log" >&2; rm -rf "$work"' EXIT
cd "$work"
exec 3>&1 >log
