# shellcheck shell=bash
# Checks of cusp-solve, whose path is the argument, and small files for them in a fresh folder.
set -u
solve=("$(realpath "$1")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit 1
passed=0 failed=0 skipped=0

# check NAME COMMAND...
check() {
  if "${@:2}"; then
    passed=$((passed + 1))
  else
    failed=$((failed + 1))
    echo "FAILED: $1"
    cat log
  fi
}

# gives STATUS WORDS ARGUMENTS...
gives() {
  "${solve[@]}" "${@:3}" >log 2>&1
  [ $? -eq "$1" ] && grep -qF -- "$2" log
}

# json_satisfies EXPRESSION ARGUMENTS...
json_satisfies() {
  "${solve[@]}" --json "${@:2}" 2>/dev/null >log
  python3 -c "import json; r = json.load(open('log')); assert $1"
}

matrix() { printf '%%%%MatrixMarket matrix %s\n' "$1" && printf '%s\n' "${@:2}"; }
matrix 'coordinate real symmetric' '2 2 3' '1 1 2' '2 1 -1' '2 2 2' >A.mtx
matrix 'coordinate complex hermitian' '2 2 3' '1 1 2 0' '2 1 0 1' '2 2 2 0' >hermitian.mtx
matrix 'coordinate real general' '2 2 2' '1 2 1' '2 1 1' >swap.mtx
matrix 'coordinate real general' '2 2 3' '1 1 1' '1 2 9' '2 2 1' >upper.mtx
matrix 'coordinate real general' '3 3 5' '1 1 1' '1 2 9' '2 2 1' '2 3 9' '3 3 1' >chain.mtx
matrix 'coordinate real general' '1 1 1' '1 1 nan' >nan.mtx
matrix 'coordinate real general' '1 2 1' '1 1 1' >wide.mtx
matrix 'coordinate real general' '1 1 1' '1 1 2,5' >comma.mtx
matrix 'coordinate real general' '2 1 2' '1 1 1' '2 1 1' >tall.mtx
matrix 'coordinate real symmetric' '2 2 3' '1 1 1' '2 1 1' '2 2 1' >singular.mtx
matrix 'array real general' '2 1' 3 0 >b.mtx
matrix 'array real general' '1 1' 3 >short.mtx
gzip -k A.mtx
head -c 40 A.mtx.gz >cut.mtx.gz

# Every square one whose values are given is regular, but for two.
check_real_matrices() {
  [ -n "${CUSP_MATRICES:-}" ] || { skipped=1 && return; }
  while read -r name iterations; do
    xz -dc "$CUSP_MATRICES/$name.mtx.xz" >real.mtx
    check "$name with no options" json_satisfies "r['solved'] and r['true_residual'] <= 1e-8" real.mtx </dev/null
    [[ $iterations =~ ^[0-9]+$ ]] || continue
    check "$name" json_satisfies "r['solved'] and abs(r['iterations'] / $iterations - 1) < 0.04" \
      real.mtx --solver cg --precond jacobi --options "scale_rows=false error_tolerance=inf" </dev/null
    echo "$name ($iterations in the catalog): $(grep -oE '"(device|iterations)": [^,]*' log | tr -d '"' | paste -sd ' ')"
  done < <(awk -F '\t' 'NR > 1 && $2 == $3 && $5 != "pattern" && $1 !~ /zenios|plsk/ { print $1, $7 == "yes" ? $11 : "" }' \
    "$CUSP_MATRICES/catalog.tsv")
}

finish() {
  echo "test cases: $((passed + failed)) | $passed passed | $failed failed | $skipped skipped"
  [ "$failed" -eq 0 ]
}
