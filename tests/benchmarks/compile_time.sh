#!/usr/bin/env bash
# compile_time.sh [ROUNDS [PROGRAM...]]: times nvcc on typical programs (csr, hyb, amg, solve and
# linked), against one that only copies a device_vector.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cat >"$work/bare.cu" <<'END'
#include <thrust/device_vector.h>
int main() {
  thrust::device_vector<double> x(10, 1.0), y(x);
  return y[0] != 1.0;
}
END

cat >"$work/amg.cu" <<'END'
#include <cusp/gallery/poisson.h>
#include <cusp/krylov/cg.h>
#include <cusp/precond/aggregation/smoothed_aggregation.h>
int main() {
  cusp::csr_matrix<int, double, cusp::device_memory> A, square;
  cusp::gallery::poisson5pt(A, 100, 100);
  cusp::multiply(A, A, square);
  cusp::array1d<double, cusp::device_memory> x(A.num_rows, 1.0), b(A.num_rows);
  cusp::multiply(square, x, b);
  cusp::monitor<double> monitor(b);
  cusp::precond::aggregation::smoothed_aggregation<int, double, cusp::device_memory> M(A);
  cusp::krylov::cg(A, x, b, monitor, M);
  return !monitor.converged();
}
END

cp "$root/examples/read_and_solve.cpp" "$work/csr.cu"
sed s/csr_matrix/hyb_matrix/g "$work/csr.cu" >"$work/hyb.cu"
cp "$root/examples/first_solve.cpp" "$work/solve.cu"
cp "$work/solve.cu" "$work/linked.cu"
# The library's symbols stay undefined, so that this needs no build of it.
declare -A flags=([linked]='-DCUSP_LIBRARY_UNITS=65 -Xlinker=--unresolved-symbols=ignore-all')
declare -A titles=([bare]=device_vector [csr]='read and CG' [hyb]='the same with HYB'
  [amg]='SpMV, SpGEMM, CG and AMG' [solve]='read and cusp::solve' [linked]='the same with libcusp')
programs=("${@:2}")
[ $# -gt 1 ] || programs=(csr hyb amg solve linked)

# The programs take turns and the median counts, since a shared machine's speed drifts.
TIMEFORMAT=%R
for ((round = 0; round < ${1:-3}; ++round)); do
  for program in bare "${programs[@]}"; do
    read -ra own <<<"${flags[$program]:-}"
    { time nvcc -O3 -arch=sm_90 -I"$root" "${own[@]}" "$work/$program.cu" -o "$work/program" 2>&3; } 3>&2 2>>"$work/$program.times"
  done
done

for program in bare "${programs[@]}"; do
  median=$(sort -n "$work/$program.times" | awk '{ times[NR] = $1 } END { print times[int((NR + 1) / 2)] }')
  echo "$median ${titles[$program]}"
done | awk '{ seconds = $1; $1 = ""; if (NR == 1) bare = seconds; printf "nvcc,%s: %.1f s (%.2f times)\n", $0, seconds, seconds / bare }'
