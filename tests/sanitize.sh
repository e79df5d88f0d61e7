#!/usr/bin/env bash
# sanitize.sh PROGRAM [TOOL...]: runs the GPU tests under compute-sanitizer's tools, by default all
# three. They slow a kernel down a hundred times and more, so the cases run side by side.
set -u
export program=$1 CUSP_TEST_DATA
CUSP_TEST_DATA=$(realpath "$(dirname "$0")/data")
"$program" --test-case=none >/dev/null || { echo "sanitize.sh: there is no GPU to run $program on" >&2 && exit 77; }
tools=("${@:2}")
[ $# -gt 1 ] || tools=(memcheck initcheck racecheck)

# The suite "unsanitized" runs out of memory on purpose, captures streams, or takes hours there.
run_cases() {
  local log start=$SECONDS
  log=$(compute-sanitizer --tool "$1" --error-exitcode 1 --print-limit 3 "$program" \
    --test-suite-exclude=unsanitized --first="$2" --last="$3" 2>&1)
  local status=$?
  [ $status -eq 0 ] || echo "$log" >&2
  echo "$1, cases $2 to $3: $([ $status -eq 0 ] && echo passed || echo FAILED) in $((SECONDS - start)) s"
  [ $status -eq 0 ]
}
export -f run_cases

count=$("$program" --test-suite-exclude=unsanitized --count | grep -oE '[0-9]+$')
each=${CUSP_CASES_EACH:-8}
for tool in "${tools[@]}"; do
  for ((first = 1; first <= count; first += each)); do echo "$tool $first $((first + each - 1))"; done
done | xargs -L 1 -P "$(nproc)" bash -c 'run_cases "$@"' _
