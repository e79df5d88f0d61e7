#!/usr/bin/env bash
# build.sh FOLDER: builds the manual. Any warning fails it, as does a code sample that no example has.
set -euo pipefail
rm -rf "$1" && mkdir -p "$1"
site=$(realpath "$1")
cd "$(dirname "$0")/../.."

awk -f docs/manual/samples.awk examples/*.c* examples/compiled/* README.md docs/*.md
for example in examples/*.c* examples/compiled/*.c*; do
  printf '/// \\example %s\n\n' "${example##*/}"
done >"$site/examples.dox"
{
  cat docs/manual/Doxyfile
  echo "OUTPUT_DIRECTORY = \"$site\""
  echo "INPUT += \"$site/examples.dox\""
} | doxygen -
mkdir "$site/docs" && cp docs/*.svg "$site/docs" # Where the README looks for them.
echo "the manual is at $site/index.html"
