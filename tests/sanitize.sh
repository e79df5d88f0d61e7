#!/usr/bin/env bash
# sanitize.sh FOLDER [TOOL...]: runs the GPU tests that were built in FOLDER under
# compute-sanitizer's tools, by default all three.
set -u
here=$(realpath "$(dirname "$0")")
export here folder=$1 CUSP_TEST_DATA=$here/data
"$folder/gpu-tests" --test-case=none >/dev/null || { echo "sanitize.sh: there is no GPU" >&2 && exit 77; }
tools=("${@:2}")
[ $# -gt 1 ] || tools=(memcheck initcheck racecheck)

# racecheck checks only shared memory, which these do not use. The last is a step with no sum.
export unshared='index_kernel|substitution_kernel|find_tile_rows|DeviceScanInitKernel|no_totalEJ'

# Prints those that declare some after all. From sm_80 on, 1024 bytes may be the system's own.
wrongly_excluded() (
  set -o pipefail
  cuobjdump --dump-resource-usage "$folder/gpu-tests" |
    awk -v names="$unshared" 'previous ~ names && !/SHARED:(0|1024) / { print previous } { previous = $0 }'
)

# run_under TOOL FIRST LAST runs those cases, and run_under TOOL ranks the distributed ones.
run_under() {
  # Tests provoke failed CUDA calls on purpose, and the library checks each of its own.
  local command=(compute-sanitizer --tool "$1" --error-exitcode 1 --print-limit 3 --report-api-errors no)
  if [ "$1" = racecheck ]; then
    command+=(--force-blocking-launches) # Or it loses track of threads' launches.
    for kernel in ${unshared//|/ }; do command+=(--kernel-name-exclude "kns=$kernel"); done
  fi
  if [ "$2" = ranks ]; then
    command=(env CUSP_MATRICES= "$here/support/on_ranks.sh" 2 "${command[@]}" "$folder/gpu-ranks-tests")
  else
    command+=("$folder/gpu-tests" "$filter" --first="$2" --last="$3")
  fi
  local log start=$SECONDS outcome=passed
  log=$(timeout 400 "${command[@]}" 2>&1) || { outcome=FAILED && echo "$log" >&2; }
  echo "$*: $outcome in $((SECONDS - start)) s"
  [ $outcome = passed ]
}
export -f run_under

check_with() (
  # That suite fills the GPU's memory, some of which the tools need.
  export filter=--test-suite-exclude=unsanitized
  local each=8 at_once status=0
  at_once=$(nproc)
  [ "$1" = memcheck ] || filter+=,cuSPARSE # The other tools flag cuSPARSE's own kernels.
  if [ "$1" = racecheck ]; then
    wrong=$(wrongly_excluded) || return
    [ -z "$wrong" ] || { echo "sanitize.sh: these use shared memory: $wrong" >&2 && return 1; }
    export CUSP_TESTS_BRIEF=1 CUSP_MATRICES=
    at_once=1 # With several processes, batches that hold threaded cases can hang.
  fi
  count=$("$folder/gpu-tests" "$filter" --count | grep -oE '[0-9]+$')
  for ((first = 1; first <= count; first += each)); do echo "$1 $first $((first + each - 1))"; done |
    xargs -L 1 -P "$at_once" bash -c 'run_under "$@"' _ || status=1
  [ ! -x "$folder/gpu-ranks-tests" ] || run_under "$1" ranks || status=1
  return $status
)

failed=0
for tool in "${tools[@]}"; do check_with "$tool" || failed=1; done
[ $failed -eq 0 ]
