#!/usr/bin/env bash
# Uses cusp-solve, whose path is the argument, as a user would.
# shellcheck source=tests/examples/checks.sh
. "$(dirname "$0")/checks.sh"

check "no arguments" gives 0 '262144 x 262144'
check "gallery sizes" gives 0 '12 x 12' --gallery Poisson5pt:4x3
check "gzip" gives 0 converged A.mtx.gz
check "standard input" gives 0 'standard input' - <A.mtx.gz
check "complex" gives 0 'complex entries' hermitian.mtx --rhs b.mtx
check "the CPU on request" gives 0 'CPU, ' A.mtx --device cpu
check "output" gives 0 converged A.mtx --rhs b.mtx --output x.mtx
check "the solution" test "$(tail -n 2 x.mtx | xargs printf '%.9f ')" = '2.000000000 1.000000000 '
check "a picture" gives 0 converged A.mtx --spy A.svg
check "the picture" grep -q '^M0 1h2' A.svg
check "JSON" json_satisfies \
  'r["solved"] and r["iterations"] == r["rows"] == 2 and r["true_residual"] < 1e-8' A.mtx -b b.mtx --solver cg
check "JSON after NaN" json_satisfies \
  'r["status"] == "not finite" and r["true_residual"] is None' nan.mtx
check "JSON after an error" json_satisfies '"no\"file" in r["error"]' 'no"file'

cp x.mtx before.mtx
check "iteration limit" gives 1 --max-iterations -g poisson5pt:30 --max-iterations 3 --options iterate_first=true --output x.mtx
check "precision limit" gives 1 'Try --tolerance' -g poisson5pt:30 --tolerance 1e-18 --output x.mtx
check "breakdown" gives 1 breakdown swap.mtx --rhs b.mtx --solver cg --output x.mtx
check "not symmetric" gives 1 'entry (1,2) is 9 but (2,1) is 0' chain.mtx --solver cg --precond none --output x.mtx
check "zero diagonal" gives 2 '--precond none' swap.mtx --precond jacobi --output x.mtx
check "bad number" gives 2 'comma.mtx, line 3' comma.mtx --output x.mtx
check "failures keep the old output" cmp x.mtx before.mtx

check "multigrid for a large grid" json_satisfies \
  'r["preconditioner"] == "amg" and r["iterations"] < 26' -g poisson5pt:600 --random-rhs
check "symmetric and indefinite" gives 0 'MINRES' swap.mtx --rhs b.mtx --options iterate_first=true
check "general" gives 0 converged chain.mtx
check "wide" gives 0 'dense QR' wide.mtx
check "tall" json_satisfies 'r["solved"] and r["status"] == "least squares"' tall.mtx --rhs b.mtx
check "LSQR meets a loose tolerance" json_satisfies '0.01 < r["true_residual"] <= 0.1' \
  -g poisson5pt:40 --solver lsqr --tolerance 0.1
check "singular" gives 1 'b is outside its range' singular.mtx --rhs b.mtx --plot residuals.svg
check "the plot" python3 -c 'import xml.dom.minidom as x; assert x.parse("residuals.svg").getElementsByTagName("polyline")'
for solver in cg cr minres bicg bicgstab gmres lsqr; do
  check "$solver" json_satisfies "r['solved'] and r['solver'] == '$solver'" hermitian.mtx --solver "$solver"
done
for precond in none jacobi block-jacobi chebyshev ilu0 ic0 ilut ainv amg; do
  check "$precond" json_satisfies "r['solved'] and r['attempts'] == 1 and r['preconditioner'] == '$precond'" \
    -g poisson5pt:30 --precond "$precond" --block-size 2
done

matrix 'coordinate real general' '2 2 2' '1 1 2' '2 2 2' >mass.mtx
matrix 'coordinate real general' '2 2 2' '1 2 1' '2 1 -1' >turn.mtx
check "eigenvalues" gives 0 'inertia proves' -g poisson5pt:20 --eigenvalues 3
check "a mass and a shift" json_satisfies 'abs(r["eigenvalues"][0] - 1.5) < 1e-12 and r["report"]["is_count_proved"]' \
  A.mtx --eigenvalues 1 --mass mass.mtx --shift 1.4 --output mode.mtx
check "the eigenvector" test "$(tail -n 2 mode.mtx | tr -d - | xargs printf '%.9f ')" = '0.500000000 0.500000000 '
check "complex eigenvalues" json_satisfies 'sorted(round(y, 9) for y in r["imaginary_parts"]) == [-1, 1]' turn.mtx --eigenvalues 2
check "an interval" json_satisfies '[round(x, 9) for x in r["eigenvalues"]] == [3]' hermitian.mtx --eigenvalues 1 --options lower=2
check "too many eigenvalues" gives 2 'order 2 cannot give 3' A.mtx --eigenvalues 3
check "a mass alone" gives 2 'requires --eigenvalues' A.mtx --mass mass.mtx
check "eigenvalues of NaN" gives 1 'not finite' nan.mtx --eigenvalues 1

check "options" json_satisfies 'r["solver"] == "gmres" and r["preconditioner"] == "ilu0" and r["tolerance"] == 1e-3' \
  -g poisson5pt:30 --options 'method=gmres preconditioner=amg tolerance=1e-3' --precond ilu0
check "an unknown option" gives 2 'they are tolerance' A.mtx --options 'tol=1'
matrix 'array real general' '2 2' 3 0 0 3 >two.mtx
matrix 'array real general' '1 2' 2 1 >row.mtx
check "several right sides" json_satisfies 'r["solved"] and r["right_hand_sides"] == 2' A.mtx -b two.mtx -o xs.mtx
check "their solutions" test "$(tail -n 4 xs.mtx | xargs printf '%.6f ')" = '2.000000 1.000000 1.000000 2.000000 '
check "a guess" json_satisfies 'r["solved"] and r["iterations"] == 0' A.mtx -b b.mtx --guess row.mtx
check "too few guesses" gives 2 'b.mtx has 1 columns' A.mtx -b two.mtx --guess b.mtx
check "output over the guess" gives 2 'overwrite' A.mtx --guess b.mtx --output b.mtx
check "coordinates" gives 0 converged A.mtx --coordinates row.mtx --precond amg
check "wrong coordinates" gives 2 'a row for each node' chain.mtx --coordinates two.mtx
matrix 'coordinate integer general' '2 3 4' '1 1 -1' '1 2 1' '2 2 -1' '2 3 1' >edges.mtx
matrix 'array real general' '3 2' 0 1 1 0 0 1 >vertices.mtx
check "a gradient" gives 0 'auxiliary spaces' A.mtx --gradient edges.mtx --coordinates vertices.mtx --precond auxiliary-space
check "too few vertices" gives 2 'a row for each vertex' A.mtx --gradient edges.mtx --coordinates two.mtx
matrix 'coordinate real symmetric' '2 2 3' '1 1 1' '2 1 -1' '2 2 1' >neumann.mtx
matrix 'array real general' '2 1' 1 -0.999998 >nearly.mtx
check "a nearly consistent b" json_satisfies \
  'r["solved"] and r["status"] == "least squares" and abs(r["removed_from_b"] - 1e-6) < 1e-9' neumann.mtx -b nearly.mtx
check "an inconsistent b" gives 1 --least-squares neumann.mtx -b b.mtx
check "its best fit" gives 0 'least squares' neumann.mtx -b b.mtx --least-squares
matrix 'coordinate complex general' '3 3 6' '1 1 2 1' '2 2 2 0' '1 3 0 1' '3 1 1 0' '2 3 1 0' '3 2 1 1' >saddle.mtx
check "a complex field split" json_satisfies 'r["solved"] and r["preconditioner"] == "field-split"' \
  saddle.mtx --precond field-split

check "rectangular" gives 2 'square' wide.mtx --solver gmres
check "short right side" gives 2 'short.mtx has 1' A.mtx --rhs short.mtx
check "cut gzip" gives 2 'unexpected end' cut.mtx.gz
check "missing file" gives 2 'No such file' absent.mtx
check "missing folder" gives 2 'no folder' A.mtx --output no/x.mtx
check "output over input" gives 2 'overwrite' A.mtx --output ./A.mtx
check "bad gallery" gives 2 'NAME:SIZE' --gallery poisson7pt:3x3
check "huge gallery" gives 2 '32-bit' --gallery poisson7pt:2000
check "bad tolerance" gives 2 'positive' --tolerance nan
check "negative limit" gives 2 'max-iterations' --max-iterations -1

check "a limit with an exponent" gives 0 converged A.mtx --max-iterations 1e3 --restart 2e1
check "a limit with a fraction" gives 2 'max-iterations' A.mtx --max-iterations 1.5

loses_report() { ! "${solve[@]}" "$@" >/dev/full 2>log && grep -q 'cannot write the report' log; }
check "a lost report" loses_report A.mtx
check "lost JSON" loses_report A.mtx --json
for flag in --output --spy --plot; do
  check "an empty $flag" gives 2 "$flag is empty" A.mtx "$flag" ''
  check "a full disk for $flag" gives 2 'cannot write /dev/full' A.mtx "$flag" /dev/full
done
check "one name for two outputs" gives 2 'both write' A.mtx --output both --plot ./both
check "one name for two pictures" gives 2 'both write' A.mtx --spy A.svg --plot A.svg
check "an output over the report" gives 2 'standard output' A.mtx --output log
check "outputs that nobody wants" gives 0 converged A.mtx --output /dev/null --spy /dev/null

keeps_old_plot() {
  cp residuals.svg before.svg
  (trap '' XFSZ && ulimit -f 1 && gives 2 'cannot write' -g poisson5pt:30 --plot residuals.svg) &&
    cmp residuals.svg before.svg
}
check "a failed plot keeps the old one" keeps_old_plot
check "plain output" gives 0 converged -g poisson5pt:90 --output long.mtx
check "compressed output" gives 0 converged -g poisson5pt:90 --output long.mtx.gz
check "is the same text" cmp long.mtx <(gzip -dc long.mtx.gz)
check "another compression" gives 2 'only .gz' A.mtx --output x.mtx.xz
cp A.mtx $'caf\xe9 \xc3\xa9.mtx'
check "a Latin-1 name in JSON" json_satisfies 'r["matrix"] == "caf\ufffd \xe9.mtx"' $'caf\xe9 \xc3\xa9.mtx'

check_real_matrices
finish
