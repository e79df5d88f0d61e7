#!/usr/bin/env bash
# Times nvcc on typical programs, against one that only copies a device_vector.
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

# The least of two runs, since the first may wait for the disk.
seconds_for() {
  TIMEFORMAT=%R
  for _ in 1 2; do
    { time nvcc -O3 -arch=sm_90 -I"$root" -x cu "$1" -o "$work/program"; } 2>&1
  done | sort -n | sed -n 1p
}

cp "$root/examples/read_and_solve.cpp" "$work/csr.cu"
sed s/csr_matrix/hyb_matrix/g "$work/csr.cu" >"$work/hyb.cu"
cp "$root/examples/first_solve.cpp" "$work/solve.cu"
for program in 'bare device_vector' 'csr read and CG' 'hyb the same with HYB' 'amg SpMV, SpGEMM, CG and AMG' \
  'solve read and cusp::solve'; do
  echo "$(seconds_for "$work/${program%% *}.cu") ${program#* }"
done | awk '{ seconds = $1; $1 = ""; if (NR == 1) bare = seconds; printf "nvcc,%s: %.1f s (%.2f times)\n", $0, seconds, seconds / bare }'
