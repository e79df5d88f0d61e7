"""What the package does to the process around it. Each case runs in a process of its own."""

import os
import subprocess
import sys

import pytest

START = """
import os, resource, signal, threading, time
import numpy as np, scipy.sparse as sp, cusp
n = 200000
A = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (n, n), format="csr")
b = np.ones(n)
"""

DAEMON_AT_EXIT = """
identity = sp.eye(9, format="csr")  # NumPy itself may abort at exit while it makes one.
def solve_for_ever():
    while True:
        cusp.solve(identity, np.ones(9), device="cpu")
slowly = dict(method="cg", preconditioner="none", max_iterations=n)
threading.Thread(target=lambda: cusp.solve(A, b, **slowly), daemon=True).start()
threading.Thread(target=solve_for_ever, daemon=True).start()
time.sleep(1)
"""

FORK = """
A = A + sp.eye(n)
cusp.solve(A, b, device="cpu")
if os.fork() == 0:
    signal.alarm(30)
    os._exit(not cusp.solve(A.tocoo(), b, device="cpu")[1].converged)
assert os.wait()[1] == 0
"""

INTERRUPTED_EIGSH = """
v0 = np.sin(np.pi * n / (n + 1) * np.arange(1, n + 1))
threading.Timer(2, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    cusp.eigsh(A, 1, v0=v0, max_iterations=1000000, method="lanczos")
    raise AssertionError("it was not interrupted")
except KeyboardInterrupt:
    pass
"""

# The limit rises in steps, so that each allocation of the sort fails in turn.
SORT_WITHOUT_MEMORY = """
cusp.Solver(A, method="cg", preconditioner="none", device="cpu")
A = (A @ A @ A).tocoo()
order = np.random.default_rng(0).permutation(A.nnz)
A = sp.coo_matrix((A.data[order], (A.row[order], A.col[order])))
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
for spare in range(1, 200):
    resource.setrlimit(resource.RLIMIT_AS, (used + (spare << 22), resource.RLIM_INFINITY))
    try:
        cusp.Solver(A, method="cg", preconditioner="none", device="cpu")
        break
    except MemoryError:
        pass
assert 3 < spare < 199
"""


@pytest.mark.parametrize(
    "name", ["DAEMON_AT_EXIT", "FORK", "INTERRUPTED_EIGSH", "SORT_WITHOUT_MEMORY"]
)
def test_the_process_ends_well(name):
    settings = {"OMP_NUM_THREADS": "4", "MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_THRESHOLD_": "65536"}
    program = [sys.executable, "-c", START + globals()[name]]
    done = subprocess.run(program, env=os.environ | settings, capture_output=True, timeout=90)
    assert done.returncode == 0, done.stderr.decode()
