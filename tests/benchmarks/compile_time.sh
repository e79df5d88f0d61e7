#!/usr/bin/env bash
# Times nvcc on a program that reads and solves, against one that only copies a device_vector.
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

# The least of two runs, since the first may wait for the disk.
seconds_for() {
  TIMEFORMAT=%R
  for _ in 1 2; do
    { time nvcc -O3 -arch=sm_90 -I"$root" -x cu "$1" -o "$work/program"; } 2>&1
  done | sort -n | sed -n 1p
}

bare=$(seconds_for "$work/bare.cu")
sed s/csr_matrix/hyb_matrix/g "$root/examples/read_and_solve.cpp" >"$work/hyb.cu"
csr=$(seconds_for "$root/examples/read_and_solve.cpp")
hyb=$(seconds_for "$work/hyb.cu")
awk -v bare="$bare" -v csr="$csr" -v hyb="$hyb" \
  'BEGIN { printf "nvcc: device_vector %.1f s; read + CG %.1f s (%.2f times), with HYB %.1f s (%.2f times)\n",
    bare, csr, csr / bare, hyb, hyb / bare }'
