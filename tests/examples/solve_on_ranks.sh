#!/usr/bin/env bash
# Uses cusp-solve, whose path is the argument, under mpirun.
on_ranks=$(realpath "$(dirname "$0")/../support/on_ranks.sh")
# shellcheck source=tests/examples/checks.sh
. "$(dirname "$0")/checks.sh"
solve=("$on_ranks" 3 "${solve[@]}")

check "one report" json_satisfies 'r["solved"] and r["ranks"] == 3 and r["entries"] == 4380' -g poisson5pt:30
check "more ranks than rows" gives 0 'on each of 3 ranks' A.mtx.gz --rhs b.mtx --output x.mtx
check "the solution" test "$(tail -n 2 x.mtx | xargs printf '%.9f ')" = '2.000000000 1.000000000 '
check "symmetry across ranks" gives 0 'conjugate gradients' hermitian.mtx --rhs b.mtx
check "its lack" gives 1 'entry (1,2) is 9 but (2,1) is 0' chain.mtx --solver cg --precond none
for method in 'minres ic0' 'bicgstab ilu0' 'gmres block-jacobi' 'cr amg'; do
  read -r solver precond <<<"$method"
  check "$method" json_satisfies "r['solved'] and r['attempts'] == 1" \
    -g poisson5pt:30 --solver "$solver" --precond "$precond" --block-size 2
done
matrix 'coordinate real general' '3 3 3' '1 1 1' '2 2 1' '3 3 0' >pivot.mtx
check "a zero pivot on the last rank" gives 2 'rank 2, whose rows start at 2' pivot.mtx --precond ilu0
check "a guess" json_satisfies 'r["solved"] and r["iterations"] == 0' A.mtx --rhs b.mtx --guess x.mtx
# A chain in scrambled order, whose solution is 1, 2, 3, ...
scrambled() {
  awk -v what="$1" 'function at(i) { return i * 37 % 300 + 1 } BEGIN {
    print "%%MatrixMarket matrix coordinate real general"
    print 300, (what == "b" ? "1 300" : "300 898")
    for (i = 0; i < 300; ++i) {
      b = 2.5 * at(i)
      for (j = i - 1; j <= i + 1; j += 2) if (j >= 0 && j < 300) { b -= at(j); if (what != "b") print at(i), at(j), -1 }
      if (what == "b") print at(i), 1, b; else print at(i), at(i), (what == "zero" && at(i) == 250 ? 0 : 2.5)
    } }'
}
scrambled A >scrambled.mtx
scrambled b >scrambled_b.mtx
scrambled zero >scrambled_zero.mtx
check "a partition" json_satisfies 'r["solved"] and r["iterations"] < 13' scrambled.mtx --rhs scrambled_b.mtx \
  --solver cg --precond ic0 --output y.mtx
check "its solution's order" test "$(tail -n 300 y.mtx | xargs printf '%.3f ')" = "$(seq 300 | xargs printf '%.3f ')"
check "its errors' rows" gives 2 'start at 200' scrambled_zero.mtx --precond ic0
check "a direct solver" gives 2 'one rank only' A.mtx --solver direct
check "bad number" gives 2 'comma.mtx, line 3' comma.mtx
check "missing folder" gives 2 'no folder' A.mtx --output no/x.mtx
check "standard input" gives 2 'name a file' - <A.mtx
check "rectangular" gives 2 'several ranks need a square' wide.mtx
finish
