"""Solves the system of a Matrix Market file from Python, on the GPU if there is one."""

import sys

import numpy as np
import scipy.io

import cusp

A = scipy.io.mmread(sys.argv[1])
b = np.ones(A.shape[0])
x, report = cusp.solve(A, b, tolerance=1e-10)
print(report)
print(f"device         {report.device.upper()}")
sys.exit(0 if report.converged else 1)
