# shellcheck shell=bash disable=SC2034 # The tests use `root`.
# Moves a test of installing into a fresh folder, whose log is shown only on failure. Descriptor 3
# is the real output.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
show_failure() {
  tail -n 40 "$work/log"
  echo "installing failed at: $1"
}
trap '[ $? -eq 0 ] || show_failure "$BASH_COMMAND" >&2; rm -rf "$work"' EXIT
cd "$work"
exec 3>&1 >log
