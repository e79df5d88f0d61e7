#!/usr/bin/env bash
# sanitize.sh PROGRAM [TOOL...]: runs the GPU tests under compute-sanitizer's tools, by default all
# three, a few cases to a process.
set -u
export program=$1 CUSP_TEST_DATA
CUSP_TEST_DATA=$(realpath "$(dirname "$0")/data")
"$program" --test-case=none >/dev/null || { echo "sanitize.sh: there is no GPU to run $program on" >&2 && exit 77; }
tools=("${@:2}")
[ $# -gt 1 ] || tools=(memcheck initcheck racecheck)

# run_cases TOOL FIRST LAST
run_cases() {
  # Tests provoke failed CUDA calls on purpose, and the library checks each of its own.
  local options=(--tool "$1" --error-exitcode 1 --print-limit 3 --report-api-errors no)
  # That suite fills the GPU's memory, or takes hours here.
  local cases=(--test-suite-exclude=unsanitized --first="$2" --last="$3")
  case $1 in
    initcheck) cases+=(--test-case-exclude="cuSPARSE's products*") ;; # Its scan reads unset memory.
    racecheck)
      # Those two kernels use no shared memory, and the tool loses track of threads' launches.
      options+=(--kernel-name-exclude kns=substitution_kernel --kernel-name-exclude kns=index_kernel)
      options+=(--force-blocking-launches)
      ;;
  esac
  local log start=$SECONDS
  log=$(compute-sanitizer "${options[@]}" "$program" "${cases[@]}" 2>&1)
  local status=$?
  [ $status -eq 0 ] || echo "$log" >&2
  echo "$1, cases $2 to $3: $([ $status -eq 0 ] && echo passed || echo FAILED) in $((SECONDS - start)) s"
  [ $status -eq 0 ]
}
export -f run_cases

count=$("$program" --test-suite-exclude=unsanitized --count | grep -oE '[0-9]+$')
each=8 failed=0
for tool in "${tools[@]}"; do
  # racecheck's kernels hold the GPU while they wait for the host, and so stall other processes.
  if [ "$tool" = racecheck ]; then at_once=1; else at_once=$(nproc); fi
  for ((first = 1; first <= count; first += each)); do echo "$tool $first $((first + each - 1))"; done |
    xargs -L 1 -P "$at_once" bash -c 'run_cases "$@"' _ || failed=1
done
[ $failed -eq 0 ]
